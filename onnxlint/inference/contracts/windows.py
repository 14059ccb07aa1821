"""What convolution and pooling share: a window that slides along spatial axes."""

from collections.abc import Callable, Iterator, Sequence

from onnxlint.index.types import Dim
from onnxlint.inference.contracts.clauses import (
    NON_NEGATIVE,
    POSITIVE,
    Bounds,
    Choices,
    Clause,
    Lengths,
    Operands,
    When,
)
from onnxlint.inference.contracts.clauses.attributes import Count
from onnxlint.inference.contracts.clauses.named import label, length_of
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.shapes.windows import Window, positions, windows
from onnxlint.inference.site import Site


def _per_axis(times: int) -> Callable[[Site], Count | None]:
    def count(site: Site) -> Count | None:
        each = f"{'one' if times == 1 else 'two'} for each"
        if site.node.op_type == "Col2Im":
            axes, source = length_of(site, "image_shape"), "value of image_shape"
        elif shape := site.shape(0):
            axes, source = len(shape) - 2, f"spatial axis of {site.describe(0)}"
        else:
            axes, source = length_of(site, "kernel_shape"), "value of kernel_shape"
        return None if axes is None else (times * axes, f"{each} {source}")

    return count


ONE_PER_AXIS, _TWO_PER_AXIS = _per_axis(1), _per_axis(2)
SPATIAL = "batch channels size ..."
WINDOW: list[Clause] = [
    Operands(X=SPATIAL, x=SPATIAL),
    When(
        lambda site: site.attr("auto_pad"), Choices(auto_pad="NOTSET SAME_UPPER SAME_LOWER VALID")
    ),
    Bounds(kernel_shape=POSITIVE, strides=POSITIVE, dilations=POSITIVE, pads=NON_NEGATIVE),
    Lengths(
        kernel_shape=ONE_PER_AXIS, strides=ONE_PER_AXIS, dilations=ONE_PER_AXIS, pads=_TWO_PER_AXIS
    ),
]


def pads_or_auto_pad(site: Site) -> None:
    if site.attr("auto_pad") not in (None, "", "NOTSET") and site.attr("pads"):
        message = f"has both {label(site, 'auto_pad')} and {label(site, 'pads')}"
        raise Fault(Kind.ATTRIBUTE_VALUE, message, "remove one of the two")


def kernel_of(site: Site, weights: int) -> Sequence[Dim]:
    return site.attr("kernel_shape") or (site.shape(weights) or ())[2:]


def slid_axes(site: Site, weights: int) -> Iterator[tuple[int, int, Window]]:
    """Each spatial axis of a fixed size, with that size and its window."""
    sizes, kernel = (site.shape(0) or ())[2:], kernel_of(site, weights)
    if len(sizes) == len(kernel) and (found := windows(site, kernel)):
        for axis, (size, window) in enumerate(zip(sizes, found, strict=True), start=2):
            if isinstance(size, int) and size:
                yield axis, size, window


def output_sizes(site: Site, sizes: Sequence[Dim], kernel: Sequence[Dim]) -> list[Dim]:
    found = windows(site, kernel) if len(sizes) == len(kernel) else None
    return [positions(site, *each) for each in zip(sizes, found or (), strict=False)]


def window_fits(weights: int = 1, strides: int = 0) -> Clause:
    """The window fits in the padded input, or hangs over by less than so many `strides`."""

    def clause(site: Site) -> None:
        if site.attr("auto_pad", "").startswith("SAME"):
            return
        for axis, size, window in slid_axes(site, weights):
            padded = size + window.before + window.after
            if window.reach - padded >= max(strides * window.stride, 1):
                raise Fault(
                    Kind.OPERAND,
                    f"has a window of {window.reach} on axis {axis}, where {site.describe(0)} has "
                    f"only {padded}{' with its padding' * (padded > size)}",
                    "feed a larger input, or pad it",
                )

    return clause
