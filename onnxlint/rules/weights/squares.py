"""Normalizations that are spelt out node by node, and square their input in float16."""

import json

from onnxlint import Context, Model, Node, Ranges, Value, normalizations, rule
from onnxlint.phrases import listed, quoted
from onnxlint.rules.origins import dtype_of

_SAFE = 255  # Its square fits.


@rule("float16-normalization", on=Model, family="weights", severity="warning")
def float16_normalization(model: Model, ctx: Context) -> None:
    """An RMSNorm or a LayerNorm, spelt out node by node, squares its input in float16.

    The square of anything past 255 is infinite in float16, and language models reach such values.
    The result is then zero or NaN. A test on ONNX Runtime's CPU provider may not show it, since
    that computes these nodes in float32; a GPU does not.

    Keep the nodes from the square to the root in float32, or export the fused LayerNormalization
    (opset 17) or RMSNormalization (opset 23). It is silent where `--values` proves that the numbers
    stay small. If you have measured that they do, ignore this rule.
    """
    spelt_out = normalizations(model, "float16")
    chains = [chain for chain in spelt_out if not _stays_small(chain[0].reads[0], model)]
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


def _stays_small(value: Value, model: Model) -> bool:
    if Ranges.nearby(value).peak <= _SAFE:
        return True
    return bool(model.declared.values) and model.cached(Ranges)[value].peak <= _SAFE


def _narrows_only_the_mean(chain: list[Node]) -> bool:
    first = next(at for at, each in enumerate(chain) if dtype_of(each.output(0)) == "float16")
    return any(node.positions("averaged") for node in chain[:first])
