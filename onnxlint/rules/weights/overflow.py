"""Numbers that are too large for float16."""

from collections.abc import Iterator

import numpy as np

from onnxlint import Context, Model, Node, Tensor, Value, rule
from onnxlint.phrases import quoted
from onnxlint.rules.origins import CASTS, is_narrowing, origins
from onnxlint.rules.weights.spread import Pattern, Trail, harm_of
from onnxlint.rules.weights.unusual import unusual_weights
from onnxlint.rules.wording import share

_LARGEST = 65504
_ROUNDS_TO_INFINITY = 65520
# Where converters clamp by default: ONNX Runtime's, and onnxconverter-common's.
_CLAMPS = (_LARGEST, 10_000)


@rule("float16-overflow", on=Model, family="weights")
def float16_overflow(model: Model, ctx: Context) -> None:
    """A constant is too large for float16: a Cast makes it infinite, or a converter clamped it.

    float16 ends at 65,504. A mask penalty of -1e9 becomes -infinity, and zero times that is NaN.
    Converters avoid infinity by clamping to 65,504 or to 10,000, which changes a layer's weights
    without a trace in the graph. Use a smaller constant, or keep the node in float32.

    A mask or a bound that becomes infinite or is clamped still does its job, and is not reported.
    """
    for cast in model.nodes(*CASTS):
        if is_narrowing(cast) and cast.may_run:
            _check_cast(cast, ctx)
    for tensor, value in ctx.cached(unusual_weights):
        if tensor.statistics.is_finite and tensor.statistics.peak in _CLAMPS:
            _check_clamping(tensor, value, ctx)


def _check_cast(cast: Node, ctx: Context) -> None:
    result = cast.output(0)
    for tensor, narrowed_before in origins(cast.input(0), ctx):
        if result is None or narrowed_before:
            continue
        for sign, extreme in _extremes(tensor, _ROUNDS_TO_INFINITY):
            if harm := harm_of(Trail(result, sign, _pattern(tensor, _ROUNDS_TO_INFINITY)), ctx):
                ctx.report(
                    cast,
                    f"{cast.op_type} to float16 turns {extreme:g} in {quoted(tensor.name)} into "
                    f"{'-' if sign < 0 else ''}infinity, which reaches {harm}",
                    hint=f"keep the constant within ±{_LARGEST:,}, or compute this in float32",
                    group="cast",
                )
                return


def _check_clamping(tensor: Tensor, value: Value, ctx: Context) -> None:
    limit = tensor.statistics.peak
    sign, _ = next(_extremes(tensor, limit))
    harm = harm_of(Trail(value, sign, Pattern.VARIED), ctx)
    if harm and harm.is_weight and _pattern(tensor, limit) is Pattern.VARIED:
        number = tensor.count(lambda weights: abs(weights) == limit)
        ctx.report(
            tensor,
            f"{quoted(value.name)} {tensor.type}, which {harm} takes, stops at exactly "
            f"±{limit:,.0f}{share(number, tensor)}, as if clamped by a float16 converter",
            hint="convert again, and keep this node in float32",
            group="clamped",
        )


def _extremes(tensor: Tensor, limit: float) -> Iterator[tuple[int, float]]:
    """The sign and the value of each end of the range that reaches `limit`."""
    for sign, extreme in ((1, tensor.statistics.maximum), (-1, tensor.statistics.minimum)):
        if extreme is not None and sign * extreme >= limit:
            yield sign, extreme


def _pattern(tensor: Tensor, limit: float) -> Pattern:
    """Of the elements that stay below `limit`."""
    with np.errstate(invalid="ignore"):  # A signalling NaN is just a NaN here.
        kept = (c[abs(c) < limit] for c in (chunk.astype(float) for chunk in tensor.chunks()))
        ends = [end for chunk in kept if chunk.size for end in (chunk.min(), chunk.max())]
    return Pattern.of(tensor, min(ends, default=None), max(ends, default=None))
