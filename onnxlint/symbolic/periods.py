"""The values of its one variable for which a condition holds, worked out exactly.

Sums, divisions by numbers, `min` and `max` keep a size within a band around a line, and repeat with
a period, until two bands cross. So each stretch between crossings is decided by one period of it,
at a cost that does not grow with its length.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from onnxlint import limits
from onnxlint.limits import LARGEST
from onnxlint.symbolic.evaluation import Evaluator, fits_int64
from onnxlint.symbolic.formula import COMPARISONS, Form, variables_in
from onnxlint.symbolic.size import Dim, Size


class Stretch(NamedTuple):
    """From `start` up to `stop`, `pattern` repeats: it says for each value whether it is in."""

    start: int
    stop: int
    pattern: np.ndarray[tuple[int], np.dtype[np.bool_]]


class _Band(NamedTuple):
    """A size lies between `slope*n + low` and `slope*n + high`."""

    slope: Fraction | int
    low: Fraction | int
    high: Fraction | int

    def scaled(self, factor: Fraction | int) -> "_Band":
        return _Band(self.slope * factor, *sorted((self.low * factor, self.high * factor)))

    def plus(self, other: "_Band") -> "_Band":
        return _Band(self.slope + other.slope, self.low + other.low, self.high + other.high)


class _IrregularError(Exception):
    """The condition has no period, as with `n*n`, or too long a one."""


class _CrossingError(Exception):
    """Two bands overlap at the start of the stretch. The argument is where they part."""


class _Survey:
    """Finds the period of some conditions from `start` on, and where it stops holding."""

    def __init__(self, start: int) -> None:
        self.start, self.stop, self.period = start, LARGEST, 1
        self._bands: dict[str, _Band] = {}

    def band(self, size: Dim) -> _Band:
        if isinstance(size, int):
            return _Band(0, size, size)
        if size.key not in self._bands:
            self._bands[size.key] = self._band(size)
        return self._bands[size.key]

    def _band(self, size: Size) -> _Band:
        form, bands = size.form, [self.band(each) for each in size.operands]
        if form is Form.VARIABLE:
            return _Band(1, 0, 0)
        if form is Form.SUM:
            total = _Band(0, 0, 0)
            for atoms, factor in size.terms.items():
                total = total.plus(_product([self.band(atom) for atom in atoms]).scaled(factor))
            return total
        if form is Form.QUOTIENT:
            if bands[1].slope or bands[1].low != bands[1].high:
                raise _IrregularError
            divisor = max(int(bands[1].low), 1)
            slope, low, high = bands[0].scaled(Fraction(1, divisor))
            self.period = math.lcm(self.period, slope.denominator)
            return _Band(slope, low - 1, high) if slope else _Band(0, low // 1, high // 1)
        if form in (Form.MINIMUM, Form.MAXIMUM):
            sign = self._sign(bands[0].plus(bands[1].scaled(-1)))
            return _hull(bands) if not sign else bands[(sign > 0) == (form is Form.MINIMUM)]
        if form is Form.BROADCAST:  # The first that is not 1.
            signs = [self._sign(band.plus(_Band(0, -1, -1))) for band in bands]
            last = next((index for index, sign in enumerate(signs) if sign), len(bands))
            return _hull([band for band in bands[: last + 1] if band != (0, 1, 1)] or bands)
        if form is Form.WHERE:
            return (
                _hull(bands[1:]) if bands[0].low < bands[0].high else bands[2 - bands[0].low // 1]
            )
        if form not in COMPARISONS:
            pick = min if form is Form.ALL else max
            return _Band(0, pick(band.low for band in bands), pick(band.high for band in bands))
        sign = self._sign(bands[0])
        holds = int(sign > 0 if form is Form.NONNEGATIVE else form is Form.NONZERO)
        return _Band(0, holds, holds) if sign else _Band(0, 0, 1)

    def _sign(self, band: _Band) -> int:
        """That of the whole stretch, which ends where it may change; 0 if it goes by the period."""
        if not band.slope:
            return (band.low > 0) - (band.high < 0)
        first, last = sorted((-band.low / Fraction(band.slope), -band.high / Fraction(band.slope)))
        if self.start > last:
            return 1 if band.slope > 0 else -1
        if self.start >= first:
            raise _CrossingError(math.floor(last) + 1)
        self.stop = min(self.stop, math.ceil(first))
        return -1 if band.slope > 0 else 1


def _hull(bands: Sequence[_Band]) -> _Band:
    if len({band.slope for band in bands}) > 1:
        raise _IrregularError
    return _Band(bands[0].slope, min(b.low for b in bands), max(b.high for b in bands))


def _product(bands: Sequence[_Band]) -> _Band:
    result = _Band(0, 1, 1)
    for band in bands:
        fixed, other = sorted((result, band), key=lambda b: (bool(b.slope), b.low < b.high))
        if fixed.slope:
            raise _IrregularError
        result = _hull([other.scaled(fixed.low), other.scaled(fixed.high)])
    return result


@lru_cache(maxsize=1024)
def stretches(conditions: tuple[Dim, ...]) -> list[Stretch] | None:
    """Where all hold, for every value of their variable; `None` if that is not regular enough."""
    [variable] = variables_in(*conditions)
    start, found, budget = 0 if variable.is_size else -LARGEST, [], limits.SOLVED_VALUES
    while start < LARGEST:
        survey = _Survey(start)
        try:
            for condition in conditions:
                survey.band(condition)
            stop, count = survey.stop, min(survey.period, survey.stop - start)
        except _CrossingError as crossing:
            stop = min(crossing.args[0], LARGEST)
            count = stop - start
        except _IrregularError:
            return None
        if (budget := budget - count - 1000) < 0:
            return None
        values = np.arange(start, start + count)
        evaluate = Evaluator(
            {variable: values if fits_int64(conditions) else values.astype(object)}
        )
        holds = math.prod(map(evaluate, conditions)) + np.zeros(count, int)
        found.append(Stretch(start, stop, holds.astype(bool)))
        start = stop
    return found


def members(found: Sequence[Stretch]) -> Iterator[int]:
    """The values that are in, from the least on."""
    for start, stop, pattern in found:
        offsets = np.flatnonzero(pattern).tolist()
        for first in range(start, stop, len(pattern)) if offsets else ():
            yield from (first + offset for offset in offsets if first + offset < stop)


def ends(found: Sequence[Stretch], least: int, most: int) -> tuple[int, int] | None:
    """The first and the last value that is in, from `least` to `most`."""
    inside = []
    for start, stop, pattern in found:
        first, last = max(start, least), min(stop - 1, most)
        if first <= last and (offsets := np.flatnonzero(pattern)).size:
            ahead = first + int(((offsets - (first - start)) % len(pattern)).min())
            behind = last - int((((last - start) - offsets) % len(pattern)).min())
            inside += [ahead, behind] if ahead <= last else []
    return (inside[0], inside[-1]) if inside else None
