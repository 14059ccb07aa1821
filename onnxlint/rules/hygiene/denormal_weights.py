"""Weights so small that processors handle them slowly."""

import sys

from onnxlint import Context, Model, Tensor, rule
from onnxlint.phrases import quoted
from onnxlint.rules.wording import share

# float16 is absent: its denormals are common, and are normal numbers once widened to float32.
_SMALLEST_NORMAL = {"float": 2.0**-126, "bfloat16": 2.0**-126, "double": sys.float_info.min}


@rule("denormal-weights", on=Model, family="hygiene", severity="info", default=False)
def denormal_weights(model: Model, ctx: Context, *, min_share: float = 0.01) -> None:
    """Many elements of a weight are denormal: not zero, but below about 1e-38.

    Weight decay leaves these in channels that training has stopped using. They add nothing to the
    result, and some processors multiply them many times more slowly. Set them to zero, or turn on
    `session.set_denormal_as_zero` in ONNX Runtime. A tensor is reported when at least `min-share`
    of its elements are denormal.
    """
    for tensor in model.stored_tensors:
        if (number := _denormals(tensor)) and number >= min_share * tensor.size:
            ctx.report(
                tensor,
                f"{quoted(tensor.name)} {tensor.type} is denormal{share(number, tensor)}",
                hint="set them to zero before exporting",
                group="denormal",
            )


def _denormals(tensor: Tensor) -> int:
    smallest = _SMALLEST_NORMAL.get(tensor.dtype or "")
    # A single tiny number is an epsilon, and is meant.
    if smallest is None or tensor.size < 2 or tensor.fault:
        return 0
    return tensor.count(lambda weights: (weights != 0) & (abs(weights) < smallest))
