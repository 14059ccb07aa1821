"""Normalizations that are spelt out node by node, and square their input in float16."""

import json

from onnxlint import Context, Model, Node, Ranges, rule
from onnxlint.phrases import listed, quoted
from onnxlint.rules.origins import dtype_of, origins

_MEANS = {"ReduceMean", "GlobalAveragePool"}  # TensorFlow's converter writes the second.
_SUMS = {"ReduceSum", "ReduceSumSquare"}
_ON_THE_WAY = _MEANS | {"Add", "Sub", "Mul", "Div", "Max", "Clip", "ReduceSum"}
_SAFE = 255  # Its square fits.
_MOST_STEPS = 12  # A converter may put two Casts between each two nodes.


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
    chains = [
        chain
        for node in model.nodes("Pow", "Mul", "ReduceSumSquare")
        if node.may_run and _squares(node, ctx) and (chain := _way_to_root([node], ctx))
        if any(dtype_of(each.output(0)) == "float16" for each in chain[:-1])
        if Ranges.nearby(node.reads[0]).peak > _SAFE
    ]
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
    return any(node.op_type in _MEANS for node in chain[:first])


def _squares(node: Node, ctx: Context) -> bool:
    base = node.input(0)
    if node.op_type == "Pow":
        is_square = _exponent(node, ctx) == 2
    else:
        is_square = node.op_type in _SUMS or base is node.input(1)
    return is_square and base is not None


def _exponent(power: Node, ctx: Context) -> float | None:
    found = {each for tensor, _ in origins(power.input(1), ctx) for each in tensor.statistics[:2]}
    return found.pop() if len(found) == 1 else None


def _way_to_root(start: list[Node], ctx: Context) -> list[Node] | None:
    """The nodes from a square to the root of its mean, if it leads to one."""
    ways, seen = [start], set[Node]()
    for way in ways:
        result = way[-1].output(0)
        for node in result.uses if result else ():
            is_root = node.operator == "Sqrt" or (
                node.operator == "Pow" and _exponent(node, ctx) in (0.5, -0.5)
            )
            if is_root and _averages(way):
                return [*way, node]
            is_on_the_way = node.operator in _ON_THE_WAY or node.positions("cast")
            if is_on_the_way and node not in seen and len(way) < _MOST_STEPS:
                seen.add(node)
                ways.append([*way, node])
    return None


def _averages(way: list[Node]) -> bool:
    operators = {node.op_type for node in way[1:]}
    is_summed = way[0].op_type in _SUMS or operators & _SUMS
    return bool(operators & _MEANS or (is_summed and operators & {"Div", "Mul"}))
