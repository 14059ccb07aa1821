"""Where inference loses track of a rank."""

from collections import Counter

from onnxlint import Context, Flow, Model, Node, Value, rule
from onnxlint.index import order
from onnxlint.phrases import counted, quoted
from onnxlint.rules.absence import has_invalid_operator


@rule("shape-lost", on=Model, family="shapes", severity="info", defers_to=["unknown-opset"])
def shape_lost(model: Model, ctx: Context) -> None:
    """A node's inputs have known ranks and its result has not, so later nodes cannot be checked.

    The operator is a custom one, or the rank depends on data. Declaring the result's type in
    `value_info` lets the checks go on. A result that is only reshaped is not reported, since
    its rank then matters to no node.
    """
    losses = _losses(model)
    if losses and any(node.fault for node in model.nodes()):
        return  # A fault leaves sizes unknown, and a rank may depend on them further on.
    for value, downstream in losses:
        if value.producer and _is_to_blame(value.producer) and _rank_matters(value):
            message = f"the rank of {quoted(value.name)} is unknown after {value.producer.op_type}"
            if downstream:
                message += f", as is that of {counted(downstream, 'value')} downstream"
            ctx.report(
                value.producer,
                message,
                hint="declare its type and shape in value_info",
                group="all",
                key=value.name,
                cause="*",
            )


def _rank_matters(value: Value) -> bool:
    readers = [
        reader
        for node in value.uses
        for reader in (node.outputs[0].uses if _is_cast(node) and node.outputs[0] else [node])
    ]
    return not (readers and all(reader.positions("reshaped") for reader in readers))


def _is_cast(node: Node) -> bool:
    return bool(node.positions("cast")) and len(node.outputs) == 1


def _is_lost(value: Value) -> bool:
    return value.type is None or (value.type.kind == "tensor" and value.type.shape is None)


def _losses(model: Model) -> list[tuple[Value, int]]:
    """Each value that is read with its rank newly unknown, and how many follow from it."""
    scopes = [graph for graph in model.graph.scopes() if graph.reach != "never"]
    if not (lost := [each for graph in scopes for each in filter(_is_lost, graph.values.values())]):
        return []
    first_lost: Flow[Value] = Flow(
        lambda value, causes: next(iter(causes.values()), value),
        follows=lambda node: filter(_is_lost, node.reads),
    )
    losses: Counter[Value] = Counter()
    for value in lost:
        if (cause := first_lost[value]) is not value or value.uses:
            losses[cause] += cause is not value
    return losses.most_common()


def _is_to_blame(node: Node) -> bool:
    """Where an operator is missing, or names or order are in doubt, another rule has the cause."""
    return not (
        node.opset is None
        or not order.is_sorted(node.graph)
        or has_invalid_operator(node)
        or (node.function and not node.body)
        or any(len(value.definitions) > 1 for value in filter(None, node.outputs))
        or any(value.type is None for value in node.reads)
    )
