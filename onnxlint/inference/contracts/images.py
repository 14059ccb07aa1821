"""Contracts of the operators that resample images, or pick regions of them."""

from onnxlint.inference.contracts.clauses import (
    FLAG,
    NON_NEGATIVE,
    POSITIVE,
    Axes,
    Before,
    Bounds,
    Choices,
    Contracts,
    Lengths,
    Operands,
    Requires,
    Scalars,
    Since,
    Size,
    Sizes,
    Span,
    Tolerated,
    When,
)
from onnxlint.inference.contracts.clauses.named import label, length_of, position_of, rank
from onnxlint.inference.contracts.clauses.numbers import check_indices
from onnxlint.inference.contracts.layout import per_axis
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site


def _has_values(site: Site, name: str) -> bool | None:
    """An empty tensor stands for a left-out input, which at opset 11 could not be left out."""
    if position_of(site, name) is None:
        return False
    length = length_of(site, name)
    return None if length is None else length > 0


def _scales_or_sizes(site: Site) -> None:
    scales, sizes = _has_values(site, "scales"), _has_values(site, "sizes")
    if scales is not None and scales == sizes:
        raise Fault(
            Kind.OPERAND,
            f"needs either scales or sizes, but has {'both' if scales else 'neither'}",
            "give one, and an empty name for the other",
        )


def _sizes_not_zero(site: Site) -> None:
    shape = site.shape(0)
    if shape and 0 in (site.contents(3) or ()) and all(isinstance(d, int) and d for d in shape):
        message = f"has 0 in {label(site, 'sizes')}, but {site.describe(0)} is not empty"
        raise Fault(Kind.OPERAND, message, "give each axis its size: a 0 does not copy it")


def _crops(site: Site) -> bool:
    return bool(site.attr("coordinate_transformation_mode") == "tf_crop_and_resize")


def _grid_has_points(site: Site) -> None:
    if any(isinstance(size, int) and size < 1 for size in (site.contents(1) or ())[2:]):
        message = f"has a spatial size below 1 in {label(site, 'size')}"
        raise Fault(Kind.OPERAND, message, "give the output's size on every axis")


def _grid_sizes(site: Site) -> Sizes:
    axes = rank(site)
    return {"spatial_axes": Size(axes - 2, 0), "*output": Size(axes - 2, 0)} if axes else {}


def _affine_sizes(site: Site) -> Sizes:
    length = length_of(site, "size")
    if length is None:
        return {}
    batch = (site.elements(1) or [None])[0]
    return {"batch": Size(batch, 1), "rows": Size(length - 2, 1), "columns": Size(length - 1, 1)}


def _transformations(others: str) -> Choices:
    always = "half_pixel pytorch_half_pixel align_corners asymmetric tf_crop_and_resize"
    return Choices(coordinate_transformation_mode=f"{always} {others}")


_NEAREST = Choices(nearest_mode="round_prefer_floor round_prefer_ceil floor ceil")
_POOLING = Choices(mode="avg max")

CONTRACTS: Contracts = {
    "AffineGrid": [
        Operands(size="4 | 5"),
        Operands(_affine_sizes, theta="batch rows columns"),
        _grid_has_points,
        Tolerated(Bounds(size=NON_NEGATIVE, align_corners=FLAG)),
    ],
    "GridSample": [
        Before(20, Choices(mode="bilinear nearest bicubic"), Operands(X="_ _ height width")),
        Since(20, Choices(mode="linear nearest cubic")),
        Choices(padding_mode="zeros border reflection"),
        Operands(X="batch channels size ..."),
        Operands(_grid_sizes, X="batch ...", grid="batch *output spatial_axes"),
        Tolerated(Bounds(align_corners=FLAG)),
    ],
    "ImageDecoder": [Choices(pixel_format="RGB BGR Grayscale"), Operands(encoded_stream="bytes")],
    "MaxRoiPool": [
        Bounds(pooled_shape=POSITIVE, spatial_scale=POSITIVE),
        Lengths(pooled_shape=lambda _: (2, "a height and a width")),
        Operands(X="batch channels height width", rois="regions 5"),
    ],
    "NonMaxSuppression": [
        Bounds(center_point_box=FLAG, iou_threshold=Span(0, 1)),
        Operands(boxes="batch boxes 4", scores="batch classes boxes"),
        Tolerated(Scalars("max_output_boxes_per_class", "iou_threshold", "score_threshold")),
    ],
    "Resize": [
        Choices(mode="nearest linear cubic"),
        Choices(keep_aspect_ratio_policy="stretch not_larger not_smaller"),
        _transformations("half_pixel_symmetric tf_half_pixel_for_nn"),
        When(lambda site: site.attr("mode") == "nearest", _NEAREST),
        Axes("axes", distinct=True),
        _scales_or_sizes,
        When(lambda site: _has_values(site, "scales"), Lengths(scales=per_axis())),
        When(lambda site: _has_values(site, "sizes"), Lengths(sizes=per_axis())),
        Bounds(scales=POSITIVE, sizes=NON_NEGATIVE),
        _sizes_not_zero,
        When(
            _crops,
            Tolerated(Requires("roi", reason="for tf_crop_and_resize"), Lengths(roi=per_axis(2))),
            # Runtimes also take a region for every axis, where only some are resized.
            When(
                lambda site: length_of(site, "roi") not in (0, 2 * (rank(site) or 0)),
                When(rank, Lengths(roi=per_axis(2))),
            ),
        ),
        Tolerated(
            _NEAREST,
            Before(19, _transformations("tf_half_pixel_for_nn")),
            Since(13, _transformations("half_pixel_symmetric")),
            Bounds(exclude_outside=FLAG, antialias=FLAG),
            Operands(scales="axes", sizes="count"),
        ),
    ],
    "RoiAlign": [
        When(lambda site: site.attr("mode").lower() not in ("avg", "max"), _POOLING),
        Tolerated(_POOLING),
        Bounds(output_height=NON_NEGATIVE, output_width=NON_NEGATIVE, sampling_ratio=NON_NEGATIVE),
        Operands(X="batch channels height width", rois="regions 4", batch_indices="regions"),
        lambda site: check_indices(site, "batch_indices", 0, from_end=False),
        Tolerated(Choices(coordinate_transformation_mode="half_pixel output_half_pixel")),
    ],
    "Upsample": [
        Since(7, Choices(mode="nearest linear cubic"), Lengths(scales=per_axis())),
        Bounds(scales=Span(1)),
    ],
}
