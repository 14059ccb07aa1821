"""The operators that work element by element."""

import math
from functools import reduce
from operator import eq, le, lt, mod, ne
from typing import Any

import numpy as np

from onnxlint import (
    AttributeFault,
    Extremes,
    Fault,
    InferenceContext,
    Node,
    Operator,
    Range,
    RangeContext,
    Size,
)
from onnxlint.clauses import (
    FLAG,
    Before,
    Bounds,
    Broadcast,
    Choices,
    Interval,
    Operands,
    Pointwise,
    Scalars,
    Since,
    TakenAs,
    Tolerated,
    When,
    as_scalar,
    no_gaps,
    require_same,
)
from onnxlint.clauses import elementwise as broadcast_rows
from onnxlint.operators.kit import arithmetic, rows, sums
from onnxlint.operators.kit.elements import (
    Element,
    Operation,
    add,
    divide,
    is_not,
    maximum,
    minimum,
    multiply,
    negate,
    on_numbers,
    rounding,
    scaled,
    to_even,
    toward_zero,
)
from onnxlint.operators.kit.extremes import combined, is_fed
from onnxlint.operators.kit.folding import elementwise
from onnxlint.operators.kit.operands import UNKNOWN, Dim, Step, scalar, whole
from onnxlint.operators.kit.results import broadcast, like, surely


def _is_integer(op: InferenceContext) -> bool:
    return "int" in (op.dtype(0) or "")


def _no_zero_divisor(op: InferenceContext) -> None:
    if _is_integer(op) and not all(each.all() for each in op.chunks("B")):
        message = f"divides integers by the 0 in {op.label('B')}"
        raise Fault(message, "correct the divisor", disputed=[UNKNOWN])
    for divisor in op.constant(1) or () if _is_integer(op) else ():
        if isinstance(divisor, Size) and divisor.low == 0:
            divides = Size.at_most(1, op.element_count(0))
            op.require_at_most(1, divisor, when=divides, because="not to divide by 0")
    # Any declared element of an input may be its greatest.
    if _is_integer(op) and (ends := op.extremes(1)) and is_fed(ends):
        op.require(is_not(Size.equal(ends.high, 0)), because="not to divide by 0")


def _fmod_for_floats(op: InferenceContext) -> None:
    if op.dtype(0) and not _is_integer(op) and not op.attr("fmod"):
        raise AttributeFault(
            f"has fmod = 0, which before opset 28 is for integers only, on {op.describe(0)}",
            "set fmod to 1, with which the result has the sign of the dividend",
        )


def _same_shapes(op: InferenceContext) -> None:
    first = op.shape(0)
    for position in op.given[1:]:
        shape = op.shape(position)
        if first is None or shape is None:
            continue
        if not require_same(op, first, shape, 0, position):
            raise Fault(
                f"needs one shape for {op.describe(0, position)} at opset {op.node.opset}",
                "expand the smaller one: this version of the operator does not broadcast",
            )


_BROADCAST = [
    Since(7, Broadcast()),
    Before(7, When(lambda op: not op.attr("broadcast"), Tolerated(_same_shapes))),
]

_VARIADIC: list[Step] = [no_gaps, Since(8, Broadcast()), Before(8, _same_shapes)]


_RATIO = Bounds(ratio=Interval(0, 1 - 2**-53, "at least 0 and less than 1"))


def _broadcast(op: InferenceContext) -> None:
    # Before opset 7, only a second input is stretched, to the shape of the first.
    broadcast(*op.given if op.version >= 7 else [0])(op)


def _binary(name: str, function: Operation | None, *demands: Step, **more: Any) -> Operator:
    fold = elementwise(function) if function else None
    steps = demands or _BROADCAST
    return Operator(name, *steps, result=_broadcast, fold=fold, complete=True, **more)


def _variadic(name: str, function: Operation, **more: Any) -> Operator:
    """It never gives less for a greater operand."""
    ends = combined(lambda a, b: (function(a.low, b.low), function(a.high, b.high)))
    return _binary(name, lambda *given: reduce(function, given), *_VARIADIC, extremes=ends, **more)


def _unary(name: str, function: Operation, **more: Any) -> Operator:
    fold = elementwise(function)
    return Operator(name, result=like(0), fold=fold, complete=True, **more)


def _power(a: Element, b: Element) -> Element:
    result = math.pow(a, b)
    return result if isinstance(a, float) or abs(result) < 2**53 else UNKNOWN


def _remainder(a: Element, b: Element) -> Element:
    """With the sign of the dividend."""
    if isinstance(a, Size) and surely(0, a) and surely(0, b):
        return a % b
    return math.fmod(a, b) if isinstance(a, float) else a - toward_zero(a, b) * b


def _multiply(op: InferenceContext, position: int, shape: tuple[int, ...]) -> Any:
    def times(a: Element, b: Element) -> Element:
        size, factor = (a, b) if isinstance(a, Size) else (b, a)
        is_scaled = isinstance(size, Size) and isinstance(factor, float) and op.dtype(0) == "float"
        return scaled(op, size, factor) if is_scaled else multiply(a, b)

    return elementwise(times)(op, position, shape)


def _divide(op: InferenceContext, position: int, shape: tuple[int, ...]) -> Any:
    function = on_numbers(toward_zero, toward_zero) if _is_integer(op) else divide
    return elementwise(function)(op, position, shape)


def _modulo(op: InferenceContext, position: int, shape: tuple[int, ...]) -> Any:
    floored = on_numbers(mod, lambda a, b: a % b if surely(0, b) else UNKNOWN)
    truncated = on_numbers(_remainder, _remainder)
    return elementwise(truncated if op.attr("fmod") else floored)(op, position, shape)


def _where(condition: Element, a: Element, b: Element) -> Element:
    if isinstance(condition, bool) or a == b:
        return a if condition else b
    return on_numbers(Size.where, Size.where)(condition, a, b)


def _scaled_ends(a: Extremes, b: Extremes) -> tuple[Dim, Dim] | None:
    data, factor = (a, b) if b.low == b.high else (b, a)
    is_known = factor.low == factor.high and surely(0, factor.low)
    return (data.low * factor.low, data.high * factor.low) if is_known else None


def _never_padding(op: InferenceContext) -> Extremes | None:
    """Token ids are compared with that of padding, and a mask with 0."""
    a, b = op.extremes(0), op.extremes(1)
    is_number = b is not None and isinstance(b.low, int) and b.low == b.high
    return Extremes(0, 0, unpadded=True) if is_fed(a) and is_number else None


def _inverted(op: InferenceContext) -> Extremes | None:
    found = op.extremes(0)
    return found and Extremes(1 - found.high, 1 - found.low, unpadded=found.unpadded)


def _chosen(op: InferenceContext) -> Extremes | None:
    """Positions that were counted, where the padding gets another number."""
    condition = op.extremes(0)
    if condition is None or condition.low != condition.high or isinstance(condition.low, Size):
        return None
    found = op.extremes(1 if condition.low else 2)
    return found if found and (found.unpadded or not condition.unpadded) else None


def _clipped(op: InferenceContext) -> Extremes | None:
    found = op.extremes(0)
    for position, pick in ((1, Size.maximum), (2, Size.minimum)):
        if found and op.has(position):
            low, high = (pick(end, whole(op, position)) for end in (found.low, found.high))
            found = Extremes(low, high, unpadded=found.unpadded)
    return found


def _dropped(op: RangeContext) -> Range | tuple[float, float] | None:
    if op.position or not _may_train(op.node):
        return None if op.position else arithmetic.unchanged(op)
    kept = 1 - op.range(1, Range(0.5, 0.5)).high
    return sums.times(sums.ends(op, 0), (0, 1 / kept)) if kept > 0 else None


def _masked(op: RangeContext) -> tuple[float, float] | None:
    highs = [given.high for given in map(op.range, (0, 1)) if given.low >= 0]
    return (0, min(highs)) if highs else None


def _may_train(dropout: Node) -> bool:
    mode = dropout.input(2)
    known = mode and mode.constant
    return bool(known.numpy().any()) if known and not known.fault else mode is not None


_at_most = on_numbers(le, Size.at_most)
_less = on_numbers(lt, lambda a, b: Size.at_most(a + 1, b))

addition = _binary(
    "Add",
    add,
    extremes=combined(lambda a, b: (a.low + b.low, a.high + b.high)),
    values=arithmetic.ADD,
    axes=rows.added,
)
subtraction = _binary(
    "Sub",
    lambda a, b: add(a, negate(b)),
    extremes=combined(lambda a, b: (a.low - b.high, a.high - b.low)),
    values=arithmetic.SUBTRACT,
)
product = Operator(
    "Mul",
    *_BROADCAST,
    result=_broadcast,
    fold=_multiply,
    extremes=combined(_scaled_ends),
    complete=True,
    values=arithmetic.MULTIPLY,
    axes=rows.multiplied,
)
quotient = Operator(
    "Div",
    *_BROADCAST,
    _no_zero_divisor,
    result=_broadcast,
    fold=_divide,
    complete=True,
    roles={"pole": [1]},
    values=arithmetic.DIVIDE,
)
modulo = Operator(
    "Mod",
    Bounds(fmod=FLAG),
    Before(28, _fmod_for_floats),
    Broadcast(),
    _no_zero_divisor,
    result=_broadcast,
    fold=_modulo,
    values=arithmetic.REMAINDER,
    axes=broadcast_rows,
)
power = _binary("Pow", on_numbers(_power), roles={"raised": [0]}, values=arithmetic.POWER)
total = _variadic("Sum", add, values=arithmetic.SUM)
least = _variadic("Min", minimum, roles={"compared": range(2**31)}, values=arithmetic.MINIMUM)
greatest = _variadic("Max", maximum, roles={"compared": range(2**31)}, values=arithmetic.MAXIMUM)
mean = _binary("Mean", None, *_VARIADIC, values=Pointwise(lambda *given: sum(given) / len(given)))
equal = _binary(
    "Equal", on_numbers(eq, Size.equal), extremes=_never_padding, values=arithmetic.EQUAL
)
less = _binary("Less", _less, values=Pointwise(np.less))
greater = _binary("Greater", lambda a, b: _less(b, a), values=Pointwise(np.greater))
at_most = _binary("LessOrEqual", _at_most, values=Pointwise(np.less_equal))
at_least = _binary(
    "GreaterOrEqual", lambda a, b: _at_most(b, a), values=Pointwise(np.greater_equal)
)
both = _binary("And", lambda a, b: a & b, values=Pointwise(np.logical_and))
either = _binary("Or", lambda a, b: a | b, values=Pointwise(np.logical_or))
just_one = _binary(
    "Xor",
    on_numbers(ne, lambda a, b: a & is_not(b) | b & is_not(a)),
    values=Pointwise(np.logical_xor),
)
where = _binary(
    "Where", _where, extremes=_chosen, roles={"merged": [1, 2]}, values=arithmetic.WHERE
)
shift = _binary("BitShift", None, Choices(direction="LEFT RIGHT"), Broadcast(), axes=broadcast_rows)
unfolded = Operator(
    ["BitwiseAnd", "BitwiseOr", "BitwiseXor", "StringConcat"],
    *_BROADCAST,
    result=_broadcast,
    values={"BitwiseAnd": _masked},
    axes=broadcast_rows,
)

negation = _unary("Not", is_not, extremes=_inverted, values=Pointwise(np.logical_not))
negative = _unary("Neg", negate, values=Pointwise(np.negative))
absolute = _unary("Abs", on_numbers(abs, lambda a: Size.maximum(a, -a)), values=arithmetic.ABSOLUTE)
root = _unary("Sqrt", on_numbers(math.sqrt), roles={"raised": [0]}, values=arithmetic.ROOT)
reciprocal = _unary(
    "Reciprocal", lambda a: divide(1.0, a), roles={"pole": [0]}, values=arithmetic.RECIPROCAL
)
floor = _unary(
    "Floor", rounding(math.floor, lambda a, b: a // b), values=arithmetic.whole(np.floor)
)
ceiling = _unary(
    "Ceil", rounding(math.ceil, lambda a, b: -(-a // b)), values=arithmetic.whole(np.ceil)
)
rounded = _unary("Round", rounding(round, to_even), values=arithmetic.whole(np.round))
relu = _unary("Relu", lambda a: maximum(a, 0), values=Pointwise(lambda x: np.maximum(x, 0)))
clip = Operator(
    "Clip",
    Operands(min="| 1", max="| 1"),
    Tolerated(Operands(min="", max="")),
    result=like(0),
    extremes=_clipped,
    roles={"compared": range(3)},
    values=arithmetic.CLIP,
)
dropout = Operator(
    "Dropout",
    Scalars("ratio", "training_mode"),
    When(lambda op: scalar(op, 2) is True, _RATIO),
    Tolerated(_RATIO),  # Runtimes remove a Dropout that is not training.
    TakenAs(as_scalar, 1, 2),
    result=like(0),
    random=_may_train,
    roles={"picked": [0]},
    values=_dropped,
    axes=broadcast_rows,
)
