"""Contracts of convolution and pooling, which slide a window along spatial axes."""

import math
from collections.abc import Callable, Iterator, Sequence

from onnxlint.index.types import Dim
from onnxlint.inference import symbols
from onnxlint.inference.contracts.clauses import (
    FLAG,
    NON_NEGATIVE,
    POSITIVE,
    Bounds,
    Choices,
    Clause,
    Contracts,
    Lengths,
    Operands,
    Size,
    Sizes,
    Span,
    Tolerated,
    When,
)
from onnxlint.inference.contracts.clauses.attributes import Count
from onnxlint.inference.contracts.clauses.named import label, length_of, rank, shown, written
from onnxlint.inference.contracts.clauses.numbers import first_outside
from onnxlint.inference.contracts.clauses.patterns import can_match
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.shapes.windows import Window, positions, windows
from onnxlint.inference.site import Site, show
from onnxlint.phrases import counted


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


_ONE, _TWO = _per_axis(1), _per_axis(2)
_SPATIAL = "batch channels size ..."
_WINDOW: list[Clause] = [
    Operands(X=_SPATIAL, x=_SPATIAL),
    When(
        lambda site: site.attr("auto_pad"), Choices(auto_pad="NOTSET SAME_UPPER SAME_LOWER VALID")
    ),
    Bounds(kernel_shape=POSITIVE, strides=POSITIVE, dilations=POSITIVE, pads=NON_NEGATIVE),
    Lengths(kernel_shape=_ONE, strides=_ONE, dilations=_ONE, pads=_TWO),
]


def _pads_or_auto_pad(site: Site) -> None:
    if site.attr("auto_pad") not in (None, "", "NOTSET") and site.attr("pads"):
        message = f"has both {label(site, 'auto_pad')} and {label(site, 'pads')}"
        raise Fault(Kind.ATTRIBUTE_VALUE, message, "remove one of the two")


def _kernel(site: Site, weights: int) -> Sequence[Dim]:
    return site.attr("kernel_shape") or (site.shape(weights) or ())[2:]


def _slid_axes(site: Site, weights: int) -> Iterator[tuple[int, int, Window]]:
    """Each spatial axis of a fixed size, with that size and its window."""
    sizes, kernel = (site.shape(0) or ())[2:], _kernel(site, weights)
    if len(sizes) == len(kernel) and (found := windows(site, kernel)):
        for axis, (size, window) in enumerate(zip(sizes, found, strict=True), start=2):
            if isinstance(size, int) and size:
                yield axis, size, window


def _filter_fits(weights: int) -> Clause:
    def clause(site: Site) -> None:
        filters = site.shape(weights)
        if filters is None:
            return
        if len(filters) < 3 or rank(site) not in (None, len(filters)):
            raise Fault(
                Kind.OPERAND,
                f"needs one rank, of 3 or more, for {site.describe(0)} and its filter "
                f"{site.describe(weights)}",
                "the input needs a batch and a channel axis, and each axis of the kernel",
            )
        if not can_match(site, _kernel(site, weights), filters[2:], weights):
            raise Fault(
                Kind.ATTRIBUTE_VALUE,
                f"has {label(site, 'kernel_shape')}, but its filter {site.describe(weights)} has "
                f"the kernel {shown(filters[2:])}",
                "correct kernel_shape, or remove it",
            )

    return clause


def _channels_fit(weights: int) -> Clause:
    def clause(site: Site) -> None:
        shape, filters, group = site.shape(0), site.shape(weights), site.attr("group")
        if not shape or not filters:
            return
        transposed = site.node.op_type == "ConvTranspose"
        expected = filters[0] if transposed else symbols.multiply(filters[1], group)
        if not site.can_equal(shape[1], expected, 0, weights):
            groups = f", in {group} groups" if group > 1 else ""
            raise Fault(
                Kind.OPERAND,
                f"gets {_channels(shape[1])} from {site.describe(0)}, but its filter "
                f"{site.describe(weights)} expects {show(expected)}{groups}",
                "the input is laid out with channels last: transpose it to put them on axis 1"
                if shape[-1] == expected and isinstance(expected, int) and expected <= 4
                else f"feed {_channels(expected)}, or export again with a matching layer",
                disputed={shape[1], expected},
            )

    return clause


def _channels(count: Dim) -> str:
    return counted(count, "channel") if isinstance(count, int) else f"{show(count)} channels"


def _output_sizes(site: Site, sizes: Sequence[Dim], kernel: Sequence[Dim]) -> list[Dim]:
    found = windows(site, kernel) if len(sizes) == len(kernel) else None
    return [positions(site, *each) for each in zip(sizes, found or (), strict=False)]


def _window_fits(weights: int = 1, strides: int = 0) -> Clause:
    """The window fits in the padded input, or hangs over by less than so many `strides`."""

    def clause(site: Site) -> None:
        if site.attr("auto_pad", "").startswith("SAME"):
            return
        for axis, size, window in _slid_axes(site, weights):
            padded = size + window.before + window.after
            if window.reach - padded >= max(strides * window.stride, 1):
                raise Fault(
                    Kind.OPERAND,
                    f"has a window of {window.reach} on axis {axis}, where {site.describe(0)} has "
                    f"only {padded}{' with its padding' * (padded > size)}",
                    "feed a larger input, or pad it",
                )

    return clause


def convolution(weights: int) -> list[Clause]:
    return [
        *_WINDOW,
        _pads_or_auto_pad,
        Bounds(group=POSITIVE),
        _filter_fits(weights),
        _channels_fit(weights),
        Operands(W="group*filters_per_group ...", w="group*filters_per_group ..."),
        _window_fits(weights),
    ]


def _deformed_sizes(site: Site) -> Sizes:
    kernel, sizes = _kernel(site, 1), (site.shape(0) or ())[2:]
    output = _output_sizes(site, sizes, kernel)
    known = {f"output[{axis}]": Size(dim) for axis, dim in enumerate(output)}
    if kernel:
        known["*output"] = known["axes"] = Size(len(kernel), 1)
        known["kernel_size"] = Size(symbols.product(kernel), 1)
    return known


def _output_padding_fits(site: Site) -> None:
    strides, dilations = site.attr("strides") or (), site.attr("dilations") or ()
    for axis, extra in enumerate(site.attr("output_padding") or ()):
        limit = max((1, *strides[axis : axis + 1], *dilations[axis : axis + 1]))
        if extra >= limit:
            raise Fault(
                Kind.ATTRIBUTE_VALUE,
                f"has {label(site, 'output_padding')}, but on axis {axis + 2} it must be less than "
                f"the stride or dilation, {limit}",
                "lower output_padding",
            )


def _transposed_sizes(site: Site) -> None:
    wanted, extra = site.attr("output_shape"), site.attr("output_padding") or ()
    for axis, size, window in _slid_axes(site, 1):
        full = (size - 1) * window.stride + window.reach
        if wanted and wanted[axis - 2] >= full + max((window.stride, *site.attr("dilations", ()))):
            raise Fault(
                Kind.ATTRIBUTE_VALUE,
                f"has {label(site, 'output_shape')}, but axis {axis} of {site.describe(0)} grows "
                f"only to {full}",
                "correct output_shape; if the input size was changed, export again at that size",
            )
        cut = window.before + window.after - sum(extra[axis - 2 : axis - 1])
        if not wanted and cut >= full:
            raise Fault(
                Kind.ATTRIBUTE_VALUE,
                f"cuts {cut} off by {label(site, 'pads')}, but axis {axis} of {site.describe(0)} "
                f"grows only to {full}",
                "lower the pads",
            )


def _unpooled_indices(site: Site) -> None:
    shape, found = site.shape(0), windows(site, site.attr("kernel_shape"))
    if not shape or not found:
        return
    least = [*shape[:2]]
    for size, (reach, stride, before, after) in zip(shape[2:], found, strict=True):
        least.append(symbols.add(symbols.multiply(size, stride), reach - stride - before - after))
    given = site.elements(2) if site.has(2) else least
    if given and not can_match(site, given[:2], shape[:2], 0, 2):
        message = f"changes the batch or the channels of {site.describe(0)} to {shown(given[:2])}"
        raise Fault(Kind.OPERAND, message, "start output_shape with the input's first two sizes")
    count = symbols.product(given or [None])
    if not isinstance(count, int):
        return
    if isinstance(needed := symbols.product(least), int) and count < needed:
        raise Fault(
            Kind.OPERAND,
            f"has room for {count} elements in {label(site, 'output_shape')}, but unpooling "
            f"{site.describe(0)} gives {needed}",
            f"make output_shape at least {shown(least)}",
        )
    if (index := first_outside(site, "I", Span(0, count - 1))) is not None:
        message = f"has {index} in {label(site, 'I')}, but its output has {count} elements"
        raise Fault(Kind.INDEX, message, f"use indices from 0 to {count - 1}")


def _column_sizes(site: Site) -> Sizes:
    image, block = site.ints(1), site.ints(2)
    if not block:
        return {}
    counts = _output_sizes(site, image or (), block)
    if any(isinstance(count, int) and count < 1 for count in counts):
        raise Fault(
            Kind.OPERAND,
            f"has blocks of {written(block)}, which do not fit in an image of {written(image)}",
            "check block_shape, dilations and pads",
        )
    blocks = symbols.product(counts or [None])
    return {"block_size": Size(math.prod(block), 2), "blocks": Size(blocks, 1)}


def _history(site: Site) -> Sizes:
    kernel = (site.shape(1) or [None])[-1]
    return {"history": Size(symbols.multiply(symbols.add(kernel, -1), site.attr("dilation", 1)), 1)}


_POOL: list[Clause] = [
    *_WINDOW,
    Bounds(storage_order=FLAG),
    _window_fits(strides=2),  # Runtimes round toward zero, and allow an empty result.
    When(lambda site: site.attr("ceil_mode"), Tolerated(_window_fits(strides=1))),
    When(lambda site: not site.attr("ceil_mode"), Tolerated(_window_fits())),
    Tolerated(Bounds(ceil_mode=FLAG), _pads_or_auto_pad),
]

CONTRACTS: Contracts = {
    "AveragePool": _POOL,
    "CausalConvWithState": [
        Choices(activation="none silu swish"),
        Bounds(dilation=POSITIVE),
        Operands(
            _history,
            input="batch channels length",
            weight="channels 1 kernel",
            bias="channels",
            past_state="batch channels history",
        ),
    ],
    "Col2Im": [
        Operands(image_shape="axes", block_shape="axes"),
        Bounds(image_shape=POSITIVE, block_shape=POSITIVE),
        *_WINDOW,
        Operands(_column_sizes, input="batch channels*block_size blocks"),
    ],
    "Conv": [*convolution(1), Operands(W="filters ...", B="filters")],
    "ConvTranspose": [
        *_WINDOW,
        _pads_or_auto_pad,
        Bounds(group=POSITIVE, output_padding=NON_NEGATIVE, output_shape=POSITIVE),
        Lengths(output_padding=_ONE, output_shape=_ONE),
        _output_padding_fits,
        _filter_fits(1),
        _channels_fit(1),
        Operands(W="group*channels_per_group filters ...", B="group*filters"),
        _transposed_sizes,
    ],
    "DeformConv": [
        *convolution(1),
        Bounds(offset_group=POSITIVE),
        Operands(
            _deformed_sizes,
            X="batch offset_group*channels_per_group ...",
            W="filters ...",
            offset="batch offset_group*kernel_size*axes *output",
            B="filters",
            mask="batch offset_group*kernel_size *output",
        ),
    ],
    "GlobalAveragePool": [Operands(X=_SPATIAL)],
    "GlobalLpPool": [Operands(X=_SPATIAL), Tolerated(Bounds(p=POSITIVE))],
    "GlobalMaxPool": [Operands(X=_SPATIAL)],
    "LpPool": [*_POOL, Tolerated(Bounds(p=POSITIVE))],
    "MaxPool": _POOL,
    "MaxUnpool": [
        *_WINDOW,
        Operands(X="*shape", I="*shape", output_shape="rank"),
        _unpooled_indices,
    ],
}
