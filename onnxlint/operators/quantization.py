"""The operators that quantize, or that work on quantized elements one by one."""

from onnxlint import Fault, InferenceContext, Operator, RangeContext, RankFault
from onnxlint.clauses import (
    NON_NEGATIVE,
    SINGLE,
    Axes,
    Before,
    Bounds,
    Broadcast,
    Interval,
    OneOf,
    Operands,
    Scalars,
    Since,
    Tolerated,
    When,
    elementwise,
)
from onnxlint.operators.kit import rows, sums
from onnxlint.operators.kit.operands import Step
from onnxlint.operators.kit.results import broadcast, ceil_divide, like


def _granularity(op: InferenceContext) -> None:
    """The scale is for the whole tensor, for each slice along an axis, or for each block."""
    scale = op.shape(1)
    if op.shape(0) is None or not scale:
        return
    if op.attr("block_size"):
        _per_block(op)
    elif len(scale) > 1:
        raise Fault(
            f"has no block_size, so its scale is a scalar or a vector, not {op.describe(1)}",
            "flatten the scale and the zero point, or set block_size (from opset 21 on)",
        )
    elif _has_several_scales(op):
        _per_axis(op)


def _per_axis(op: InferenceContext) -> None:
    shape, scale = op.shape(0) or (), op.shape(1) or ()
    axis = op.axis(op.attr("axis", 1))
    if not op.require_equal(shape[axis], scale[0], 0, 1):
        fitting = [index for index, dim in enumerate(shape) if dim == scale[0]]
        raise Fault(
            f"has {scale[0]} scales in {op.describe(1)}, but axis {axis} of {op.describe(0)} "
            f"has size {shape[axis]}",
            f"they fit axis {fitting[0]}: set axis to that"
            if fitting
            else "give one scale for each index along the axis",
            disputed={shape[axis], scale[0]},
        )


def _per_block(op: InferenceContext) -> None:
    shape, scale, block = op.shape(0) or (), op.shape(1) or (), op.attr("block_size")
    axis = op.axis(op.attr("axis"))
    hint = "give the scale the input's shape, with the number of blocks on the quantized axis"
    if len(shape) != len(scale):
        message = f"has block_size = {block}, and so needs one rank for {op.describe(0, 1)}"
        raise RankFault(message, hint)
    for index, (size, given) in enumerate(zip(shape, scale, strict=True)):
        needed = ceil_divide(size, block) if index == axis else size
        if not op.require_equal(needed, given, 0, 1):
            raise Fault(
                f"needs {needed} scales along axis {index} of {op.describe(0)}, with "
                f"blocks of {block} on axis {axis}, but {op.describe(1)} has {given}",
                hint,
                disputed={needed, given},
            )


def _has_several_scales(op: InferenceContext) -> bool:
    return any((op.number(dim) or 0) > 1 for dim in op.shape(1) or ())


def _linear(scale: str, zero_point: str) -> list[Step]:
    return [
        Bounds(block_size=NON_NEGATIVE),
        Before(13, Tolerated(Operands(**{scale: SINGLE}))),
        Since(13, _granularity),
        *_paired(scale, zero_point),
    ]


def _runtime_linear(prefix: str) -> list[Step]:
    return [_granularity, *_paired(f"{prefix}_scale", f"{prefix}_zero_point")]


def _paired(scale: str, zero_point: str) -> list[Step]:
    return [
        When(lambda op: op.shape(1) in ((), (1,)), Operands(**{zero_point: SINGLE})),
        When(_has_several_scales, Operands(**{scale: "*shape", zero_point: "*shape"})),
    ]


def _has_no_offset(op: InferenceContext) -> None:
    """The specification allows none for int32, nor for the narrow floats."""
    if (tensor := op.stored(2)) and tensor.statistics.peak:
        message = (
            f"dequantizes {op.dtype(0)}, which takes no zero point but 0, with {op.describe(2)}"
        )
        raise Fault(message, "subtract it from the data, and leave the zero point out")


def _parameters(*operands: str) -> list[str]:
    return [f"{name}_{part}" for name in operands for part in ("scale", "zero_point")]


def _quantize(op: InferenceContext) -> None:
    op.output(0, op.dtype(2) if op.has(2) else "uint8", op.shape(0))


def _dynamic_scale(op: RangeContext) -> tuple[float, float]:
    """For an input of zeros, it is 1."""
    return (0, max(op.range(0).peak / 127, 1)) if op.position == 1 else (0, 255)


_DEQUANTIZES = {"dequantized": [0], "scale": [1]}
_PACKING: list[Step] = [
    Axes("axis"),
    OneOf("bits", "radix"),
    Bounds(bits=Interval(1, 8), radix=Interval(2, 256)),
]


quantize = Operator(
    "QuantizeLinear",
    *_linear("y_scale", "y_zero_point"),
    roles={"scale": [1]},
    axes=rows.unless_changed,
)
dequantize = Operator(
    "DequantizeLinear",
    *_linear("x_scale", "x_zero_point"),
    When(lambda op: op.dtype(0) == "int32", Tolerated(_has_no_offset)),
    When(lambda op: (op.dtype(0) or "").startswith("float"), _has_no_offset),
    roles=_DEQUANTIZES,
    values=sums.dequantized,
    axes=rows.unless_changed,
)
others = Operator(
    ["DequantizePacked", "DynamicQuantizeLinear"],
    values={"DynamicQuantizeLinear": _dynamic_scale},
    axes=rows.with_shared_scale(rows.unless_changed),
)
pack = Operator("Pack", *_PACKING)
unpack = Operator("Unpack", *_PACKING, Scalars("count"), Bounds(count=NON_NEGATIVE))

runtime_quantize = Operator(
    "com.microsoft::QuantizeLinear",
    *_runtime_linear("y"),
    result=_quantize,
    roles={"scale": [1]},
    axes=rows.unless_changed,
)
runtime_dequantize = Operator(
    "com.microsoft::DequantizeLinear",
    *_runtime_linear("x"),
    result=like(0),
    roles=_DEQUANTIZES,
    values=sums.dequantized,
    axes=rows.unless_changed,
)
unary = Operator(
    [
        "com.microsoft::QLinearLeakyRelu",
        "com.microsoft::QLinearSigmoid",
        "com.microsoft::QLinearSoftmax",
    ],
    Axes("axis"),
    Scalars("x_zero_point", *_parameters("X", "Y", "y")),
    result=like(0),
    roles={"scale": [1, 3]},
)
binary = Operator(
    ["com.microsoft::QLinearAdd", "com.microsoft::QLinearMul"],
    Broadcast(0, 3),
    Operands(**dict.fromkeys(_parameters("A", "B", "C"), "")),  # Not even a vector of one loads.
    result=broadcast(0, 3),
    roles={"scale": [1, 4, 6]},
    axes=elementwise,
)
where = Operator(
    "com.microsoft::QLinearWhere",
    Broadcast(0, 1, 4),
    Tolerated(Scalars(*_parameters("x", "y", "z"))),
    result=broadcast(0, 1, 4),
    roles={"scale": [2, 5, 7]},
)
