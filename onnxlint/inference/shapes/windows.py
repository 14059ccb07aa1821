"""Symbolic sizes through convolution, pooling and resizing, where ONNX follows only numbers."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from onnxlint.index.types import Dim, Shape
from onnxlint.inference import symbols
from onnxlint.inference.shapes import forms
from onnxlint.inference.shapes.forms import Rule
from onnxlint.inference.site import Site


class Window(NamedTuple):
    """How a kernel moves along one axis."""

    reach: int  # The kernel's size, with its dilation.
    stride: int
    before: int
    after: int


def windows(site: Site, kernel: Sequence[Dim]) -> list[Window] | None:
    """One for each spatial axis, if the kernel is known and the attributes fit it."""
    count = len(kernel)
    sizes = [size for size in kernel if isinstance(size, int)]
    strides = site.attr("strides", None) or [1] * count
    dilations = site.attr("dilations", None) or [1] * count
    pads = site.attr("pads", None) or [0] * 2 * count
    if not count == len(sizes) == len(strides) == len(dilations) == len(pads) / 2:
        return None
    if min(strides, default=1) < 1:
        return None
    reaches = [(size - 1) * dilation + 1 for size, dilation in zip(sizes, dilations, strict=True)]
    return list(map(Window, reaches, strides, pads[:count], pads[count:]))


def positions(site: Site, size: Dim, window: Window) -> Dim:
    """How many places a window takes along an axis."""
    if site.attr("auto_pad", "").startswith("SAME"):
        return symbols.ceil_divide(size, window.stride)
    room = symbols.add(size, window.before + window.after - window.reach)
    if not site.attr("ceil_mode", 0):
        return symbols.add(symbols.floor_divide(room, window.stride), 1)
    # A last window that would start in the padding is dropped.
    starts = symbols.ceil_divide(symbols.add(size, window.before), window.stride)
    rounded_up = symbols.add(symbols.ceil_divide(room, window.stride), 1)
    never_dropped = window.after + window.stride <= window.reach
    return rounded_up if never_dropped else symbols.minimum(rounded_up, starts)


def _channels_last(site: Site) -> bool:
    return site.node.op_type.startswith("Nhwc") or (
        site.node.domain == "com.microsoft" and bool(site.attr("channels_last"))
    )


def _image(site: Site) -> Shape | None:
    """The input's shape, with its channels ahead of the spatial axes."""
    shape = site.shape(0)
    if shape and len(shape) > 2 and _channels_last(site):
        return shape[0], shape[-1], *shape[1:-1]
    return shape


def _give_image(site: Site, channels: Dim, spatial: Sequence[Dim], position: int = 0) -> None:
    batch = (site.shape(0) or [None])[0]
    rest = [*spatial, channels] if _channels_last(site) else [channels, *spatial]
    site.give([batch, *rest], position)


def _spatial(
    site: Site, weights: int | None, along: Callable[[Dim, Window, int], Dim]
) -> list[Dim] | None:
    shape = _image(site)
    filters = site.shape(weights) if weights else None
    found = windows(site, site.attr("kernel_shape", None) or (filters or ())[2:])
    if not found:
        return [None] * (len(shape or filters or ()) - 2) or None
    if shape is not None and len(shape) != len(found) + 2:
        return None
    sizes = shape[2:] if shape else [None] * len(found)
    return list(map(along, sizes, found, range(len(found))))


def convolution(weights: int) -> Rule:
    def rule(site: Site) -> None:
        spatial = _spatial(site, weights, lambda size, window, _: positions(site, size, window))
        if spatial:
            _give_image(site, (site.shape(weights) or [None])[0], spatial)

    return rule


def pool(site: Site) -> None:
    spatial = _spatial(site, None, lambda size, window, _: positions(site, size, window))
    if spatial is None:
        return
    for position, before in enumerate(site.outputs):
        # Before opset 22, ONNX counts the dropped window too, and runtimes do not.
        claimed = before.shape[2:] if before and before.shape else spatial
        pairs = enumerate(zip(claimed, spatial, strict=False), start=2)
        disputed = [axis for axis, (a, b) in pairs if isinstance(a, int) and a != b]
        _give_image(site, (_image(site) or [None, None])[1], spatial, position)
        site.forget_sizes(disputed, position)


def global_pool(site: Site) -> None:
    if (shape := _image(site)) and len(shape) > 2:
        _give_image(site, shape[1], [1] * (len(shape) - 2))


def grid_sample(site: Site) -> None:
    if (grid := site.shape(1)) and len(grid) > 2:
        _give_image(site, forms.size(site, 0, 1, rank=len(grid)), grid[1:-1])


def _max_unpool(site: Site) -> None:
    if site.has(2):
        site.give(site.elements(2))
    elif spatial := _spatial(site, None, lambda size, window, _: spread(size, window)):
        _give_image(site, (site.shape(0) or [None, None])[1], spatial)


def spread(size: Dim, window: Window) -> Dim:
    """The length over which a window takes `size` places."""
    fixed = window.reach - window.stride - window.before - window.after
    return symbols.add(symbols.multiply(size, window.stride), fixed)


def _conv_transpose(site: Site) -> None:
    def along(size: Dim, window: Window, axis: int) -> Dim:
        if site.attr("output_shape") or site.attr("auto_pad").startswith("SAME"):
            return None
        extra = sum(site.attr("output_padding", ())[axis : axis + 1])
        return symbols.add(spread(size, window), extra)

    if spatial := _spatial(site, 1, along):
        channels = (site.shape(1) or ())[1:2] or [None]
        site.give([None, symbols.multiply(channels[0], site.attr("group")), *spatial])


def _resize(site: Site) -> None:
    shape = site.shape(0)
    scales = site.operand("scales", 2 if site.version >= 11 else 1)
    sizes = site.elements(3) if site.has(3) else ()
    named_axes = site.attr("axes", None)
    if shape is None:
        if (given := sizes or scales) and not named_axes:
            site.give([None] * len(given))
        return
    axes = [site.axis(axis) for axis in named_axes or range(len(shape))]
    dims = [None if axis in axes else dim for axis, dim in enumerate(shape)]
    if sizes and len(sizes) == len(axes):
        if site.attr("keep_aspect_ratio_policy", "stretch") == "stretch":
            for axis, size in zip(axes, sizes, strict=True):
                dims[axis] = size
    elif scales and len(scales) == len(axes):
        for axis, scale in zip(axes, scales, strict=True):
            dims[axis] = _scaled(shape[axis], scale)
    site.give(dims)
    if not sizes and site.attr("coordinate_transformation_mode", "") == "tf_crop_and_resize":
        site.forget_sizes(axes)  # The specification scales the region, runtimes the whole input.


def _scaled(size: Dim, scale: object) -> Dim:
    if not isinstance(scale, float) or not math.isfinite(scale):
        return None
    numerator, denominator = scale.as_integer_ratio()
    # With any other scale, the result depends on how the product is rounded.
    exact = denominator <= 64
    return symbols.floor_divide(symbols.multiply(size, numerator), denominator) if exact else None


RULES: dict[str, Rule] = {
    "Conv": convolution(1),
    "ConvInteger": convolution(1),
    "DeformConv": convolution(1),
    "QLinearConv": convolution(3),
    "ConvTranspose": _conv_transpose,
    **dict.fromkeys(("AveragePool", "LpPool", "MaxPool"), pool),
    "GlobalLpPool": global_pool,
    "GridSample": grid_sample,
    "MaxUnpool": _max_unpool,
    **dict.fromkeys(("Resize", "Upsample"), _resize),
}
