"""The `values` of `ai.onnx.ml`, whose weights are attributes."""

import math
from collections.abc import Callable

import numpy as np

from onnxlint import Range, RangeContext, Tensor, dtypes
from onnxlint.clauses import UNBOUNDED, Values
from onnxlint.operators.kit.folding import Array
from onnxlint.operators.kit.sums import Ends, minus, plus, times

# One is defined only from 0 to 1, and the other divides by 0 where all scores are 0.
_PARTIAL = ("PROBIT", 4, "SOFTMAX_ZERO", 3)
_UNCHANGED = ("NONE", 0)
_MODEST = 1e15  # Squares of numbers below this add up in float32.


def _numbers(op: RangeContext, name: str) -> Array:
    """A list, or the tensor that later opsets take in its place."""
    held = op.attr(f"{name}_as_tensor", None) or (name == "leaf_weights" and op.attr(name))
    if isinstance(held, Tensor):
        return np.array([math.nan]) if held.fault else held.numpy().astype(float).reshape(-1)
    return op.node.array(name).astype(float)


def _with_zero(numbers: Array) -> Ends:
    return float(numbers.min(initial=0)), float(numbers.max(initial=0))


def scored(
    bound: Callable[[RangeContext], Ends], is_single: Callable[[RangeContext], bool]
) -> Values:
    """`bound` is that of the scores before `post_transform`.

    ONNX Runtime may leave a single score as it is, whatever the transform.
    """

    def values(op: RangeContext) -> Range | Ends | None:
        if op.dtype not in dtypes.FLOATS:
            return UNBOUNDED(op)
        transform, learned = op.attr("post_transform"), op.node.record.learned
        if transform in _PARTIAL or not all(np.isfinite(_numbers(op, n)).all() for n in learned):
            return None
        least, most = bound(op)
        if op.position and is_single(op):  # The other class gets it negated, or 1 less it.
            least, most = min(least, -most), max(most, 1 - least)
        if transform in _UNCHANGED:
            return least, most
        if is_single(op) or max(-least, most) > _MODEST:  # The sums may overflow first.
            return min(least, 0), max(most, 1)
        return 0, 1

    return values


def fewer_than_two(name: str) -> Callable[[RangeContext], bool]:
    """An attribute counts the scores, or has an entry for each."""

    def is_single(op: RangeContext) -> bool:
        held = op.attr(name, None) or 0
        return (held if isinstance(held, int) else len(held)) < 2

    return is_single


def is_one_vote(op: RangeContext) -> bool:
    """Of two classes. Boosted trees, which vote both ways for one class, get their logistic."""
    labels = op.attr("classlabels_strings", None) or op.attr("classlabels_int64s", ())
    is_boosted = _numbers(op, "class_weights").min(initial=0) < 0
    is_for_one = np.unique(op.node.array("class_ids")).size == 1
    is_squashed = is_boosted and is_for_one and op.attr("post_transform") == "LOGISTIC"
    return len(labels) < 2 or (len(labels) == 2 and not is_squashed)


def linear(op: RangeContext) -> Ends:
    features = op.count(0, [-1] if op.rank() else slice(None))
    sums = times(times(op.range(0)[:2], _with_zero(_numbers(op, "coefficients"))), features)
    return plus(sums, _with_zero(_numbers(op, "intercepts")))


def forest(leaves: str) -> Callable[[RangeContext], Ends]:
    """Each tree gives the weights of one leaf."""

    def bound(op: RangeContext) -> Ends:
        weights = _numbers(op, f"{leaves}_weights")
        ids = np.stack([op.node.array(f"{leaves}_{kind}ids") for kind in ("tree", "node")])
        distinct, leaf = np.unique(ids, axis=1, return_inverse=True)
        trees = np.unique(distinct[0], return_index=True)[1]
        most = [
            np.maximum.reduceat(np.bincount(leaf.reshape(-1), side.clip(0)), trees).sum()
            for side in (-weights, weights)
            if weights.size
        ]
        found = (-most[0], most[1]) if most else (0, 0)
        return plus(found, _with_zero(_numbers(op, "base_values")))

    return bound


def rooted_forest(op: RangeContext) -> Ends:
    weights = _numbers(op, "leaf_weights")
    if not np.isfinite(weights).all():
        return -math.inf, math.inf
    return times(_with_zero(weights), (0, op.node.array("tree_roots").size))


def kernel_sums(op: RangeContext) -> Ends:
    """Only the RBF kernel has a bound of its own, which is 1. So have probabilities."""
    is_radial = (
        op.attr("kernel_type") == "RBF" and _numbers(op, "kernel_params").min(initial=0) >= 0
    )
    has_vectors = op.attr("n_supports", 0) > 0 or sum(op.attr("vectors_per_class", ())) > 0
    if not (is_radial and has_vectors and op.range(0).peak < _MODEST):
        return -math.inf, math.inf
    peak = abs(_numbers(op, "coefficients")).sum() + abs(_numbers(op, "rho")).max(initial=0)
    return -max(peak, 1), max(peak, 1)


def normalized(op: RangeContext) -> Ends:
    """A row of zeros stays as it is. MAX divides by the greatest element, which may be tiny."""
    given = op.range(0)
    if given.peak > _MODEST or (op.attr("norm") == "MAX" and given.low < 0):
        return -math.inf, math.inf
    return -1 if given.low < 0 else 0, 1


def scaled(op: RangeContext) -> Ends | None:
    offset, scale = (Range.of(_numbers(op, name)) for name in ("offset", "scale"))
    is_finite = offset.is_finite and scale.is_finite
    return times(minus(op.range(0)[:2], offset[:2]), scale[:2]) if is_finite else None


def imputed(op: RangeContext) -> Range:
    given = op.range(0)._replace(relation=None)
    if math.isnan(op.attr("replaced_value_float")) and op.dtype in dtypes.FLOATS:
        given = given._replace(nan=False)
    return given | Range.of(
        op.attr("imputed_value_floats", None) or op.attr("imputed_value_int64s")
    )


def encoded(op: RangeContext) -> Range | None:
    kind = "float" if op.dtype in dtypes.FLOATS else "int64"
    listed = op.node.array(f"values_{kind}s")
    if not listed.size or op.attr("default_tensor", None):
        return None
    return Range.of([*listed, op.attr(f"default_{kind}")])
