"""Where inference loses track of a rank."""

from collections import Counter

from onnxlint.analysis.missing_operators import has_invalid_operator
from onnxlint.analysis.soundness import has_faulty_node
from onnxlint.api.context import Context
from onnxlint.api.rule import rule
from onnxlint.index import order
from onnxlint.index.graph import Node, Value
from onnxlint.index.model import Model
from onnxlint.index.types import Type
from onnxlint.phrases import counted, quoted


@rule("shape-lost", on=Model, family="shapes", severity="info")
def shape_lost(model: Model, ctx: Context) -> None:
    """A node's inputs have known ranks and its result has not, so later nodes cannot be checked.

    The operator is a custom one, or the rank depends on data. Declaring the result's type in
    `value_info` lets the checks go on.
    """
    losses = _losses(model)
    if losses and has_faulty_node(model):
        return  # A fault leaves sizes unknown, and a rank may depend on them further on.
    for value, downstream in losses.most_common():
        if value.producer and _is_to_blame(value.producer):
            message = f"the rank of {quoted(value.name)} is unknown after {value.producer.op_type}"
            if downstream:
                message += f", as is that of {counted(downstream, 'value')} downstream"
            ctx.report(
                value.producer,
                message,
                hint="declare its type and shape in value_info",
                group="all",
                key=value.name,
            )


def _has_unknown_rank(type_: Type | None) -> bool:
    return type_ is None or (type_.kind == "tensor" and type_.shape is None)


def _losses(model: Model) -> Counter[Value]:
    """Each value that is read with its rank newly unknown, and how many follow from it."""
    origin: dict[Value, Value] = {}
    losses: Counter[Value] = Counter()
    for graph in model.graph.scopes():
        unknown = {value for value in graph.values.values() if _has_unknown_rank(value.type)}
        if not unknown or graph.reach == "never":
            continue
        origin |= {value: value for value in unknown if value.producer is None}
        for node in order.dependency_order(graph):
            cause = next(filter(None, map(origin.get, node.reads)), None)
            for value in filter(None, node.outputs):
                if value in unknown:
                    origin[value] = cause or value
                    if cause:
                        losses[cause] += 1
                    elif value.uses:
                        losses.setdefault(value, 0)
    return losses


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
