"""Binding a local function to the attributes and inputs of one call."""

from collections.abc import Iterable, Iterator

from onnx import FunctionProto, NodeProto

from onnxlint.index.graph import Graph, Node
from onnxlint.observations import CallFault
from onnxlint.phrases import counted, quoted
from onnxlint.reading.strings import text


def check_call(call: Node, function: Graph) -> None:
    """Raises `Fault` if the call's operands do not fit, or it lacks an attribute that is needed."""
    assert isinstance(function.proto, FunctionProto)
    for role, given, defined in (
        ("input", call.inputs, function.inputs),
        ("output", call.outputs, function.outputs),
    ):
        if len(given) > len(defined) or (role == "output" and len(given) < len(defined)):
            raise CallFault(
                f"is called with {counted(len(given), role)}, but defines {len(defined)}",
                "make the call and the function agree; an unused output may have an empty name",
            )
    supplied = {each.name for each in (*call.proto.attribute, *function.proto.attribute_proto)}
    for node in function.all_nodes():
        for attribute in node.proto.attribute:
            wanted = attribute.ref_attr_name
            if wanted and wanted not in supplied and _is_needed(node, text(attribute.name)):
                raise CallFault(
                    f"is called without its attribute {quoted(text(wanted))}, which has no default "
                    f"and which the {node.op_type} at {node.location} needs",
                    "pass the attribute, or give it a default in the function",
                )


def bind(call: Node, function: FunctionProto) -> FunctionProto:
    """A copy with the call's attributes in place of references, and omitted inputs left out."""
    values = {each.name: each for each in (*function.attribute_proto, *call.proto.attribute)}
    omitted = {name for position, name in enumerate(function.input) if not call.input(position)}
    bound = FunctionProto()
    bound.CopyFrom(function)
    for node in list(_all_nodes(bound.node)):
        for position, name in enumerate(node.input):
            if name in omitted:
                node.input[position] = ""
        for position, attribute in reversed(list(enumerate(node.attribute))):
            if not attribute.ref_attr_name:
                continue
            if (value := values.get(attribute.ref_attr_name)) is None:
                del node.attribute[position]
            else:
                name = text(attribute.name)
                attribute.CopyFrom(value)
                attribute.name = name
    return bound


def _is_needed(node: Node, attribute: str) -> bool:
    spec = node.schema.attributes.get(attribute) if node.schema else None
    # Each of Constant's attributes is optional, but it must have one.
    return spec is not None and (spec.required or node.operator == "Constant")


def _all_nodes(nodes: Iterable[NodeProto]) -> Iterator[NodeProto]:
    for node in nodes:
        yield node
        for attribute in node.attribute:
            for graph in (attribute.g, *attribute.graphs):
                yield from _all_nodes(graph.node)
