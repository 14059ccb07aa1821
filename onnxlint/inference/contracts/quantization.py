"""Contracts of the operators that quantize, or that compute on quantized tensors."""

from onnxlint.inference import symbols
from onnxlint.inference.contracts.clauses import (
    NON_NEGATIVE,
    Axes,
    Before,
    Bounds,
    Clause,
    Contracts,
    OneOf,
    Operands,
    Scalars,
    Since,
    Span,
    Tolerated,
    When,
)
from onnxlint.inference.contracts.clauses.named import position_of, rank
from onnxlint.inference.contracts.convolutions import convolution
from onnxlint.inference.contracts.matrices import matrix_product
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site, show

_SINGLE = "| 1"  # One value for a whole tensor, which runtimes also take in a vector.


def _granularity(site: Site) -> None:
    """The scale is for the whole tensor, for each slice along an axis, or for each block."""
    scale = site.shape(1)
    if site.shape(0) is None or not scale:
        return
    if site.attr("block_size"):
        _per_block(site)
    elif len(scale) > 1:
        raise Fault(
            Kind.OPERAND,
            f"has no block_size, so its scale is a scalar or a vector, not {site.describe(1)}",
            "flatten the scale and the zero point, or set block_size (from opset 21 on)",
        )
    elif _has_several_scales(site):
        _per_axis(site)


def _per_axis(site: Site) -> None:
    shape, scale = site.shape(0) or (), site.shape(1) or ()
    axis = site.axis(site.attr("axis"))
    if not site.can_equal(shape[axis], scale[0], 0, 1):
        fitting = [index for index, dim in enumerate(shape) if dim == scale[0]]
        raise Fault(
            Kind.OPERAND,
            f"has {scale[0]} scales in {site.describe(1)}, but axis {axis} of {site.describe(0)} "
            f"has size {show(shape[axis])}",
            f"they fit axis {fitting[0]}: set axis to that"
            if fitting
            else "give one scale for each index along the axis",
            disputed={shape[axis], scale[0]},
        )


def _per_block(site: Site) -> None:
    shape, scale, block = site.shape(0) or (), site.shape(1) or (), site.attr("block_size")
    axis = site.axis(site.attr("axis"))
    hint = "give the scale the input's shape, with the number of blocks on the quantized axis"
    if len(shape) != len(scale):
        message = f"has block_size = {block}, and so needs one rank for {site.describe(0, 1)}"
        raise Fault(Kind.OPERAND, message, hint)
    for index, (size, given) in enumerate(zip(shape, scale, strict=True)):
        needed = symbols.ceil_divide(size, block) if index == axis else size
        if not site.can_equal(needed, given, 0, 1):
            raise Fault(
                Kind.OPERAND,
                f"needs {show(needed)} scales along axis {index} of {site.describe(0)}, with "
                f"blocks of {block} on axis {axis}, but {site.describe(1)} has {show(given)}",
                hint,
                disputed={needed, given},
            )


def _has_several_scales(site: Site) -> bool:
    return any(isinstance(dim, int) and dim > 1 for dim in site.shape(1) or ())


def _linear(scale: str, zero_point: str) -> list[Clause]:
    return [
        Bounds(block_size=NON_NEGATIVE),
        Before(13, Tolerated(Operands(**{scale: _SINGLE}))),
        Since(13, _granularity),
        When(lambda site: site.shape(1) in ((), (1,)), Operands(**{zero_point: _SINGLE})),
        When(_has_several_scales, Operands(**{scale: "*shape", zero_point: "*shape"})),
    ]


def _per_line(matrix: str, names: str, flat: str, batched: str) -> list[Clause]:
    """The scales and zero points of a matrix, where they are not a single value."""

    def axes(site: Site) -> int:
        return rank(site, position_of(site, matrix) or 0) or 0

    def operands(shape: str, choices: str) -> Operands:
        return Operands(**{matrix: shape}, **dict.fromkeys(names.split(), f"{_SINGLE} | {choices}"))

    return [
        When(lambda site: axes(site) == 2, operands("rows columns", flat)),
        When(lambda site: axes(site) > 2, operands("*batch rows columns", batched)),
        When(lambda site: axes(site) == 1, operands("size", "1")),
    ]


_PER_ROW = "rows | rows 1", "*batch rows 1"
_PER_COLUMN = "columns | 1 columns", "*batch 1 columns"
_PER_FILTER = f"{_SINGLE} | filters"
_PACKING: list[Clause] = [
    Axes("axis"),
    OneOf("bits", "radix"),
    Bounds(bits=Span(1, 8), radix=Span(2, 256)),
]

CONTRACTS: Contracts = {
    "ConvInteger": [
        *convolution(1),
        Operands(w="filters ...", x_zero_point=_SINGLE, w_zero_point=_PER_FILTER),
    ],
    "DequantizeLinear": _linear("x_scale", "x_zero_point"),
    "MatMulInteger": [
        matrix_product(1),
        *_per_line("A", "a_zero_point", *_PER_ROW),
        *_per_line("B", "b_zero_point", *_PER_COLUMN),
    ],
    "Pack": _PACKING,
    "QLinearConv": [
        *convolution(3),
        Operands(x_scale=_SINGLE, x_zero_point=_SINGLE, y_scale=_SINGLE, y_zero_point=_SINGLE),
        Operands(w="filters ...", w_scale=_PER_FILTER, w_zero_point=_PER_FILTER, B="filters"),
    ],
    "QLinearMatMul": [
        matrix_product(3),
        *_per_line("a", "a_scale a_zero_point y_scale y_zero_point", *_PER_ROW),
        *_per_line("b", "b_scale b_zero_point", *_PER_COLUMN),
    ],
    "QuantizeLinear": _linear("y_scale", "y_zero_point"),
    "Unpack": [*_PACKING, Scalars("count"), Bounds(count=NON_NEGATIVE)],
}
