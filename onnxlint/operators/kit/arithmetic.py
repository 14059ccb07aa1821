"""The `values` of arithmetic, with what a plain interval would forget."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from onnxlint import Node, Range, RangeContext, Value, dtypes
from onnxlint.clauses import Pointwise, least_positive


class Cover(NamedTuple):
    """Everywhere it is at least `factor * abs(base) ** power`; or at most, if `power < 0`."""

    base: Value | None
    factor: float = 1
    power: float = 1


class Top(NamedTuple):
    """It is the greatest element of `base` along these axes."""

    base: Value | None
    axes: frozenset[int]


class Peak(NamedTuple):
    """Each slice along these axes holds the range's `high`."""

    axes: frozenset[int]


SHARES = "shares"  # Along the last axis, it adds up to 1 at most.


def cover_of(op: RangeContext, position: int) -> Cover | None:
    found = op.range(position)
    if isinstance(found.relation, Cover) and found.relation.power > 0:
        return found.relation
    return Cover(op.node.input(position)) if found.low >= 0 and not op.stored(position) else None


def _any_cover(op: RangeContext) -> Cover | None:
    covers = filter(None, (cover_of(op, at) for at in range(len(op.node.inputs)) if op.has(at)))
    return min(covers, key=lambda cover: cover.base in op.node.inputs, default=None)


def _within(found: Range, peak: float) -> Range:
    return found._replace(low=max(found.low, -peak), high=min(found.high, peak))


def _sum(op: RangeContext, found: Range) -> Range:
    is_rising = all(op.range(at).low >= 0 for at in range(len(op.node.inputs)))
    return found._replace(relation=_any_cover(op)) if is_rising else found


def _difference(op: RangeContext, found: Range) -> Range:
    top = op.range(1).relation
    if isinstance(top, Top) and top.base is op.node.input(0):
        return found._replace(high=0, relation=Peak(top.axes))
    return found


def _product(op: RangeContext, found: Range) -> Range:
    a, b = op.node.inputs
    for value, relation in ((a, op.range(1).relation), (b, op.range(0).relation)):
        if isinstance(relation, Cover) and (relation.base, relation.power) == (value, -1):
            return _within(found, relation.factor)
    return found._replace(relation=Cover(a, 1, 2)) if a is b else found


def _raised(op: RangeContext, position: int, exponent: float, found: Range) -> Range:
    if (cover := cover_of(op, position)) and cover.factor and abs(exponent) <= 1:
        return found._replace(
            relation=Cover(cover.base, cover.factor**exponent, cover.power * exponent)
        )
    return found


def _quotient(op: RangeContext, found: Range) -> Range:
    found, cover = _at_either_zero(op, 1, found), cover_of(op, 1)
    if cover and cover.factor and (cover.base, cover.power) == (op.node.input(0), 1):
        return _within(found, 1 / cover.factor)
    return _raised(op, 1, -1, found) if op.range(0)[:2] == (1, 1) else found


def _at_either_zero(op: RangeContext, position: int, found: Range) -> Range:
    """A divisor of 0 may have either sign."""
    divisor = op.range(position)
    if divisor.low <= 0 <= divisor.high and found.infinities:
        return found._replace(infinities=frozenset([-math.inf, math.inf]))
    return found


def _power(op: RangeContext, found: Range) -> Range:
    base, exponent = op.range(0), op.range(1)
    if op.node.input(0) is op.node.input(1) and base.low < 1 / math.e < base.high:
        found |= Range.of(math.exp(-1 / math.e))  # Where a number to its own power is least.
    if exponent.low < exponent.high:
        if base.low >= 0:
            return found
        # A negative base has powers of either sign, at the whole numbers between the ends.
        with np.errstate(all="ignore"):
            magnitudes = np.array([[max(-base.high, 0)], [base.peak]], float)
            peak = float((magnitudes ** np.array(exponent[:2], float)).max())
        return found | Range(-peak, peak, nan=not exponent.is_whole)
    if exponent.low == 2:
        return found._replace(relation=Cover(op.node.input(0), 1, 2))
    return _raised(op, 0, exponent.low, found)


def _remainder(op: RangeContext) -> tuple[float, float] | Range:
    a, b = op.range(0), op.range(1)
    most, sign = b.peak - (a.is_whole and b.is_whole), a if op.attr("fmod") else b
    if a.low >= 0 and b.low >= 0:
        most = min(most, a.high)
    ends = -most * (sign.low < 0), most * (sign.high > 0)
    return Range(*ends, nan=True) if b.low <= 0 <= b.high and op.dtype in dtypes.FLOATS else ends


def _dtype(node: Node) -> str:
    result = node.output(0)
    return (result and result.type and result.type.dtype) or ""


def _is_integer(node: Node) -> bool:
    return _dtype(node) in dtypes.INTEGERS


def _cast(node: Node, x: Any, *_: Any) -> Any:
    dtype = _dtype(node)
    if dtype.startswith("float8") and node.attr("saturate", 1):
        every = np.arange(256, dtype=np.uint8).view(dtypes.numpy_dtype(dtype)).astype(float)
        finite = every[np.isfinite(every)]
        return np.clip(x, finite.min(), finite.max())
    return x != 0 if dtype == "bool" else np.trunc(x) if _is_integer(node) else x


def unchanged(op: RangeContext, found: Range | None = None) -> Range:
    """Each element stays in its place."""
    given = op.range(0)
    relation = given.relation if op.dtype in dtypes.FLOATS else None
    return (found or given)._replace(is_whole=given.is_whole, relation=relation)


def regrouped(op: RangeContext) -> Range:
    """Its elements keep their order, so rows of the same length are the same rows."""
    given = op.range(0)
    types = [value and value.type for value in (op.node.input(0), op.node.output(0))]
    before, after = (type_.shape[-1] if type_ and type_.shape else None for type_ in types)
    is_kept = given.relation == SHARES and before is not None and before == after
    return given._replace(relation=SHARES if is_kept else None)


def _clip(node: Node, x: Any, least: Any = None, most: Any = None) -> Any:
    least = node.attr("min", -math.inf) if least is None else least
    return np.minimum(np.maximum(x, least), node.attr("max", math.inf) if most is None else most)


def _clipped(op: RangeContext, found: Range) -> Range:
    is_floor = not op.has(2) and op.attr("max", None) is None
    return found._replace(relation=cover_of(op, 0)) if is_floor else found


def _equal(op: RangeContext, found: Range) -> Range:
    a, b = op.range(0), op.range(1)
    meet = (a.low <= b.high and b.low <= a.high) or not (a.is_finite and b.is_finite)
    return found._replace(high=1) if meet else found


def _implied(op: RangeContext, condition: Value | None, holds: bool) -> dict[Value, Range]:
    """What follows for other values at the places where a condition holds, or does not."""
    node = condition.producer if condition else None
    if node is None or node.domain or node.fault or None in node.inputs or not node.inputs:
        return {}
    a, *others = filter(None, node.inputs)
    given, kind = op.of(a), node.op_type
    if kind == "Not":
        return _implied(op, a, not holds)
    if kind == ("And" if holds else "Or"):
        return _implied(op, a, holds) | _implied(op, others[0], holds)
    if kind in ("IsNaN", "IsInf") and not holds and not node.attributes:
        is_nan = kind == "IsNaN"
        return {a: given._replace(nan=False) if is_nan else given._replace(infinities=frozenset())}
    if kind == "Equal" and not holds and (other := op.of(others[0])).low == other.high:
        sides = {given.low: "Greater", given.high: "Less"}
        kind, holds = sides.get(other.low, "") if given.is_finite else "", True
    if not kind.startswith(("Less", "Greater")):
        return {}
    lesser, greater = (a, others[0]) if kind.startswith("Less") == holds else (others[0], a)
    is_strict, x, y = kind.endswith("Equal") != holds, op.of(lesser), op.of(greater)
    if not (x.is_finite and y.is_finite):
        return {}
    return {
        lesser: x._replace(high=max(min(x.high, -_past(-y.high, lesser, x, is_strict)), x.low)),
        greater: y._replace(low=min(max(y.low, _past(x.low, greater, y, is_strict)), y.high)),
    }


def _past(number: float, value: Value, found: Range, is_strict: bool) -> float:
    """The least element of a value that can be above a number."""
    if is_strict and found.is_whole:
        return math.floor(number) + 1
    dtype = value.type.dtype if value.type else None
    return least_positive(dtype) if is_strict and number == 0 else number


def _chosen(op: RangeContext, found: Range) -> Range:
    condition = op.range(0)
    sides = [
        op.where(_implied(op, op.node.input(0), holds), position)
        for position, holds in ((1, True), (2, False))
        if condition.low <= holds <= condition.high
    ]
    chosen = reduce(Range.__or__, sides)
    is_shares = {side.relation if side[:2] != (0, 0) else SHARES for side in sides} == {SHARES}
    return chosen._replace(nan=chosen.nan or condition.nan, relation=SHARES if is_shares else None)


def whole(function: Callable[..., Any]) -> Pointwise:
    return Pointwise(function, refine=lambda op, found: found._replace(is_whole=True))


def test(function: Callable[..., Any]) -> Pointwise:
    """It asks about NaN or infinity, so that neither spoils its result."""
    return Pointwise(function, by_node=True, refine=lambda op, found: Range(0, 1))


ADD = Pointwise(np.add, refine=_sum)
SUM = Pointwise(lambda *given: sum(given), refine=_sum)
SUBTRACT = Pointwise(np.subtract, refine=_difference)
MULTIPLY = Pointwise(np.multiply, refine=_product)
DIVIDE = Pointwise(
    lambda node, a, b: np.trunc(a / (b + (b == 0))) if _is_integer(node) else a / b,
    by_node=True,
    refine=_quotient,
)
RECIPROCAL = Pointwise(
    np.reciprocal, refine=lambda op, found: _raised(op, 0, -1, _at_either_zero(op, 0, found))
)
POWER = Pointwise(np.power, -1, 1, refine=_power)
ROOT = Pointwise(np.sqrt, refine=lambda op, found: _raised(op, 0, 0.5, found))
ABSOLUTE = Pointwise(np.abs, refine=lambda op, r: r._replace(relation=Cover(op.node.input(0))))
MINIMUM = Pointwise(lambda *given: reduce(np.minimum, given))
MAXIMUM = Pointwise(
    lambda *given: reduce(np.maximum, given),
    refine=lambda op, found: found._replace(relation=_any_cover(op)),
)
REMAINDER = _remainder
CAST = Pointwise(_cast, by_node=True, refine=unchanged)
CLIP = Pointwise(_clip, by_node=True, refine=_clipped)
EQUAL = Pointwise(np.equal, refine=_equal)
WHERE = Pointwise(np.where, refine=_chosen)
