"""What a limit can ask of the branches of an If, or the body of a Loop or a Scan."""

from collections.abc import Callable, Iterator

from onnxlint import Node, Value
from onnxlint.phrases import quoted
from onnxlint.targets import operands


def _untyped_inputs(node: Node) -> Iterator[str]:
    for value in (value for graph in node.subgraphs for value in graph.inputs):
        if value.declared_type is None:
            yield f"{quoted(value.name)} has none"


def _unequal_ranks(node: Node) -> Iterator[str]:
    for results in zip(*(graph.outputs for graph in node.subgraphs), strict=False):
        ranks = set(map(operands.rank, results))
        if len(ranks - {None}) > 1:
            yield " and ".join(f"{quoted(result.name)} is {result.type}" for result in results)


def _changing_state(node: Node) -> Iterator[str]:
    for body in node.subgraphs:
        carried = zip(node.inputs[2:], body.inputs[2:], body.outputs[1:], strict=False)
        for first, before, after in carried:
            start = first.type if first else None
            if start and start.kind == "tensor" and start.shape_differs(after.type):
                yield f"{quoted(before.name)} starts as {start} and becomes {after.type}"
            elif _extends(after, before):
                yield f"{quoted(before.name)} grows with each iteration"


def _uncounted_scans(node: Node) -> Iterator[str]:
    if node.input(0) is None:
        for value in filter(None, node.outputs[len(node.inputs) - 2 :]):
            yield f"that of {quoted(value.name)} depends on the condition"


def _extends(after: Value, before: Value) -> bool:
    node = after.producer
    while node and node.operator == "Identity" and (source := node.input(0)):
        node = source.producer
    if node is None or node.operator != "Concat" or before not in node.inputs:
        return False
    return sum(value is before or operands.size(value) != 0 for value in node.reads) > 1


# By the value of `subgraphs`: what must hold, and what finds the places where it does not.
TESTS: dict[str, tuple[str, Callable[[Node], Iterator[str]]]] = {
    "typed-inputs": ("each input of its body must declare a type", _untyped_inputs),
    "same-ranks": ("its branches must give results of the same rank", _unequal_ranks),
    "fixed-state": ("what it carries must keep its shape", _changing_state),
    "counted-scans": ("the length of a scan output must be known beforehand", _uncounted_scans),
}
