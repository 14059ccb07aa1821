"""What the elements of a value may be, and what an operator's `values` works with."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onnxlint import dtypes
from onnxlint.index.graph import Node, Value
from onnxlint.index.tensor import Tensor
from onnxlint.inference.known import known_of
from onnxlint.limits import LARGEST
from onnxlint.symbolic.rewriting import Box, Rewriter
from onnxlint.symbolic.size import UNKNOWN, Size, high, low

Array = NDArray[Any]
# Only operators that never give less for a greater operand take more operands than this.
_MOST_COMBINED = 3


class Range(NamedTuple):
    """Every finite element lies from `low` to `high`."""

    low: float
    high: float
    nan: bool = False
    infinities: frozenset[float] = frozenset()
    is_whole: bool = False
    may_overflow: bool = False  # No bound shows that the sums on the way here stay in their type.
    relation: Hashable = None  # To other values, for the next operator's `values` to draw on.

    @classmethod
    def of(cls, numbers: Any, reaching: Iterable[float] = ()) -> "Range":
        """That of a number, or of a few. It also covers the finite numbers up to `reaching`."""
        given = np.asarray(numbers, float).reshape(-1).tolist()
        finite = [*filter(math.isfinite, given), *reaching] or [0.0]
        is_whole = all(number.is_integer() for number in finite)
        has_nan = any(map(math.isnan, given))
        return cls(min(finite), max(finite), has_nan, INFINITIES.intersection(given), is_whole)

    @property
    def is_finite(self) -> bool:
        return not (self.nan or self.infinities)

    @property
    def peak(self) -> float:
        return max(-self.low, self.high)

    def __or__(self, other: "Range") -> "Range":
        return Range(
            min(self.low, other.low),
            max(self.high, other.high),
            self.nan or other.nan,
            self.infinities | other.infinities,
            self.is_whole and other.is_whole,
        )


ZERO = Range(0, 0, is_whole=True)
INFINITIES = frozenset([-math.inf, math.inf])


def dtype_of(value: Value | None) -> str | None:
    """That of a tensor, or of the tensors in a sequence."""
    type_ = value and value.type
    while type_ and type_.element:
        type_ = type_.element
    return type_.dtype if type_ else None


@cache
def limits_of(dtype: str | None) -> Range:
    """All the finite numbers of a type."""
    if dtype == "bool":
        return Range(0, 1, is_whole=True)
    if dtype in dtypes.INTEGERS:
        count = 2 ** (dtypes.bits(dtype) or 0)
        least = 0 if dtype.startswith("u") else -count // 2
        return Range(least, least + count - 1, is_whole=True)
    largest = float(_float_info(dtype).max)
    return Range(-largest, largest)


def least_positive(dtype: str | None) -> float:
    return 1 if limits_of(dtype).is_whole else float(_float_info(dtype).smallest_subnormal)


def _float_info(dtype: str | None) -> Any:
    if dtype in ("float", "float16") or dtype not in dtypes.FLOATS - {"double"}:
        return np.finfo(np.float32 if dtype == "float" else dtype if dtype == "float16" else float)
    import ml_dtypes

    return ml_dtypes.finfo(dtypes.numpy_dtype(str(dtype)))  # type: ignore[no-untyped-call]


def stored_range(tensor: Tensor) -> Range:
    if tensor.fault:
        return limits_of(tensor.dtype)
    least, most, nans, positive, negative = tensor.statistics
    infinities = frozenset([math.inf] * bool(positive) + [-math.inf] * bool(negative))
    is_whole = limits_of(tensor.dtype).is_whole or (
        least == most and float(least or 0).is_integer()
    )
    found = Range(least or 0, most or 0, bool(nans), infinities, is_whole)
    return found | ZERO if tensor.is_sparse else found


class Sizes:
    """How small and how large the sizes get, where their variables lie in a box."""

    def __init__(self, box: Box) -> None:
        self._rewrite = Rewriter(box)

    def __call__(self, size: object) -> tuple[float, float]:
        if isinstance(size, int | float):
            return size, size
        found = self._rewrite(size) if isinstance(size, Size) else UNKNOWN
        return low(found), high(found)

    def of_axis(self, size: object) -> tuple[int, int]:
        least, most = self(size)
        return int(min(max(least, 0), LARGEST)), int(min(max(most, 0), LARGEST))


class RangeContext:
    """What `values` gets. Inputs go by position, and `position` is that of the output asked for."""

    def __init__(self, result: Value, ranges: Callable[[Value], Range], sizes: Sizes) -> None:
        assert result.producer
        self.node: Node = result.producer
        self.attr = self.node.attr
        self.position = self.node.outputs.index(result)
        self.dtype = dtype_of(result)
        self.of = ranges  # For the operands of the nodes just before it, too.
        self._sizes = sizes

    def has(self, position: int) -> bool:
        return self.node.input(position) is not None

    def range(self, position: int, default: Range = ZERO) -> Range:
        """`default` is for an input that is left out."""
        value = self.node.input(position)
        return self.of(value) if value else default

    def stored(self, position: int) -> Tensor | None:
        value = self.node.input(position)
        return value.constant if value and value.constant and not value.constant.fault else None

    def rank(self, position: int = 0) -> int | None:
        type_ = known_of(self.node.input(position)).type
        return None if type_ is None or type_.shape is None else len(type_.shape)

    def count(self, position: int, axes: Iterable[int] | slice = slice(None)) -> tuple[int, int]:
        """The fewest and the most elements along these axes of an input."""
        type_ = known_of(self.node.input(position)).type
        if type_ is None or (shape := type_.shape) is None:
            return 0, LARGEST
        sizes = shape[axes] if isinstance(axes, slice) else [shape[axis] for axis in axes]
        ends = list(map(self._sizes.of_axis, sizes))
        return math.prod(end[0] for end in ends), min(math.prod(end[1] for end in ends), LARGEST)

    def where(self, assumed: Mapping[Value, Range], position: int) -> Range:
        """That of an input, at the places where the elements of other values are as `assumed`."""

        @cache
        def again(value: Value, depth: int = 12) -> Range:
            if value in assumed:
                return assumed[value]
            node, usual = value.producer, self.of(value)
            if not (depth and node and is_pointwise(node)):
                return usual
            operands = {v: again(v, depth - 1) for v in node.inputs if v}
            if all(found is self.of(operand) for operand, found in operands.items()):
                return usual
            found = computed(value, lambda v: operands.get(v) or self.of(v), self._sizes)
            return fitted(found or usual, dtype_of(value), is_strict=True)

        value = self.node.input(position)
        return again(value) if value else ZERO


Values = Callable[[RangeContext], Range | tuple[float, float] | None]


class Pointwise:
    """The `values` of an operator that works element by element, from a NumPy function.

    Args:
        function: Takes an array for each input; with `by_node`, the node before those.
        turns: The numbers besides 0 at which it turns, jumps or stops being defined.
        refine: `refine(op, found)` knows better than the ends and turns of each operand tell.
        is_steep: It overflows for operands of a modest size.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *turns: float,
        by_node: bool = False,
        refine: Callable[[RangeContext, Range], Range] | None = None,
        is_steep: bool = False,
    ) -> None:
        self._function = function
        self._turns = turns
        self._by_node = by_node
        self._refine = refine
        self.is_steep = is_steep

    def compute(self, node: Node, *operands: Array | None) -> Array:
        """In double precision."""
        wide = [None if array is None else np.asarray(array, float) for array in operands]
        with np.errstate(all="ignore"):
            return np.asarray(self._function(*[node] * self._by_node, *wide), float)

    def __call__(self, op: RangeContext) -> Range | None:
        distinct = [*dict.fromkeys(filter(None, op.node.inputs))]
        ranges = list(map(op.of, distinct))
        if len(distinct) > _MOST_COMBINED:
            points = [np.array([found.low, found.high]) for found in ranges]
        else:
            points = [*map(self._points, ranges, map(dtype_of, distinct))]
        grid = combinations(dict(zip(distinct, points, strict=True)))
        results = self.compute(op.node, *map(grid.get, op.node.inputs))
        # On the way to an infinity that finite operands give lie all the finite numbers.
        is_finite = reduce(np.logical_and, map(np.isfinite, grid.values()))
        overflows = np.isinf(results) & is_finite
        found = Range.of(
            results, reaching=np.broadcast_to(results, overflows.shape)[overflows].tolist()
        )
        is_whole = all(each.is_whole for each in ranges) and self._function in _KEEP_WHOLE
        found = found._replace(nan=found.nan or any(r.nan for r in ranges), is_whole=is_whole)
        if len(distinct) > _MOST_COMBINED and not all(each.is_finite for each in ranges):
            found = spoiled(found)
        return self._refine(op, found) if self._refine else found

    def _points(self, operand: Range, dtype: str | None) -> Array:
        tiny = 1 if operand.is_whole else least_positive(dtype)
        inside = (n for n in (0, tiny, -tiny, *self._turns) if operand.low < n < operand.high)
        return np.array([operand.low, operand.high, *inside, *operand.infinities], float)


_KEEP_WHOLE = (np.add, np.subtract, np.multiply, np.negative, np.abs)


def combinations(numbers: Mapping[Value, Sequence[float] | Array]) -> dict[Value | None, Array]:
    """Each operand's numbers on an axis of their own. Of many operands, only the ends together."""
    if len(numbers) > _MOST_COMBINED:
        arrays = [np.array([min(given), max(given)]) for given in numbers.values()]
    else:
        arrays = [*np.ix_(*map(np.array, numbers.values()))]
    return dict(zip(numbers, arrays, strict=True))


def spoiled(found: Range) -> Range:
    return found._replace(nan=True, infinities=INFINITIES)


def hull(ranges: Iterable[Range]) -> Range:
    """Of elements that may have moved, so that no relation holds of them."""
    return reduce(Range.__or__, ranges)._replace(relation=None)


def values_of(node: Node) -> Values | None:
    values = None if node.fault or node.record is None else node.record.values
    return values.get(node.op_type) if isinstance(values, Mapping) else values


def is_pointwise(node: Node) -> bool:
    """Whether its record computes it element by element."""
    return isinstance(values_of(node), Pointwise)


def elements_read(node: Node) -> list[Value]:
    """Its operands, without those of which only the shape or the type counts."""
    measured = node.positions("shape")
    return [value for at, value in enumerate(node.inputs) if value and at not in measured]


def computed(value: Value, ranges: Callable[[Value], Range], sizes: Sizes) -> Range | None:
    """What the record of its node says, before that is fitted to its type."""
    assert value.producer
    op, values = RangeContext(value, ranges, sizes), values_of(value.producer)
    if (found := values(op) if values else None) is None or isinstance(found, Range):
        return found
    is_finite = all(ranges(operand).is_finite for operand in op.node.inputs if operand)
    return Range(*found) if is_finite else spoiled(Range(*found))


def fitted(found: Range, dtype: str | None, is_strict: bool) -> Range:
    """As a type holds it. If `is_strict`, what passes a float's limit may be infinite."""
    limits = limits_of(dtype)
    if math.isnan(found.low) or math.isnan(found.high):
        found = found._replace(low=-math.inf, high=math.inf)
    if limits.is_whole:  # `nan` then says that a number which is not finite may have decided it.
        fits = limits.low <= found.low and found.high <= limits.high and found.is_finite
        least, most = map(math.trunc, found[:2]) if fits else limits[:2]
        relation = found.relation if fits else None
        return Range(
            least, most, not found.is_finite, frozenset(), True, found.may_overflow, relation
        )
    with np.errstate(over="ignore"):
        rounded = np.array(found[:2]).astype(dtypes.numpy_dtype(dtype or "double")).astype(float)
    ends = np.where(np.isnan(rounded), np.copysign(math.inf, found[:2]), rounded).tolist()
    beyond = INFINITIES.intersection(ends)
    first, last = (min(max(end, limits.low), limits.high) for end in ends)
    if is_strict:
        return found._replace(low=first, high=last, infinities=found.infinities | beyond)
    may_overflow = found.may_overflow or bool(beyond - found.infinities)
    return found._replace(low=first, high=last, may_overflow=may_overflow)


def nearby_range(value: Value, depth: int = 5) -> Range:
    """What the few nodes before a value show of it. No weight of a layer is read."""
    node, dtype = value.producer, dtype_of(value)
    if value.constant:
        return stored_range(value.constant)
    if not (depth and node and node.record and not node.record.macs):
        return limits_of(dtype)
    found = computed(value, cache(lambda operand: nearby_range(operand, depth - 1)), Sizes({}))
    return fitted(found, dtype, is_strict=False) if found else limits_of(dtype)
