"""The operators that resample images, or pick regions of them."""

from collections.abc import Sequence

import numpy as np

from onnxlint import Fault, InferenceContext, Operator, RangeContext, Size
from onnxlint.clauses import (
    FLAG,
    NON_NEGATIVE,
    POSITIVE,
    UNBOUNDED,
    Axes,
    Before,
    Bindings,
    Bound,
    Bounds,
    Choices,
    Interval,
    Lengths,
    Operands,
    Requires,
    Scalars,
    Since,
    Tolerated,
    When,
    among,
    check_indices,
    leading,
    per_axis,
)
from onnxlint.operators.kit import rows, sums
from onnxlint.operators.kit.elements import as_ratio, scaled
from onnxlint.operators.kit.operands import (
    UNKNOWN,
    Dim,
    Shape,
    depends_on_data,
    numbers,
    scalar,
    whole,
)


def _has_values(op: InferenceContext, name: str) -> bool | None:
    """An empty tensor stands for a left-out input, which at opset 11 could not be left out."""
    if op.position(name) is None:
        return False
    length = op.list_length(name)
    return None if length is None else length > 0


def _scales_or_sizes(op: InferenceContext) -> None:
    scales, sizes = _has_values(op, "scales"), _has_values(op, "sizes")
    if scales is not None and scales == sizes:
        raise Fault(
            f"needs either scales or sizes, but has {'both' if scales else 'neither'}",
            "give one, and an empty name for the other",
        )
    empty = op.node.input(2) if scales is False and sizes is not False else None
    # Loaders see that it is empty only if it is stored, and a float16 converter puts a Cast on it.
    if op.version >= 13 and empty and empty.producer and empty.producer.op_type != "Constant":
        raise Fault(
            f"seems to have both scales and sizes: {op.describe(2)} comes from a "
            f"{empty.producer.op_type}, so loaders cannot see that it is empty",
            "give scales an empty name",
        )
    if scales and sizes is False and op.has(3):
        message = f"has scales, and also {op.label('sizes')}, which counts though it is empty"
        raise Fault(message, "leave sizes out")


def _resized_axes(op: InferenceContext) -> list[int]:
    return [op.axis(axis) for axis in op.attr("axes", None) or range(op.rank() or 0)]


def _empty_only_if_asked(op: InferenceContext) -> None:
    shape, sizes = op.shape(0), op.elements(3) if op.has(3) else ()
    for axis, size in zip(_resized_axes(op), sizes or (), strict=False) if shape else ():
        have = op.size(0, axis)
        if have == size:
            continue
        if not op.require_at_most(1, size, when=Size.at_most(1, have), because="to resize {0}"):
            message = f"has 0 in {op.label('sizes')}, but {op.describe(0)} is not empty"
            raise Fault(message, "give each axis its size: a 0 does not copy it")
        because = "for {0} not to be empty"
        if not op.require_at_most(1, have, when=Size.at_most(1, size), because=because):
            message = f"gets nothing to work on: axis {axis} of {op.describe(0)} is empty"
            raise Fault(message, "feed a larger input")


def _crops(op: InferenceContext | RangeContext) -> bool:
    return bool(op.attr("coordinate_transformation_mode") == "tf_crop_and_resize")


def _resize(op: InferenceContext) -> None:
    shape, named_axes = op.shape(0), op.attr("axes", None)
    scales = numbers(op, "scales", 2 if op.version >= 11 else 1)
    sizes = op.elements(3) if op.has(3) else ()
    if shape is None:
        if (given := sizes or scales) and not named_axes:
            op.output(0, None, [UNKNOWN] * len(given))
        return
    axes = _resized_axes(op)
    resized: dict[int, Dim] = dict.fromkeys(axes, UNKNOWN)
    if sizes and len(sizes) == len(axes):
        if (policy := op.attr("keep_aspect_ratio_policy", "stretch")) != "stretch":
            sizes = _in_proportion([shape[axis] for axis in axes], sizes, policy)
        resized = dict(zip(axes, sizes, strict=True))
    elif scales and len(scales) == len(axes):
        resized = {a: _scaled(op, shape[a], scale) for a, scale in zip(axes, scales, strict=True)}
    op.output(0, None, [resized.get(axis, dim) for axis, dim in enumerate(shape)])
    if not sizes and _crops(op):
        op.dispute(axes)  # The specification scales the region, runtimes the whole input.


def _in_proportion(have: Sequence[Dim], wanted: Sequence[Dim], policy: str) -> Shape:
    if not all(isinstance(size, int) and size > 0 for size in (*have, *wanted)):
        return (UNKNOWN,) * len(have)
    old, new = np.array(have, np.float32), np.array(wanted, np.float32)
    scale = (min if policy == "not_larger" else max)(new / old)
    return tuple(int(float(size) + 0.5) for size in old * scale)


def _scaled(op: InferenceContext, size: Dim, scale: object) -> Dim:
    if not isinstance(scale, float):
        return UNKNOWN
    if isinstance(size, int) and size * scale < 2**31:
        return int(np.float32(size) * np.float32(scale))  # ONNX itself multiplies in double.
    ratio = as_ratio(scaled(op, size, scale, only_floor=True))
    return ratio.above // ratio.below


def _grid_has_points(op: InferenceContext) -> None:
    if any(isinstance(size, int) and size < 1 for size in (op.constant(1) or ())[2:]):
        message = f"has a spatial size below 1 in {op.label('size')}"
        raise Fault(message, "give the output's size on every axis")


def _grid_sizes(op: InferenceContext) -> Bindings:
    axes = op.rank()
    return {"spatial_axes": Bound(axes - 2, 0), "*output": Bound(axes - 2, 0)} if axes else {}


def _grid_sample(op: InferenceContext) -> None:
    if (grid := op.shape(1)) and len(grid) > 2:
        op.output(0, None, [op.size(0, 0), op.size(0, 1, rank=len(grid)), *grid[1:-1]])


def _affine_sizes(op: InferenceContext) -> Bindings:
    length = op.list_length("size")
    if length is None:
        return {}
    batch = (op.elements(1) or [UNKNOWN])[0]
    return {"batch": Bound(batch, 1), "rows": Bound(length - 2, 1), "columns": Bound(length - 1, 1)}


def _suppress(op: InferenceContext) -> None:
    batch, classes, boxes = (op.size(1, axis, rank=3) for axis in range(3))
    per_class = Size.minimum(boxes, Size.maximum(whole(op, 2), 0)) if op.has(2) else 0
    # Scores are seldom negative, so without a positive threshold the best box stays.
    floor = scalar(op, 4) if op.has(4) else 0
    keeps_one = isinstance(floor, int | float) and floor <= 0 and not depends_on_data(boxes)
    op.output(0, None, [op.count(batch * classes * per_class, least=int(keeps_one)), 3])


def _transformations(others: str) -> Choices:
    always = "half_pixel pytorch_half_pixel align_corners asymmetric tf_crop_and_resize"
    return Choices(coordinate_transformation_mode=f"{always} {others}")


def _resampled(op: RangeContext) -> tuple[float, float]:
    """The weights of a cubic's neighbours add up to less than 2 in magnitude, along each axis."""
    least, most, *_ = op.range(0)
    if "cubic" in op.attr("mode"):
        reach = op.range(0).peak * 2 ** (op.rank() or 8)
        least, most = -reach, reach
    if op.node.op_type != "GridSample" and not _crops(op):
        return least, most
    filler = op.attr("extrapolation_value", 0)
    return min(least, filler), max(most, filler)


_NEAREST = Choices(nearest_mode="round_prefer_floor round_prefer_ceil floor ceil")

_POOLING = Choices(mode="avg max")


resize = Operator(
    "Resize",
    Choices(mode="nearest linear cubic"),
    Choices(keep_aspect_ratio_policy="stretch not_larger not_smaller"),
    _transformations("half_pixel_symmetric tf_half_pixel_for_nn"),
    When(lambda op: op.attr("mode") == "nearest", _NEAREST),
    Axes("axes", distinct=True),
    _scales_or_sizes,
    When(lambda op: _has_values(op, "scales"), Lengths(scales=per_axis())),
    When(lambda op: _has_values(op, "sizes"), Lengths(sizes=per_axis())),
    Bounds(scales=POSITIVE, sizes=NON_NEGATIVE),
    _empty_only_if_asked,
    When(
        _crops,
        Tolerated(Requires("roi", reason="for tf_crop_and_resize"), Lengths(roi=per_axis(2))),
        # Runtimes also take a region for every axis, where only some are resized.
        When(
            lambda op: op.list_length("roi") not in (0, 2 * (op.rank() or 0)),
            When(InferenceContext.rank, Lengths(roi=per_axis(2))),
        ),
    ),
    Tolerated(
        _NEAREST,
        Before(19, _transformations("tf_half_pixel_for_nn")),
        Since(13, _transformations("half_pixel_symmetric")),
        Bounds(exclude_outside=FLAG, antialias=FLAG),
        Operands(scales="axes", sizes="count"),
    ),
    result=_resize,
    values=_resampled,
    axes=rows.unless_changed,
)
upsample = Operator(
    "Upsample",
    Since(7, Choices(mode="nearest linear cubic"), Lengths(scales=per_axis())),
    Bounds(scales=Interval(1)),
    result=_resize,
    values=_resampled,
    axes=rows.unless_changed,
)
affine_grid = Operator(
    "AffineGrid",
    Operands(size="4 | 5"),
    Operands(_affine_sizes, theta="batch rows columns"),
    _grid_has_points,
    Tolerated(Bounds(size=NON_NEGATIVE, align_corners=FLAG)),
    values=UNBOUNDED,
    axes=leading(),
)
grid_sample = Operator(
    "GridSample",
    Before(20, Choices(mode="bilinear nearest bicubic"), Operands(X="_ _ height width")),
    Since(20, Choices(mode="linear nearest cubic")),
    Choices(padding_mode="zeros border reflection"),
    Operands(X="batch channels size ..."),
    Operands(_grid_sizes, X="batch ...", grid="batch *output spatial_axes"),
    Tolerated(Bounds(align_corners=FLAG)),
    result=_grid_sample,
    values=_resampled,
    axes=leading(0, 1),
)
runtime_grid_sample = Operator(
    "com.microsoft::GridSample",
    result=_grid_sample,
    partial=True,
    values=_resampled,
    axes=leading(0, 1),
)
image_decoder = Operator(
    "ImageDecoder", Choices(pixel_format="RGB BGR Grayscale"), Operands(encoded_stream="bytes")
)
max_roi_pool = Operator(
    "MaxRoiPool",
    Bounds(pooled_shape=POSITIVE, spatial_scale=POSITIVE),
    Lengths(pooled_shape=lambda _: (2, "a height and a width")),
    Operands(X="batch channels height width", rois="regions 5"),
    values=among(0, zero=True),
)
roi_align = Operator(
    "RoiAlign",
    When(lambda op: op.attr("mode").lower() not in ("avg", "max"), _POOLING),
    Tolerated(_POOLING),
    Bounds(output_height=NON_NEGATIVE, output_width=NON_NEGATIVE, sampling_ratio=NON_NEGATIVE),
    Operands(X="batch channels height width", rois="regions 4", batch_indices="regions"),
    lambda op: check_indices(op, "batch_indices", 0, from_end=False),
    Tolerated(Choices(coordinate_transformation_mode="half_pixel output_half_pixel")),
    values=among(0, zero=True),
)
suppression = Operator(
    "NonMaxSuppression",
    Bounds(center_point_box=FLAG, iou_threshold=Interval(0, 1)),
    Operands(boxes="batch boxes 4", scores="batch classes boxes"),
    Tolerated(Scalars("max_output_boxes_per_class", "iou_threshold", "score_threshold")),
    result=_suppress,
    roles={"compared": range(5), "searched": [1]},
    values=sums.coordinates(1),
)
