"""What one pass over a tensor's elements tells about them."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onnxlint import dtypes

# NumPy compares these in software, many times slower than it compares their bits.
_NARROW_FLOATS = frozenset(dtype for dtype in dtypes.FLOATS if dtypes.bits(dtype) in (8, 16))
_COMPLEX = frozenset({"complex64", "complex128"})
_INTEGER_VIEWS = {1: (np.int8, np.uint8), 2: (np.int16, np.uint16)}


class Statistics(NamedTuple):
    """Of the stored elements: not a sparse tensor's zeros, and both parts of a complex number."""

    minimum: float | None  # Of the finite elements; None if there are none, or they are strings.
    maximum: float | None
    nans: int = 0
    positive_infinities: int = 0
    negative_infinities: int = 0

    @property
    def is_finite(self) -> bool:
        return not (self.nans or self.positive_infinities or self.negative_infinities)

    @property
    def peak(self) -> float:
        """The greatest finite magnitude."""
        return max(-(self.minimum or 0), self.maximum or 0)


def gather(chunks: Iterable[NDArray[Any]], dtype: str) -> Statistics:
    """Only a chunk whose extremes are not finite pays for counting."""
    if dtype == "string":
        return Statistics(None, None)
    least, most = math.inf, -math.inf
    nans = positive = negative = 0
    for chunk in chunks:
        if dtype in _COMPLEX:
            chunk = widened(chunk)
        if dtype in _NARROW_FLOATS:
            low, high = _extremes_by_bits(chunk)
        else:
            # These stop at a NaN, and are quicker than min and max at every size.
            low, high = chunk.item(chunk.argmin()), chunk.item(chunk.argmax())
        if not -math.inf < low <= high < math.inf:
            numbers = widened(chunk)
            nans += int(np.count_nonzero(np.isnan(numbers)))
            positive += int(np.count_nonzero(numbers == math.inf))
            negative += int(np.count_nonzero(numbers == -math.inf))
            finite = numbers[np.isfinite(numbers)]
            low, high = finite.min(initial=math.inf).item(), finite.max(initial=-math.inf).item()
        least, most = min(least, low), max(most, high)
    if least > most:
        return Statistics(None, None, nans, positive, negative)
    return Statistics(least, most, nans, positive, negative)


def widened(chunk: NDArray[Any]) -> NDArray[Any]:
    """The same numbers, as floats that NumPy computes with natively."""
    if chunk.dtype.kind == "c":
        return chunk.view(chunk.real.dtype)
    if chunk.dtype in (np.float32, np.float64):
        return chunk
    with np.errstate(invalid="ignore"):  # A signalling NaN is just a NaN here.
        return chunk.astype(np.float32 if chunk.itemsize <= 2 else np.float64)


def _extremes_by_bits(chunk: NDArray[Any]) -> tuple[float, float]:
    """Floats of one sign are ordered as their bits are, and NaN lies at an end of such a run.

    Read as signed and as unsigned integers, the ends of both runs are extremes. Both are NaN if not
    all elements are finite.
    """
    views = [chunk.view(integer) for integer in _INTEGER_VIEWS[chunk.itemsize]]
    ends = [chunk.item(at) for bits in views for at in (bits.argmin(), bits.argmax())]
    return (min(ends), max(ends)) if math.isfinite(sum(ends)) else (math.nan, math.nan)
