"""Normalizations that are spelt out node by node, and square their input in float16."""

import json
from collections.abc import Mapping, Sequence

from onnxlint import Context, Flow, Model, Node, Ranges, Value, rule
from onnxlint.phrases import listed, quoted
from onnxlint.rules.origins import dtype_of, results

_SAFE = 255  # Its square fits.
_MOST_STEPS = 12  # A converter may put two Casts between each two nodes.
_Way = Sequence[Node]  # From a power to a value that is computed from it.


@rule("float16-normalization", on=Model, family="weights", severity="warning")
def float16_normalization(model: Model, ctx: Context) -> None:
    """An RMSNorm or a LayerNorm, spelt out node by node, squares its input in float16.

    The square of anything past 255 is infinite in float16, and language models reach such values.
    The result is then zero or NaN. A test on ONNX Runtime's CPU provider may not show it, since
    that computes these nodes in float32; a GPU does not.

    Keep the nodes from the square to the root in float32, or export the fused LayerNormalization
    (opset 17) or RMSNormalization (opset 23). If you have measured that the values stay small,
    ignore this rule.
    """
    ways = Flow(_way_from_power, follows=_on_the_way, from_callers=False)
    by_square = {
        way[0]: [*way, root]
        for root in model.nodes_with("raised")
        if root.may_run and (way := ways[root.reads[0]]) and _averages(way)
        if any(dtype_of(node.output(0)) == "float16" for node in way)
        if _of_four(root) in ({2}, {1 / 2}) and _of_four(way[0]) == {16}
        if Ranges.nearby(way[0].reads[0]).peak > _SAFE
    }
    chains = list(by_square.values())
    mean_only = {chain[0] for chain in chains if _narrows_only_the_mean(chain)}
    chains = [[node for node in chain if not node.positions("cast")] for chain in chains]
    operators = list(dict.fromkeys(node.op_type for chain in chains for node in chain))
    for chain in chains:
        square, operand = chain[0], chain[0].input(0)
        assert operand
        names = listed((quoted(each.name) if each.name else each.op_type for each in chain), most=8)
        what, limit = ("mean square", "its root") if square in mean_only else ("square", "a value")
        ctx.report(
            square,
            f"a normalization keeps the {what} of {quoted(operand.name)} in float16, which "
            f"overflows on a GPU once {limit} passes 255",
            hint=f"keep {names} in float32{', and likewise in the others' * (len(chains) > 1)}: "
            f"convert with {json.dumps(operators)} added to op_block_list",
            group="squares",
        )


def _narrows_only_the_mean(chain: list[Node]) -> bool:
    first = next(at for at, each in enumerate(chain) if dtype_of(each.output(0)) == "float16")
    return any(node.positions("averaged") for node in chain[:first])


def _of_four(power: Node) -> set[float]:
    """What it makes of 4, which shows its exponent. A sum of powers is one of squares."""
    return results(power, power.reads[0], 4) if Ranges.is_pointwise(power) else {16}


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
