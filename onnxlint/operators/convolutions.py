"""Convolution, in its plain, transposed, deformable and quantized forms."""

import math
from collections.abc import Sequence

from onnxlint import (
    AttributeFault,
    Fault,
    InferenceContext,
    Operator,
    RankFault,
)
from onnxlint.clauses import (
    NON_NEGATIVE,
    POSITIVE,
    SINGLE,
    UNBOUNDED,
    Bindings,
    Bound,
    Bounds,
    Choices,
    Lengths,
    Operands,
    leading,
    require_filled,
    require_same,
)
from onnxlint.operators.kit import costs, sums
from onnxlint.operators.kit.operands import UNKNOWN, Dim, Step, ints
from onnxlint.operators.kit.windows import (
    ONE_PER_AXIS,
    WINDOW,
    Window,
    image_of,
    kernel_of,
    output_image,
    pads_or_auto_pad,
    positions,
    slid_axes,
    spatial_sizes,
    spread,
    window_fits,
    windows,
)
from onnxlint.phrases import counted, written


def _filter_fits(weights: int) -> Step:
    def step(op: InferenceContext) -> None:
        filters = op.shape(weights)
        if filters is None:
            return
        if len(filters) < 3 or op.rank() not in (None, len(filters)):
            raise RankFault(
                f"needs one rank, of 3 or more, for {op.describe(0)} and its filter "
                f"{op.describe(weights)}",
                "the input needs a batch and a channel axis, and each axis of the kernel",
            )
        if not require_same(op, kernel_of(op, weights), filters[2:], weights):
            raise AttributeFault(
                f"has {op.label('kernel_shape')}, but its filter {op.describe(weights)} has "
                f"the kernel {written(filters[2:])}",
                "correct kernel_shape, or remove it",
            )

    return step


def _channels_fit(weights: int) -> Step:
    def step(op: InferenceContext) -> None:
        shape, filters, group = image_of(op), op.shape(weights), op.attr("group")
        if not shape or not filters:
            return
        transposed = op.node.op_type == "ConvTranspose"
        expected = filters[0] if transposed else filters[1] * group
        if not op.require_equal(shape[1], expected, 0, weights):
            groups = f", in {group} groups" if group > 1 else ""
            raise Fault(
                f"gets {_channels(shape[1])} from {op.describe(0)}, but its filter "
                f"{op.describe(weights)} expects {expected}{groups}",
                "the input is laid out with channels last: transpose it to put them on axis 1"
                if shape[-1] == expected and isinstance(expected, int) and expected <= 4
                else f"feed {_channels(expected)}, or export again with a matching layer",
                disputed={shape[1], expected},
            )

    return step


def _channels(count: Dim) -> str:
    return counted(count, "channel") if isinstance(count, int) else f"{count} channels"


def convolution(weights: int) -> list[Step]:
    return [
        *WINDOW,
        pads_or_auto_pad,
        Bounds(group=POSITIVE),
        _filter_fits(weights),
        _channels_fit(weights),
        Operands(W="group*filters_per_group ...", w="group*filters_per_group ..."),
        window_fits(weights),
    ]


def _convolved(weights: int) -> Step:
    def step(op: InferenceContext) -> None:
        if spatial := spatial_sizes(op, weights):
            output_image(op, op.size(weights, 0), spatial)

    return step


def _convolved_and_added(op: InferenceContext) -> None:
    _convolved(1)(op)
    shape, added = op.inferred(0), op.shape(3)
    if shape and added is not None and not require_same(op, shape, added, 0, 3):
        message = f"adds {op.label('Z')} to a result of the shape {written(shape)}"
        raise Fault(message, "give Z that shape: it does not broadcast")


def output_sizes(op: InferenceContext, sizes: Sequence[Dim], kernel: Sequence[Dim]) -> list[Dim]:
    found = windows(op, kernel) if len(sizes) == len(kernel) else None
    return [positions(op, *each) for each in zip(sizes, found or (), strict=False)]


def _deformed_sizes(op: InferenceContext) -> Bindings:
    kernel, sizes = kernel_of(op, 1), (op.shape(0) or ())[2:]
    output = output_sizes(op, sizes, kernel)
    known = {f"output[{axis}]": Bound(dim) for axis, dim in enumerate(output)}
    if kernel:
        known["*output"] = known["axes"] = Bound(len(kernel), 1)
        known["kernel_size"] = Bound(math.prod(kernel), 1)
    return known


def _output_padding_fits(op: InferenceContext) -> None:
    strides, dilations = op.attr("strides") or (), op.attr("dilations") or ()
    for axis, extra in enumerate(op.attr("output_padding") or ()):
        limit = max((1, *strides[axis : axis + 1], *dilations[axis : axis + 1]))
        if extra >= limit:
            raise AttributeFault(
                f"has {op.label('output_padding')}, but on axis {axis + 2} it must be less than "
                f"the stride or dilation, {limit}",
                "lower output_padding",
            )


def _transposed_sizes(op: InferenceContext) -> None:
    wanted, extra = op.attr("output_shape"), op.attr("output_padding") or ()
    if not wanted and op.attr("auto_pad").startswith("SAME"):
        require_filled(op, range(2, op.rank() or 0))
    for axis, size, window in slid_axes(op, 1):
        full = (size - 1) * window.stride + window.reach
        grows = f"but axis {axis} of {op.describe(0)} grows only to {full}"
        spare = max((window.stride, *op.attr("dilations", ()))) - 1
        if wanted and not op.require_at_most(wanted[axis - 2], full + spare):
            raise AttributeFault(
                f"has {op.label('output_shape')}, {grows}",
                "correct output_shape; if the input size was changed, export again at that size",
            )
        cut = window.before + window.after - sum(extra[axis - 2 : axis - 1])
        if not wanted and not op.require_at_most(
            cut + 1, full, because="for the result not to be empty"
        ):
            raise AttributeFault(f"cuts {cut} off by {op.label('pads')}, {grows}", "lower the pads")


def _conv_transpose(op: InferenceContext) -> None:
    disputed: list[int] = []

    def along(size: Dim, window: Window, axis: int) -> Dim:
        if wanted := op.attr("output_shape"):
            return int(wanted[axis])
        extra = sum(op.attr("output_padding", ())[axis : axis + 1])
        if not op.attr("auto_pad").startswith("SAME"):
            return spread(size, window) + int(extra)
        # ONNX Runtime never pads by less than 0, and only ONNX adds output_padding on top.
        if extra or window.reach < window.stride:
            disputed.append(axis + 2)
        return size * window.stride + min(window.reach + int(extra) - window.stride, 0)

    if spatial := spatial_sizes(op, 1, along):
        sizes = [op.size(0, 0), op.size(1, 1) * op.attr("group"), *spatial]
        op.output(0, None, sizes, exact=True)  # ONNX gives up on a small output_shape half way.
        op.dispute(disputed)


def _column_sizes(op: InferenceContext) -> Bindings:
    image, block = op.elements(1), ints(op, 2)
    if not block:
        return {}
    counts = output_sizes(op, image or (), block)
    if not all(op.require_at_most(1, count, because="for a block to fit") for count in counts):
        raise Fault(
            f"has blocks of {written(block)}, which do not fit in an image of {written(image)}",
            "check block_shape, dilations and pads",
        )
    blocks = math.prod(counts or [UNKNOWN])
    return {"block_size": Bound(math.prod(block), 2), "blocks": Bound(blocks, 1)}


def _image(op: InferenceContext) -> None:
    if (image := op.elements(1)) and (block := op.elements(2)):
        op.output(0, None, [op.size(0, 0), op.size(0, 1) // math.prod(block), *image])


def _history(op: InferenceContext) -> Bindings:
    kernel = (op.shape(1) or [UNKNOWN])[-1]
    return {"history": Bound((kernel - 1) * op.attr("dilation", 1), 1)}


_LAYER = {"weighed": range(5), "parameter": [1, 2], "bias": [2]}
_QUANTIZED_LAYER = {"scale": [1, 4, 6], "quantized-bias": [8]}
_PER_FILTER = f"{SINGLE} | filters"

conv = Operator(
    "Conv",
    *convolution(1),
    Operands(W="filters ...", B="filters"),
    result=_convolved(1),
    roles=_LAYER,
    macs=costs.filtering(1),
    values=sums.convolution(0),
    axes=leading(),
)
conv_transpose = Operator(
    "ConvTranspose",
    *WINDOW,
    pads_or_auto_pad,
    Bounds(group=POSITIVE, output_padding=NON_NEGATIVE, output_shape=POSITIVE),
    Lengths(output_padding=ONE_PER_AXIS, output_shape=ONE_PER_AXIS),
    _output_padding_fits,
    _filter_fits(1),
    _channels_fit(1),
    Operands(W="group*channels_per_group filters ...", B="group*filters"),
    _transposed_sizes,
    result=_conv_transpose,
    roles=_LAYER,
    macs=costs.spreading,
    values=sums.convolution(1),
    axes=leading(),
)
deform_conv = Operator(
    "DeformConv",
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
    result=_convolved(1),
    roles={"weighed": range(5)},
    macs=costs.filtering(1),
    values=UNBOUNDED,
    axes=leading(0, 2, 4),
)
causal_conv = Operator(
    "CausalConvWithState",
    Choices(activation="none silu swish"),
    Bounds(dilation=POSITIVE),
    Operands(
        _history,
        input="batch channels length",
        weight="channels 1 kernel",
        bias="channels",
        past_state="batch channels history",
    ),
    macs=costs.filtering(1),
    values=UNBOUNDED,
)
col2im = Operator(
    "Col2Im",
    Operands(image_shape="axes", block_shape="axes"),
    Bounds(image_shape=POSITIVE, block_shape=POSITIVE),
    *WINDOW,
    Operands(_column_sizes, input="batch channels*block_size blocks"),
    result=_image,
    values=lambda op: sums.times(sums.ends(op, 0), (0, op.count(0, [1])[1])),
    axes=leading(),
)
conv_integer = Operator(
    "ConvInteger",
    *convolution(1),
    Operands(w="filters ...", x_zero_point=SINGLE, w_zero_point=_PER_FILTER),
    result=_convolved(1),
    roles={"accumulated": [0, 1]},
    macs=costs.filtering(1),
    values=sums.integer_product,
    axes=leading(),
)
qlinear_conv = Operator(
    ["QLinearConv", "com.microsoft::QLinearConv"],
    *convolution(3),
    Operands(x_scale=SINGLE, x_zero_point=SINGLE, y_scale=SINGLE, y_zero_point=SINGLE),
    Operands(w="filters ...", w_scale=_PER_FILTER, w_zero_point=_PER_FILTER, B="filters"),
    result=_convolved(3),
    roles=_QUANTIZED_LAYER,
    macs=costs.filtering(3),
    axes=leading(),
)
fused_conv = Operator(
    "com.microsoft::FusedConv",
    *convolution(1),
    Operands(W="filters ...", B="filters"),
    result=_convolved_and_added,
    roles={"weighed": range(4)},
    macs=costs.filtering(1),
    values=UNBOUNDED,
    axes=leading(0, 3),
)
channels_last_conv = Operator(
    "com.microsoft::NhwcConv",
    roles={"weighed": range(3)},
    macs=costs.uncounted,
    partial=True,
    values=UNBOUNDED,
    axes=leading(),
)
# In this layout channels are padded to a block whose size depends on the processor.
blocked = Operator(
    [
        *("com.microsoft.nchwc::AveragePool", "com.microsoft.nchwc::GlobalAveragePool"),
        *("com.microsoft.nchwc::MaxPool", "com.microsoft.nchwc::GlobalMaxPool"),
        *("com.microsoft.nchwc::ReorderInput", "com.microsoft.nchwc::ReorderOutput"),
        "com.microsoft.nchwc::Upsample",
    ],
    result=lambda op: op.output(0, None, [UNKNOWN] * 4),
    partial=True,
)
blocked_conv = Operator(
    "com.microsoft.nchwc::Conv",
    result=blocked.result,
    roles={"weighed": range(4)},
    macs=costs.uncounted,
    partial=True,
)
