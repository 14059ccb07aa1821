"""One node at the next opset, up or down: as it is, or as `onnx.version_converter` rewrites it.

The converter gets each node in a model of its own. So it never sees the weights, cannot drop
functions or metadata, and fails on a node whose name is known.
"""

from collections.abc import Sequence
from copy import deepcopy
from itertools import count

import onnx
from onnx import NodeProto, helper, version_converter
from onnx.shape_inference import InferenceError

from onnxlint import limits
from onnxlint.describe.schema_changes import Difference, differences
from onnxlint.index import types
from onnxlint.index.graph import Node, Value
from onnxlint.onnx_releases import for_converter
from onnxlint.opsets.registry import find_schema
from onnxlint.opsets.schema import Schema
from onnxlint.repair.conversion.adapters import ADAPTERS, Names, edited

_FIRST_WITH_BROADCASTING = 7  # Before, schemas leave much of what they mean to prose.


class BlockedError(Exception):
    """The message continues a sentence about the operator."""


def rewritten(copies: Sequence[Node], opset: int, taken: set[str]) -> list[NodeProto] | None:
    """What replaces a node; `None` if it can stay. The names of new values are added to `taken`."""
    node = copies[0]
    old, new = node.schema, find_schema("", node.op_type, opset)
    if old is None or new is old:
        return None
    if new is None or (new.provider != "onnx" and old.provider == "onnx"):
        raise BlockedError(f"does not exist before opset {old.since_version}")
    found = [[d for d in differences(old, new) if d.touches(each)] for each in copies]
    is_early = max(old.since_version, new.since_version) <= _FIRST_WITH_BROADCASTING
    if not (any(found) or new.deprecated or is_early):
        return _without_spare_inputs(node, new)
    assert node.graph.stored
    if any(each.ref_attr_name for each in node.graph.stored.nodes[node.index].proto.attribute):
        raise BlockedError(f"differs at opset {opset}, and takes an attribute from its function")
    first, *others = (
        _converted(each, new, opset, touching, taken)
        for each, touching in zip(copies, found, strict=True)
    )
    if any(other != first for other in others):
        raise BlockedError(f"would differ from one call of its function to the next at {opset}")
    taken.update(name for each in first for name in each.output)
    return None if first == [node.proto] else first


def _without_spare_inputs(node: Node, new: Schema) -> list[NodeProto] | None:
    """Inputs that are left out by an empty name still count."""
    if len(node.inputs) <= len(new.inputs) or any(node.inputs[len(new.inputs) :]):
        return None
    proto = deepcopy(node.proto)
    del proto.input[len(new.inputs) :]
    return [proto]


def _converted(
    node: Node, new: Schema, opset: int, touching: Sequence[Difference], taken: set[str]
) -> list[NodeProto]:
    kinds = {each.kind for each in touching}
    reasons = "; ".join(each.description for each in touching) or "it was replaced"
    problem = BlockedError(f"differs at opset {opset} ({reasons}), and cannot be converted")
    if node.subgraphs or node.fault or "types" in kinds:
        raise problem
    stem = next(filter(None, node.proto.output), node.op_type)
    free = (name for number in count(1) if (name := f"{stem}_{number}") not in taken)
    if adapter := ADAPTERS.get((node.op_type, node.opset, opset)):
        nodes = adapter(node, free)
    elif kinds == {"attribute"} and len(idle := _idle_attributes(node, new)) == len(touching):
        nodes = [edited(node, *idle)]
    else:
        nodes = _by_converter(node, opset, free)
        if touching and list(map(_essence, nodes)) == [_essence(node.proto)]:
            raise problem  # It has passed over the difference.
    if not nodes:
        raise problem
    return nodes


def _idle_attributes(node: Node, new: Schema) -> list[str]:
    """Those that the other version lacks, and that have their default."""
    specs = node.schema.attributes if node.schema else {}
    gone = (name for name in specs if name in node.attributes and name not in new.attributes)
    return [name for name in gone if specs[name].default == node.attributes[name]]


def _by_converter(node: Node, opset: int, free: Names) -> list[NodeProto]:
    try:
        graph = version_converter.convert_version(_alone(node), opset).graph
    except (RuntimeError, ValueError, version_converter.ConvertError, InferenceError):
        return []
    return _fitted(node, graph, free)


def _alone(node: Node) -> onnx.ModelProto:
    def declared(value: Value) -> onnx.ValueInfoProto:
        return helper.make_value_info(value.name, types.to_proto(value.type))

    inputs, constants = [], []
    for value in dict.fromkeys(filter(None, node.inputs)):
        tensor = value.constant
        if tensor and not tensor.fault and 0 <= tensor.size <= limits.FOLDED_ELEMENTS:
            constants.append(for_converter(tensor.numpy(), value.name))
        else:
            inputs.append(declared(value))
    outputs = [declared(value) for value in node.outputs if value]
    proto = deepcopy(node.proto)
    proto.domain = ""
    graph = helper.make_graph([proto], "alone", inputs, outputs, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", node.opset or 0)])


def _fitted(node: Node, graph: onnx.GraphProto, free: Names) -> list[NodeProto]:
    """The converter's nodes, with names that are free and the notes that the node had."""
    names = {name: name for name in ("", *node.proto.input, *node.proto.output)}
    # The converter may give an output another name, along with the output of the graph.
    names |= {a.name: b.name for a, b in zip(graph.output, filter(None, node.outputs), strict=True)}
    added = (each for each in graph.initializer if each.name not in names)
    nodes = [*(helper.make_node("Constant", [], [t.name], value=t) for t in added), *graph.node]
    for each in nodes:
        each.name = ""
        for field in (each.input, each.output):
            field[:] = [names[n] if n in names else names.setdefault(n, next(free)) for n in field]
    main = next((each for each in nodes if each.op_type == node.op_type), nodes[-1])
    whole = deepcopy(node.proto)
    whole.op_type, whole.input[:], whole.output[:] = main.op_type, main.input, main.output
    del whole.attribute[:]
    whole.attribute.extend(main.attribute)
    return [whole if each is main else each for each in nodes]


def _essence(proto: NodeProto) -> object:
    attributes = {each.name: helper.get_attribute_value(each) for each in proto.attribute}
    return proto.op_type, list(proto.input), attributes
