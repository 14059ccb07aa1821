"""Normalizations that are spelt out node by node: a square, its mean, and the root of that."""

from collections.abc import Mapping, Sequence

from onnxlint.analysis.flow import Flow
from onnxlint.analysis.ranges import Ranges
from onnxlint.index.graph import Node, Value
from onnxlint.index.model import Model
from onnxlint.inference.ranges import dtype_of

_MOST_STEPS = 12  # A converter may put two Casts between each two nodes.
_Way = Sequence[Node]  # From a power to a value that is computed from it.


def normalizations(model: Model, dtype: str) -> list[list[Node]]:
    """The nodes of each, from the square to the root, if one before the root gives this type."""
    ways = Flow(_way_from_power, follows=_on_the_way, from_callers=False)
    by_square = {
        way[0]: [*way, root]
        for root in model.nodes_with("raised")
        if root.may_run and (way := ways[root.reads[0]]) and _averages(way)
        if any(dtype_of(node.output(0)) == dtype for node in way)
        if _of_four(root) in ({2}, {1 / 2}) and _of_four(way[0]) == {16}
    }
    return list(by_square.values())


def _of_four(power: Node) -> set[float]:
    """What it makes of 4, which shows its exponent. A sum of powers is one of squares."""
    if not Ranges.is_pointwise(power):
        return {16}
    base, *others = power.reads
    exponents = {value: Ranges.nearby(value)[:2] for value in others if value is not base}
    return set(Ranges.results(power, {base: [4], **exponents}))


def _is_power(node: Node) -> bool:
    is_own_product = node.operator == "Mul" and node.input(0) is node.input(1)
    return node.may_run and (is_own_product or bool(node.positions("raised")))


def _on_the_way(node: Node) -> Sequence[Value | None]:
    if _is_power(node):
        return ()
    if any(map(node.positions, ("cast", "averaged", "summed"))):
        return node.inputs[:1]
    return node.inputs if len(node.inputs) > 1 and Ranges.is_pointwise(node) else ()


def _way_from_power(value: Value, sources: Mapping[Value, _Way]) -> _Way:
    node = value.producer
    if node is None or _is_power(node):
        return [node] if node else ()
    ways = [[*way, node] for way in sources.values() if 0 < len(way) < _MOST_STEPS]
    return max(ways, key=_averages, default=())


def _averages(way: _Way) -> bool:
    is_summed = any(node.positions("summed") for node in way)
    is_scaled = any(node.operator == "Mul" or node.positions("pole") for node in way[1:])
    return (is_summed and is_scaled) or any(node.positions("averaged") for node in way)
