"""Local functions that are the same but for names."""

from collections.abc import Hashable
from copy import deepcopy

from onnx import AttributeProto, FunctionProto

from onnxlint import Context, Graph, Model, Node, Value, rule
from onnxlint.phrases import quoted


@rule("duplicate-function", on=Model, family="hygiene", severity="info")
def duplicate_function(model: Model, ctx: Context) -> None:
    """Two local functions compute the same, and differ only in their names and those of values."""
    if len(model.functions) < 2:
        return
    first_of_form: dict[Hashable, Graph] = {}
    original: dict[Graph, Graph] = {}
    for function in model.calls.callees_first():
        original[function] = first_of_form.setdefault(_form(function, {}, original), function)
    for function in model.functions:
        if (twin := original[function]) is not function and twin.location != function.location:
            ctx.report(
                function,
                f"{quoted(function.name)} is the same as {quoted(twin.name)}",
                hint="call one of them in both places",
                group="all",
            )


def _form(graph: Graph, numbers: dict[Value | None, int], original: dict[Graph, Graph]) -> Hashable:
    """The graph with each value numbered in order of appearance, and each callee's original."""

    def numbered(*values: Value | None) -> tuple[int, ...]:
        return tuple(numbers.setdefault(v, len(numbers)) if v else -1 for v in values)

    def attribute_form(proto: AttributeProto) -> Hashable:
        if proto.HasField("g") or proto.graphs:
            return proto.name
        unnamed = deepcopy(proto)
        if unnamed.HasField("t"):
            unnamed.t.ClearField("name")
        return unnamed.SerializeToString()

    def node_form(node: Node) -> Hashable:
        return (
            original.get(node.function, node.function) if node.function else node.operator,
            node.schema,
            numbered(*node.inputs),
            numbered(*node.outputs),
            frozenset(map(attribute_form, node.proto.attribute)),
            tuple((body.attribute, _form(body, numbers, original)) for body in node.subgraphs),
        )

    proto = graph.proto
    stored = proto.attribute_proto if isinstance(proto, FunctionProto) else proto.initializer
    return (
        tuple(part.SerializeToString() for part in stored),
        numbered(*graph.inputs),
        tuple(map(node_form, graph.nodes)),
        numbered(*graph.outputs),
    )
