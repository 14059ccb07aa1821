"""How far one result is from another."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onnxlint_runtime.child.sessions import PLACES

_MASKED = -1e4  # Converters cut the "minus infinity" of an attention mask down to this.


def relative_error(found: Any, expected: Any, floor: float = 0) -> float:
    """0 for equal results, and infinite for another shape or where only one is finite.

    Of floats, it is the norm of the difference over the norm of `expected`, or the same of the
    largest elements if that is more. Differences up to `floor` do not count. Of any other type, it
    is the share of the elements that differ.
    """
    if isinstance(found, dict) and isinstance(expected, dict):
        if found.keys() != expected.keys():
            return math.inf
        found, expected = (np.array([each[key] for key in found]) for each in (found, expected))
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        pairs = zip(found, expected, strict=True)
        return max((relative_error(a, b, floor) for a, b in pairs), default=0)
    if not (isinstance(found, np.ndarray) and isinstance(expected, np.ndarray)):
        return 0 if found is None and expected is None else math.inf
    if found.shape != expected.shape:
        return math.inf
    if "f" not in (found.dtype.kind, expected.dtype.kind):
        return float(np.mean(found != expected)) if found.size else 0
    a, b = found.astype(np.float64).ravel(), expected.astype(np.float64).ravel()
    finite = np.isfinite(a) & np.isfinite(b)
    if not np.array_equal(a[~finite], b[~finite], equal_nan=True):
        return math.inf
    gaps, sizes = np.abs(a[finite] - b[finite]), np.abs(b[finite])
    if (widest := gaps.max(initial=0)) <= floor:
        return 0
    if not (peak := sizes.max()):
        return 1
    return float(max(widest / peak, np.linalg.norm(gaps / peak) / np.linalg.norm(sizes / peak)))


def sketch_error(
    found: NDArray[Any], expected: NDArray[Any], scale: float, zero: float, floor: float
) -> float | None:
    """Of two results of `sessions.sketch`; `None` if they are not of one size."""
    if found[0] != expected[0]:
        return None
    if np.isnan(found[1]) != np.isnan(expected[1]):
        return math.inf
    with np.errstate(all="ignore"):
        is_real = PLACES % int(found[0]) != int(found[0]) - 1  # Not the appended 0.
        a, b = (found[2:] - zero) * scale, expected[2:]
        kept = is_real & ~((a <= _MASKED * 0.99) & (b <= _MASKED * 0.99))
        a, b = a[kept].astype(np.float64), b[kept].astype(np.float64)
        if not (np.isfinite(a).all() and np.isfinite(b).all()) or not b.any():
            return relative_error(a, b, floor)
        # By norms alone, as the largest of a few elements is a poor guess at the largest of all.
        is_near = np.abs(a - b).max() <= floor
        return 0 if is_near else float(np.linalg.norm(a - b) / np.linalg.norm(b))


def part_error(
    whole: Any, part: Any, cuts: Callable[[int, int], list[slice]], floor: float
) -> float | None:
    """Of a result against its place in a larger one; `None` if it has no place there."""
    if not (isinstance(whole, np.ndarray) and np.ndim(part) == whole.ndim):
        return None
    sizes = zip(whole.shape, part.shape, strict=True)
    errors = []
    for place in itertools.product(*([slice(None)] if a == b else cuts(a, b) for a, b in sizes)):
        a, b = np.asarray(whole[place]), part
        if a.shape == b.shape:
            if a.dtype.kind == "f":
                kept = ~((a <= _MASKED * 0.99) & (b <= _MASKED * 0.99))
                a, b = a[kept], b[kept]
            errors.append(relative_error(a, b, floor))
    return min(errors, default=None)
