"""Contracts of convolution, in its plain, transposed and deformable forms."""

import math

from onnxlint.index.types import Dim
from onnxlint.inference import symbols
from onnxlint.inference.contracts.clauses import (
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
)
from onnxlint.inference.contracts.clauses.named import label, rank, shown, written
from onnxlint.inference.contracts.clauses.patterns import can_match
from onnxlint.inference.contracts.windows import (
    ONE_PER_AXIS,
    WINDOW,
    kernel_of,
    output_sizes,
    pads_or_auto_pad,
    slid_axes,
    window_fits,
)
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site, show
from onnxlint.phrases import counted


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
        if not can_match(site, kernel_of(site, weights), filters[2:], weights):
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


def convolution(weights: int) -> list[Clause]:
    return [
        *WINDOW,
        pads_or_auto_pad,
        Bounds(group=POSITIVE),
        _filter_fits(weights),
        _channels_fit(weights),
        Operands(W="group*filters_per_group ...", w="group*filters_per_group ..."),
        window_fits(weights),
    ]


def _deformed_sizes(site: Site) -> Sizes:
    kernel, sizes = kernel_of(site, 1), (site.shape(0) or ())[2:]
    output = output_sizes(site, sizes, kernel)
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
    for axis, size, window in slid_axes(site, 1):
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


def _column_sizes(site: Site) -> Sizes:
    image, block = site.ints(1), site.ints(2)
    if not block:
        return {}
    counts = output_sizes(site, image or (), block)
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


CONTRACTS: Contracts = {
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
        *WINDOW,
        Operands(_column_sizes, input="batch channels*block_size blocks"),
    ],
    "Conv": [*convolution(1), Operands(W="filters ...", B="filters")],
    "ConvTranspose": [
        *WINDOW,
        pads_or_auto_pad,
        Bounds(group=POSITIVE, output_padding=NON_NEGATIVE, output_shape=POSITIVE),
        Lengths(output_padding=ONE_PER_AXIS, output_shape=ONE_PER_AXIS),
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
}
