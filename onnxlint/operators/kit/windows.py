"""What convolution and pooling share: a window that slides along spatial axes."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from onnxlint import AttributeFault, Fault, InferenceContext, Size
from onnxlint.clauses import (
    NON_NEGATIVE,
    POSITIVE,
    Bounds,
    Choices,
    Count,
    Lengths,
    Operands,
    When,
    require_filled,
)
from onnxlint.operators.kit.elements import toward_zero
from onnxlint.operators.kit.operands import UNKNOWN, Dim, Shape, Step
from onnxlint.operators.kit.results import ceil_divide


class Window(NamedTuple):
    """How a kernel moves along one axis."""

    reach: int  # The kernel's size, with its dilation.
    stride: int
    before: int
    after: int
    dilation: int


def _per_axis(times: int) -> Callable[[InferenceContext], Count | None]:
    def count(op: InferenceContext) -> Count | None:
        each = f"{'one' if times == 1 else 'two'} for each"
        if op.node.op_type == "Col2Im":
            axes, source = op.list_length("image_shape"), "value of image_shape"
        elif shape := op.shape(0):
            axes, source = len(shape) - 2, f"spatial axis of {op.describe(0)}"
        else:
            axes, source = op.list_length("kernel_shape"), "value of kernel_shape"
        return None if axes is None else (times * axes, f"{each} {source}")

    return count


ONE_PER_AXIS, _TWO_PER_AXIS = _per_axis(1), _per_axis(2)

SPATIAL = "batch channels size ..."

WINDOW: list[Step] = [
    Operands(X=SPATIAL, x=SPATIAL),
    When(lambda op: op.attr("auto_pad"), Choices(auto_pad="NOTSET SAME_UPPER SAME_LOWER VALID")),
    Bounds(kernel_shape=POSITIVE, strides=POSITIVE, dilations=POSITIVE, pads=NON_NEGATIVE),
    Lengths(
        kernel_shape=ONE_PER_AXIS, strides=ONE_PER_AXIS, dilations=ONE_PER_AXIS, pads=_TWO_PER_AXIS
    ),
]


def pads_or_auto_pad(op: InferenceContext) -> None:
    if op.attr("auto_pad") not in (None, "", "NOTSET") and op.attr("pads"):
        message = f"has both {op.label('auto_pad')} and {op.label('pads')}"
        raise AttributeFault(message, "remove one of the two")


def kernel_of(op: InferenceContext, weights: int) -> Sequence[Dim]:
    return op.attr("kernel_shape") or (op.shape(weights) or ())[2:]


def windows(op: InferenceContext, kernel: Sequence[Dim]) -> list[Window] | None:
    """One for each spatial axis, if the kernel is known and the attributes fit it."""
    count = len(kernel)
    sizes = [size for size in map(op.number, kernel) if size is not None]
    strides = op.attr("strides", None) or [1] * count
    dilations = op.attr("dilations", None) or [1] * count
    pads = (op.attr("auto_pad", "") != "VALID" and op.attr("pads", None)) or [0] * 2 * count
    if not count == len(sizes) == len(strides) == len(dilations) == len(pads) / 2:
        return None
    if min(strides, default=1) < 1:
        return None
    reaches = [(size - 1) * dilation + 1 for size, dilation in zip(sizes, dilations, strict=True)]
    return list(map(Window, reaches, strides, pads[:count], pads[count:], dilations))


def positions(op: InferenceContext, size: Dim, window: Window) -> Dim:
    """How many places a window takes along an axis."""
    if op.attr("auto_pad", "").startswith("SAME"):
        places = ceil_divide(size, window.stride)
        if "Pool" not in op.node.op_type or window.dilation == 1:
            return places
        # ONNX Runtime pads as if without dilation.
        kernel = (window.reach - 1) // window.dilation + 1
        room = (places - 1) * window.stride + kernel - window.reach
        divide = ceil_divide if op.attr("ceil_mode", 0) else toward_zero
        return divide(room, window.stride) + 1
    room = size + window.before + window.after - window.reach
    rounded_down, rounded_up = room // window.stride + 1, ceil_divide(room, window.stride) + 1
    if op.attr("ceil_mode", 0) == 1:
        # A last window that would start in the padding is dropped, by ONNX only from opset 22 on.
        starts = ceil_divide(size + window.before, window.stride)
        never_dropped = window.after + window.stride <= window.reach
        return rounded_up if never_dropped else Size.minimum(rounded_up, starts)
    overhang = window.reach - window.before - window.after - 1  # Of the shortest input.
    if "Pool" not in op.node.op_type or overhang <= 0 or window.stride == 1:
        return rounded_down
    # Runtimes round toward zero, so a pool that hangs over its input takes one place or none.
    return Size.maximum(
        rounded_down, 1 if overhang < window.stride else Size.minimum(rounded_up, 1)
    )


def spread(size: Dim, window: Window) -> Dim:
    """The length over which a window takes `size` places."""
    fixed = window.reach - window.stride - window.before - window.after
    return size * window.stride + fixed


def slid_axes(op: InferenceContext, weights: int) -> Iterator[tuple[int, Dim, Window]]:
    """Each spatial axis, with its size and its window."""
    sizes, kernel = (image_of(op) or ())[2:], kernel_of(op, weights)
    if len(sizes) == len(kernel) and (found := windows(op, kernel)):
        yield from zip(spatial_axes(op), sizes, found, strict=True)


def window_fits(weights: int = 1, strides: int = 0) -> Step:
    """The window fits in the padded input, or hangs over by less than so many `strides`."""

    def step(op: InferenceContext) -> None:
        if op.attr("auto_pad", "").startswith("SAME"):
            require_filled(op, spatial_axes(op))
            return
        for axis, size, window in slid_axes(op, weights):
            padded, least = size + window.before + window.after, window.reach
            least -= max(strides * window.stride - 1, 0)
            if not op.require_at_most(least, padded, because="for a window to fit in {0}"):
                raise Fault(
                    f"has a window of {window.reach} on axis {axis}, where {op.describe(0)} has "
                    f"only {padded}{' with its padding' * (padded != size)}",
                    "feed a larger input, or pad it",
                )

    return step


def _channels_last(op: InferenceContext) -> bool:
    return op.node.op_type.startswith("Nhwc") or (
        op.node.domain == "com.microsoft" and bool(op.attr("channels_last"))
    )


def spatial_axes(op: InferenceContext) -> range:
    rank = op.rank() or 0
    return range(1, rank - 1) if _channels_last(op) else range(2, rank)


def image_of(op: InferenceContext) -> Shape | None:
    """The input's shape, with its channels ahead of the spatial axes."""
    shape = op.shape(0)
    if shape and len(shape) > 2 and _channels_last(op):
        return shape[0], shape[-1], *shape[1:-1]
    return shape


def output_image(
    op: InferenceContext, channels: Dim, spatial: Sequence[Dim], position: int = 0
) -> None:
    rest = [*spatial, channels] if _channels_last(op) else [channels, *spatial]
    op.output(position, None, [op.size(0, 0), *rest])


def spatial_sizes(
    op: InferenceContext,
    weights: int | None,
    along: Callable[[Dim, Window, int], Dim] | None = None,
) -> list[Dim]:
    """Those of the result: what `along` makes of each axis, or else the window's positions."""
    shape, filters = image_of(op), op.shape(weights) if weights else None
    found = windows(op, op.attr("kernel_shape", None) or (filters or ())[2:])
    if not found:
        return [UNKNOWN] * (len(shape or filters or ()) - 2)
    if shape is not None and len(shape) != len(found) + 2:
        return []
    pairs = enumerate(zip(shape[2:] if shape else [UNKNOWN] * len(found), found, strict=True))
    return [along(*pair, axis) if along else positions(op, *pair) for axis, pair in pairs]
