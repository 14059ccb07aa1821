"""Sizes that one model hands to the next as elements, as with Shape.

Inference follows sizes far better than elements, so the next model is made to measure them itself.
"""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from onnxlint.analysis.facts import facts_of, infer
from onnxlint.index.model import Model, file_of
from onnxlint.symbolic.size import Dim


def stand_in(name: str) -> str:
    """The input whose sizes are the elements of this one."""
    return f"{name} as sizes"


def measuring(model: Model, lengths: Mapping[str, Sequence[Dim]]) -> Model:
    """A copy that computes each of these inputs from the shape of its stand-in."""
    proto = deepcopy(model.proto)
    nodes: list[NodeProto] = []
    for port in (port for port in proto.graph.input if port.name in lengths):
        name, elements = port.name, lengths[port.name]
        nodes += _measured(port, elements)
        sizes = [1 if isinstance(e, int) else f"{name}[{at}]" for at, e in enumerate(elements)]
        port.CopyFrom(helper.make_tensor_value_info(stand_in(name), TensorProto.FLOAT, sizes))
    for index, node in enumerate(proto.graph.node):
        node.name = node.name or f"#{index}"  # It keeps its location.
    for node in reversed(nodes):
        proto.graph.node.insert(0, node)
    facts = facts_of(model)
    return infer(replace(file_of(model), proto=proto), facts.as_written, facts.operators)


def _measured(port: ValueInfoProto, elements: Sequence[Dim]) -> Iterator[NodeProto]:
    name, type_ = port.name, port.type.tensor_type
    steps = ("shape", "offsets", "total", "layout", "int64")
    shape, offsets, total, layout, whole = (f"{name} as {step}" for step in steps)
    yield helper.make_node("Shape", [stand_in(name)], [shape])
    # A number such as -1 is no size, so its axis has 1 and the rest is added.
    yield _constant(offsets, [e - 1 if isinstance(e, int) else 0 for e in elements])
    yield helper.make_node("Add", [shape, offsets], [total])
    yield _constant(layout, [len(elements)] if type_.shape.dim else [])
    yield helper.make_node("Reshape", [total, layout], [whole])
    yield helper.make_node("Cast", [whole], [name], to=type_.elem_type)


def _constant(name: str, numbers: Sequence[int]) -> NodeProto:
    tensor = numpy_helper.from_array(np.array(numbers, np.int64))
    return helper.make_node("Constant", [], [name], value=tensor)
