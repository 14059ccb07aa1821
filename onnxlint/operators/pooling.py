"""Pooling and unpooling."""

import math

from onnxlint import Fault, IndexFault, InferenceContext, Operator, Range, RangeContext
from onnxlint.clauses import (
    FLAG,
    POSITIVE,
    Bounds,
    Interval,
    Operands,
    Scalars,
    Tolerated,
    When,
    among,
    between,
    first_outside,
    leading,
    require_filled,
    require_same,
)
from onnxlint.operators.kit.operands import UNKNOWN, Step
from onnxlint.operators.kit.windows import (
    SPATIAL,
    WINDOW,
    image_of,
    output_image,
    pads_or_auto_pad,
    spatial_sizes,
    spread,
    window_fits,
    windows,
)
from onnxlint.phrases import written


def _has_pixels(op: InferenceContext) -> None:
    require_filled(op, range(1, op.rank() or 0))  # Only the batch may be empty.


def _pool(op: InferenceContext) -> None:
    spatial = spatial_sizes(op, None)
    for position in range(len(op.node.outputs)) if spatial else ():
        output_image(op, (image_of(op) or [UNKNOWN] * 2)[1], spatial, position)
        if op.attr("auto_pad", "").startswith("SAME"):
            dilations = enumerate(op.attr("dilations", None) or (), start=2)
            op.dispute([axis for axis, dilation in dilations if dilation > 1], position)


def _global_pool(op: InferenceContext) -> None:
    if (shape := image_of(op)) and len(shape) > 2:
        output_image(op, shape[1], [1] * (len(shape) - 2))


def _unpooled_indices(op: InferenceContext) -> None:
    shape, found = op.shape(0), windows(op, op.attr("kernel_shape"))
    if not shape or not found:
        return
    least = [*shape[:2], *(spread(*each) for each in zip(shape[2:], found, strict=True))]
    given = op.elements(2) if op.has(2) else least
    if given and not require_same(op, given[:2], shape[:2], 0, 2):
        message = f"changes the batch or the channels of {op.describe(0)} to {written(given[:2])}"
        raise Fault(message, "start output_shape with the input's first two sizes")
    if (count := op.number(math.prod(given or [UNKNOWN]))) is None:
        return
    if isinstance(needed := math.prod(least), int) and count < needed:
        raise Fault(
            f"has room for {count} elements in {op.label('output_shape')}, but unpooling "
            f"{op.describe(0)} gives {needed}",
            f"make output_shape at least {written(least)}",
        )
    if (index := first_outside(op, "I", Interval(0, count - 1))) is not None:
        message = f"has {index} in {op.label('I')}, but its output has {count} elements"
        raise IndexFault(message, f"use indices from 0 to {count - 1}")


def _max_unpool(op: InferenceContext) -> None:
    if op.has(2):
        op.output(0, None, op.elements(2))
    elif spatial := spatial_sizes(op, None, lambda size, window, _: spread(size, window)):
        output_image(op, op.size(0, 1), spatial)


def _pooled(op: RangeContext) -> Range:
    return op.range(0)._replace(is_whole=False, relation=None)


_POOL: list[Step] = [
    *WINDOW,
    Bounds(storage_order=FLAG),
    _has_pixels,
    window_fits(strides=2),  # Runtimes round toward zero, and allow an empty result.
    When(lambda op: op.attr("ceil_mode"), Tolerated(window_fits(strides=1))),
    When(lambda op: not op.attr("ceil_mode"), Tolerated(window_fits())),
    Tolerated(Bounds(ceil_mode=FLAG), pads_or_auto_pad),
]


def _padded(op: RangeContext) -> Range | None:
    return None if op.position else _pooled(op) | Range(0, 0)


_GLOBAL_POOL: list[Step] = [Operands(X=SPATIAL), _has_pixels]
_AVERAGED, _COMPARED = {"averaged": [0]}, {"compared": [0]}

average_pool = Operator("AveragePool", *_POOL, result=_pool, values=_padded, axes=leading())
max_pool = Operator(
    "MaxPool", *_POOL, result=_pool, roles=_COMPARED, values=_padded, axes=leading()
)
lp_pool = Operator(
    "LpPool",
    *_POOL,
    Tolerated(Bounds(p=POSITIVE)),
    result=_pool,
    values=between(0, math.inf),
    axes=leading(),
)
global_average_pool = Operator(
    "GlobalAveragePool", *_GLOBAL_POOL, roles=_AVERAGED, values=_pooled, axes=leading()
)
global_max_pool = Operator(
    "GlobalMaxPool", *_GLOBAL_POOL, roles=_COMPARED, values=_pooled, axes=leading()
)
global_lp_pool = Operator(
    "GlobalLpPool",
    *_GLOBAL_POOL,
    Tolerated(Bounds(p=POSITIVE)),
    result=_global_pool,
    values=between(0, math.inf),
    axes=leading(),
)
max_unpool = Operator(
    "MaxUnpool",
    *WINDOW,
    Operands(X="*shape", I="*shape", output_shape="rank"),
    _unpooled_indices,
    result=_max_unpool,
    values=among(0, zero=True),
)
channels_last_pool = Operator("com.microsoft::NhwcMaxPool", *_POOL, result=_pool, axes=leading())
_PER_TENSOR = "x_scale", "x_zero_point", "y_scale", "y_zero_point"
quantized_pool = Operator(
    "com.microsoft::QLinearAveragePool",
    *_POOL,
    Operands(**dict.fromkeys(_PER_TENSOR, "")),
    result=_pool,
    roles={"scale": [1, 3]},
    axes=leading(),
)
quantized_global_pool = Operator(
    "com.microsoft::QLinearGlobalAveragePool",
    *_GLOBAL_POOL,
    Scalars(*_PER_TENSOR),
    result=_global_pool,
    roles={"scale": [1, 3]},
    axes=leading(),
)
