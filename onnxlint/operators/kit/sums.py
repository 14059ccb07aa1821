"""The `values` of operators that add up: layers, reductions, normalizations and attention."""

import math
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from onnxlint import Range, RangeContext, Tensor
from onnxlint.clauses import UNBOUNDED, Values
from onnxlint.operators.kit.arithmetic import SHARES, Cover, Peak, Top, cover_of
from onnxlint.operators.kit.folding import Array

Ends = tuple[float, float]
_ROUNDING = 1e-6  # Of a long sum in float32, as a share of the sum of its terms' magnitudes.
_SQUARES_FIT = 1e17


def times(a: Sequence[float], b: Sequence[float]) -> Ends:
    products = [x * y if x and y else 0 for x in a[:2] for y in b[:2]]
    return min(products), max(products)


def plus(*terms: Sequence[float]) -> Ends:
    return sum(term[0] for term in terms), sum(term[1] for term in terms)


def minus(a: Sequence[float], b: Sequence[float]) -> Ends:
    return a[0] - b[1], a[1] - b[0]


def ends(op: RangeContext, position: int, default: float = 0) -> Ends:
    return op.range(position, Range(default, default))[:2]


def _with_zero(given: Ends) -> Ends:
    return min(given[0], 0), max(given[1], 0)


def _weighted(op: RangeContext, data: Ends, at: int, axes: Sequence[int]) -> Ends:
    """Sums over these axes of the input `at`, each element times one of `data`."""
    tensor = op.stored(at)
    if not tensor or not tensor.size or tensor.is_sparse or op.range(at).nan:
        return times(times(data, ends(op, at)), op.count(at, axes))
    with np.errstate(all="ignore"):
        total, size = _sums(tensor, tuple(axis % len(tensor.shape) for axis in axes))
        middle, reach = total * (data[0] + data[1]) / 2, size * (data[1] - data[0]) / 2
        reach += size * max(-data[0], data[1]) * _ROUNDING
        least, most = float((middle - reach).min()), float((middle + reach).max())
    signs = times(data, ends(op, at))
    return max(least, 0) if signs[0] >= 0 else least, min(most, 0) if signs[1] <= 0 else most


def _sums(tensor: Tensor, axes: tuple[int, ...]) -> Array:
    """Those of the weights over these axes, and those of their magnitudes."""
    wide = (rows.astype(np.float32, copy=False) for rows in tensor.rows())
    parts = (np.stack([w.sum(axes, dtype=float) for w in (rows, abs(rows))]) for rows in wide)
    return reduce(np.add, parts) if 0 in axes else np.concatenate(list(parts), axis=1)


def product(op: RangeContext) -> Ends:
    """MatMul, Gemm and their kin, which may transpose, scale and add a third operand."""
    rank, is_turned = op.rank(1), any(op.attr(f"transBatch{side}", 0) for side in "AB")
    inner = -1 if op.attr("transB", 0) or rank == 1 else -2
    if op.range(0).relation == SHARES and not op.attr("transA", 0) and not is_turned:
        found = _with_zero(ends(op, 1))
    elif rank and not is_turned:
        found = _weighted(op, ends(op, 0), 1, [inner])
    else:
        found = times(times(ends(op, 0), ends(op, 1)), (0, op.count(1)[1]))
    alpha, beta = op.attr("alpha", 1), op.attr("beta", 1)
    return plus(times(found, (alpha, alpha)), times(ends(op, 2), (beta, beta)))


def convolution(kept: int) -> Values:
    """`kept` is the axis of the weights that the channels of the result come from."""

    def values(op: RangeContext) -> Ends:
        is_padded = kept or any(op.attr("pads", ())) or op.attr("auto_pad", "").startswith("SAME")
        data = _with_zero(ends(op, 0)) if is_padded else ends(op, 0)
        if not (rank := op.rank(1)):
            return -math.inf, math.inf
        summed = [axis for axis in range(rank) if axis != kept]
        return plus(_weighted(op, data, 1, summed), ends(op, 2))

    return values


def any_products(op: RangeContext) -> Ends:
    """Sums of products with one element of each operand, as in Einsum."""
    found: Ends = (1, 1)
    for position in range(len(op.node.inputs)):
        found = times(times(found, ends(op, position)), (0, op.count(position)[1]))
    return found


def integer_product(op: RangeContext) -> Ends:
    """Of two operands, each less its zero point. No result sums more than all of the weights."""
    a, b = (minus(ends(op, at), ends(op, at + 2)) for at in (0, 1))
    is_matrix = "MatMul" in op.node.op_type and (op.rank(1) or 0) > 1
    return times(times(a, b), (0, op.count(1, [-2] if is_matrix else slice(1, None))[1]))


def dequantized(op: RangeContext) -> Ends:
    return times(minus(ends(op, 0), ends(op, 2)), ends(op, 1))


def _reduced_axes(op: RangeContext) -> frozenset[int] | None:
    """Counted from the end."""
    rank, stored = op.rank(), op.stored(1)
    if rank is None or (op.has(1) and not stored):
        return None
    axes = stored.numpy().reshape(-1).tolist() if stored else op.attr("axes", None)
    every = () if op.attr("noop_with_empty_axes", 0) else range(rank)
    return frozenset(axis % rank - rank for axis in axes or every) if rank else frozenset()


def reduction(
    bound: Callable[[Range, Ends], Ends], cover: Callable[[RangeContext, int], Cover | None]
) -> Values:
    """`bound` gets the operand's range and the fewest and most elements that meet in a result."""

    def values(op: RangeContext) -> Range:
        data, axes = op.range(0), _reduced_axes(op)
        count = (0, op.count(0)[1]) if axes is None else op.count(0, axes)
        if data.relation != Peak(axes or frozenset()) or data.low < 0:
            data = data._replace(relation=None)
        with np.errstate(all="ignore"):
            least, most = map(float, bound(data, count))
        found = Range(least, most, is_whole=data.is_whole and bound is _sum)
        if not data.is_finite or (bound is _mean and not count[0]):
            found = found._replace(nan=True, infinities=frozenset([-math.inf, math.inf]))
        elif "Log" in op.node.op_type and not least > -math.inf:
            found = found._replace(nan=math.isnan(least), infinities=frozenset([-math.inf]))
        found = found._replace(may_overflow=_is_too_large(op, data.peak, count[1]))
        return found._replace(relation=cover(op, count[1]) if op.attr("keepdims") else None)

    return values


def _is_too_large(op: RangeContext, peak: float, count: int) -> bool:
    """Whether the sum under a root or a mean may overflow, though the result would fit."""
    term = {"ReduceL2": peak * peak, "ReduceMean": peak}.get(op.node.op_type, 0)
    return term * count > float(np.finfo(float if op.dtype == "double" else np.float32).max)


def _sum(data: Range, count: Ends) -> Ends:
    least, most = times(data[:2], count)
    return max(least, data.high) if data.relation and count[0] else least, most


def _mean(data: Range, count: Ends) -> Ends:
    return data[:2]


def _magnitudes(data: Range, count: Ends, power: int) -> Ends:
    least = np.float64(max(data.low, -data.high, 0))
    return least**power * count[0], np.float64(data.peak) ** power * count[1]


def _product(data: Range, count: Ends) -> Ends:
    most = max(np.float64(data.peak) ** n for n in count)
    return min(np.float64(data.low) ** n for n in count) if data.low >= 0 else -most, most


def _mean_cover(op: RangeContext, count: int) -> Cover | None:
    cover = cover_of(op, 0)
    return cover and cover._replace(factor=cover.factor / max(count, 1))


def _covers(power: int) -> Callable[[RangeContext, int], Cover | None]:
    return lambda op, _: Cover(op.node.input(0), 1, power) if power else None


def _extreme(op: RangeContext) -> Range:
    """Of no elements, it is the infinity that every number beats."""
    data, axes, is_top = op.range(0), _reduced_axes(op), op.node.op_type == "ReduceMax"
    if not (op.count(0) if axes is None else op.count(0, axes))[0]:
        data = data._replace(infinities=data.infinities | {-math.inf if is_top else math.inf})
    is_kept = is_top and axes and op.attr("keepdims")
    return data._replace(relation=Top(op.node.input(0), axes) if is_kept and axes else None)


REDUCTIONS: dict[str, Values] = {
    "ReduceSum": reduction(_sum, lambda op, _: cover_of(op, 0)),
    "ReduceMean": reduction(_mean, _mean_cover),
    "ReduceProd": reduction(_product, _covers(0)),
    "ReduceL1": reduction(lambda r, n: _magnitudes(r, n, 1), _covers(1)),
    "ReduceL2": reduction(lambda r, n: tuple(np.sqrt(_magnitudes(r, n, 2))), _covers(1)),
    "ReduceSumSquare": reduction(lambda r, n: _magnitudes(r, n, 2), _covers(2)),
    "ReduceLogSum": reduction(lambda r, n: tuple(np.log(_sum(r, n))), _covers(0)),
    "ReduceLogSumExp": reduction(lambda r, n: plus(r[:2], np.log(n).tolist()), _covers(0)),
    "ReduceMax": _extreme,
    "ReduceMin": _extreme,
}


def running_sum(op: RangeContext) -> Ends:
    axis = op.stored(1)
    most = op.count(0, axis.numpy().reshape(-1).tolist() if axis else slice(None))[1]
    return times(ends(op, 0), (0 if op.attr("exclusive") else 1, most))


def softmax(op: RangeContext) -> Range:
    """A row in which all is minus infinity gives NaN; any other such element gives 0."""
    scores, axis, rank = op.range(0), op.attr("axis"), op.rank()
    is_flat = bool(op.node.schema and op.node.schema.since_version < 13)
    count = op.count(0, slice(axis, None) if is_flat else [axis])[1]
    least = -math.inf if scores.infinities else scores.low - scores.high - math.log(max(count, 1))
    if op.node.op_type == "LogSoftmax":
        return Range(least, 0, not scores.is_finite, scores.infinities & {-math.inf})
    is_last = is_flat or axis in (-1, (rank or 0) - 1)
    share = math.exp(least) if least > -87 else 0  # Runtimes flush what is smaller.
    return Range(share, 1, not scores.is_finite, relation=SHARES if is_last else None)


def places(op: RangeContext) -> Ends:
    """Indices into the first input, along `axis` if it has one."""
    axis = op.attr("axis", None)
    return 0, max(op.count(0, slice(None) if axis is None else [axis])[1] - 1, 0)


def coordinates(position: int) -> Values:
    """Each is an index into one of the axes of this input."""

    def values(op: RangeContext) -> Range:
        sizes = [op.count(position, [axis])[1] for axis in range(op.rank(position) or 0)]
        return Range(0, max(1, *sizes or op.count(position)) - 1)

    return values


def normalized(
    axes: Callable[[RangeContext], slice], scale: int, bias: int | None = None
) -> Values:
    """Of n numbers with a mean square of 1, none is past the root of n."""

    def values(op: RangeContext) -> Range | Ends | None:
        if op.position:
            return UNBOUNDED(op)
        most = math.sqrt(op.count(0, axes(op))[1])
        found = plus(times((-most, most), ends(op, scale, 1)), ends(op, bias) if bias else (0, 0))
        given = [op.range(at) for at in range(len(op.node.inputs))]
        if op.attr("epsilon", 1) <= 0 or not all(operand.is_finite for operand in given):
            return Range(*found, nan=True)
        return Range(*found, may_overflow=max(operand.peak for operand in given) > _SQUARES_FIT)

    return values


def from_axis(op: RangeContext) -> slice:
    return slice(op.attr("axis", -1), None)


def batch_normalized(op: RangeContext) -> Range | Ends | None:
    if op.position or op.attr("training_mode", 0):
        return UNBOUNDED(op)
    variance = [end + op.attr("epsilon") for end in ends(op, 4)]
    if variance[0] <= 0:
        return None
    factor = times(ends(op, 1), [end**-0.5 for end in variance])
    return plus(times(minus(ends(op, 0), ends(op, 3)), factor), ends(op, 2))


def attended(*values: int, bias: int | None = None) -> Values:
    """A mean of the elements of these inputs."""

    def bound(op: RangeContext) -> Range | Ends | None:
        if op.position:
            return UNBOUNDED(op)
        given = [
            plus(ends(op, at), _with_zero(ends(op, bias)) if bias else (0, 0)) for at in values
        ]
        return _with_zero((min(given)[0], max(end for _, end in given)))

    return bound


def rotated(cos: int, sin: int) -> Values:
    def values(op: RangeContext) -> Ends:
        most = op.range(0).peak * max(op.range(cos).peak + op.range(sin).peak, 1)
        return -most, most

    return values


def recurrent(op: RangeContext) -> Range | Ends | None:
    """With the usual activations, a state stays from -1 to 1, or where it started."""
    usual = {"Sigmoid", "Tanh"}.issuperset(op.attr("activations", None) or ())
    most = max(op.range(5).peak, 1)
    if usual and op.position == 2:  # An LSTM's cell gains at most 1 with each step.
        most = op.range(6).peak + op.count(0, slice(2))[1]
    return (-most, most) if usual else UNBOUNDED(op)
