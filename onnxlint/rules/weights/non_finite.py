"""NaN and infinity in stored weights."""

import numpy as np

from onnxlint import Context, Model, Node, rule
from onnxlint.phrases import quoted
from onnxlint.rules.weights.spread import Pattern, Stray, harm_of
from onnxlint.rules.weights.unusual import unusual_weights
from onnxlint.rules.wording import share

_DIVERGED = "export from a checkpoint saved before training diverged"
_OVERFLOWED = "if float16 conversion overflowed, keep this layer in float32"
_MISUSED = "check the checkpoint; in a mask, use Where or a large finite number"


@rule("non-finite-weights", on=Model, family="weights")
def non_finite_weights(model: Model, ctx: Context) -> None:
    """A stored tensor holds NaN or infinity, and the model computes with it.

    The model runs, and gives NaN or infinity. The usual causes are training that diverged, a
    conversion to float16 that overflowed, and a mask of infinities that is multiplied by zero.

    Each is judged by the nodes that it reaches. Infinity is right in a mask that is added before a
    Softmax, in a bound of Clip, Min or Max, in a comparison, and as the fill of a Where or a Pad.
    NaN is right as a fill, and as the marker of a missing value.

    The weights that linear models, scalers, SVMs and tree leaves keep in attributes are checked for
    NaN too.
    """
    for first, *others in model.by_operator.values():
        if first.record and first.record.learned:
            for node in (first, *others):
                _check_attributes(node, ctx)
    for tensor, value in ctx.cached(unusual_weights):
        statistics = tensor.statistics
        pattern = Pattern.of(tensor, statistics.minimum, statistics.maximum)
        for sign, name, number in (
            (0, "NaN", statistics.nans),
            (1, "infinity", statistics.positive_infinities),
            (-1, "-infinity", statistics.negative_infinities),
        ):
            if number and (harm := harm_of(value, Stray(sign, pattern))):
                hint = _OVERFLOWED if tensor.dtype == "float16" else _MISUSED
                ctx.report(
                    tensor,
                    f"{quoted(value.name)} {tensor.type} has {name}{share(number, tensor)}, "
                    f"which reaches {harm}",
                    hint=hint if sign else _DIVERGED,
                    group="infinity" if sign else "NaN",
                    variant=name,
                    figure=number,
                )
                break


def _check_attributes(node: Node, ctx: Context) -> None:
    for name in node.record.learned if node.record and node.may_run else ():
        weights = node.array(name)
        if nans := int(np.isnan(weights).sum()):
            message = f"{node.op_type} has NaN in {nans:,} of the {len(weights):,} values of {name}"
            hint = "fit the model again; look for a column that is always missing"
            ctx.report(node, message, hint=hint, group="NaN attribute")
