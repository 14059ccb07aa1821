"""An operator that does without ONNX's own inference gives the same with it."""

from copy import copy
from itertools import product

import pytest
from onnx import TensorProto, helper

import onnxlint
from onnxlint import Operator
from onnxlint.opsets.registry import onnx_history
from tests.operators.records import RECORDS

SHAPES = [None, [], [1], [0], [3], ["N"], [None], ["T", 1], [2, 3], ["N", 4]]
# The last is for an input of which nothing is known.
OPERANDS = [*((True, shape) for shape in SHAPES), (False, None)]
COMPLETE = [(name, record) for name, record in RECORDS if record.complete]


def uses(schema):
    """A model with a node for each combination of shapes."""
    count = 2 if len(schema.input_counts) > 1 else schema.input_counts[0]
    inputs, nodes = {}, []
    for number, operands in enumerate(product(OPERANDS, repeat=count)):
        names = [f"x{position}_{each}" for position, each in enumerate(operands)]
        for position, (is_typed, shape) in enumerate(operands):
            dtype = max(schema.input(position).types).removeprefix("tensor(")[:-1]
            code = getattr(TensorProto, dtype.upper()) * is_typed
            inputs[names[position]] = helper.make_tensor_value_info(names[position], code, shape)
        attributes = {"direction": "LEFT"} if schema.name == "BitShift" else {}
        nodes.append(helper.make_node(schema.name, names, [f"y{number}"], **attributes))
    graph = helper.make_graph(nodes, "uses", list(inputs.values()), [])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", schema.since_version)])


def results(proto, record):
    nodes = onnxlint.testing.infer(proto, operators=[record]).graph.nodes
    return [(list(node.proto.input), node.fault, node.output(0).type) for node in nodes]


def with_onnx(record):
    other = copy(record)
    other.complete = False
    return other


@pytest.mark.parametrize(("name", "record"), COMPLETE, ids=[name for name, _ in COMPLETE])
def test_onnx_has_nothing_to_add(name, record):
    for proto in map(uses, onnx_history("", name)):
        assert results(proto, record) == results(proto, with_onnx(record))


def test_onnx_is_not_asked():
    silent = Operator("Relu", result=lambda op: None, complete=True)
    proto = uses(onnx_history("", "Relu")[-1])
    assert {type_ and type_.shape for *_, type_ in results(proto, silent)} == {None}
    assert (2, 3) in {type_ and type_.shape for *_, type_ in results(proto, with_onnx(silent))}
