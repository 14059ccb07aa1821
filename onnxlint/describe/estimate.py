"""An amount that depends on the inputs' sizes, short enough to read: rounding is left out."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cached_property, lru_cache

from onnxlint.symbolic.evaluation import at
from onnxlint.symbolic.formula import Form
from onnxlint.symbolic.size import Dim, Size

_TYPICAL = 256  # Where a choice is needed, as for the larger of two, each size is taken as this.
_LONGEST_CHOICE = 40  # Characters of a `min` or a `max` that is shown as it is.


class Estimate:
    """A polynomial in sizes such as `n` or `min(512,n)`. It compares at a typical size."""

    def __init__(
        self, terms: Mapping[tuple[Size, ...], Fraction | int], is_exact: bool = True
    ) -> None:
        self.terms = {names: factor for names, factor in terms.items() if factor}
        self.is_exact = is_exact

    def __add__(self, other: "Estimate | int") -> "Estimate":
        other = _as_estimate(other)
        both = self.terms | other.terms
        total = {names: self.terms.get(names, 0) + other.terms.get(names, 0) for names in both}
        return Estimate(total, self.is_exact and other.is_exact)

    __radd__ = __add__

    def __sub__(self, other: "Estimate | int") -> "Estimate":
        return self + other * -1

    def __mul__(self, other: "Estimate | Fraction | int") -> "Estimate":
        other = _as_estimate(other)
        total: dict[tuple[Size, ...], Fraction | int] = {}
        for ours, x in self.terms.items():
            for theirs, y in other.terms.items():
                names = tuple(sorted(ours + theirs, key=str))
                total[names] = total.get(names, 0) + x * y
        return Estimate(total, self.is_exact and other.is_exact)

    def __lt__(self, other: "Estimate | int") -> bool:
        return self._typical < _as_estimate(other)._typical

    def __gt__(self, other: "Estimate | int") -> bool:
        return self._typical > _as_estimate(other)._typical

    @cached_property
    def _typical(self) -> Fraction | int:
        return sum(factor * _TYPICAL ** len(names) for names, factor in self.terms.items())

    def roughly(self) -> "Estimate":
        return Estimate(self.terms, is_exact=False)

    def spelt(self, amount: Callable[[int], str] = str) -> str:
        """Such as `4 KiB * batch * length^2`."""
        text = ""
        for names, factor in sorted(
            self.terms.items(), key=lambda term: (-len(term[0]), [*map(str, term[0])])
        ):
            powers = (f"{name}^{n}" if n > 1 else str(name) for name, n in Counter(names).items())
            size = float(abs(factor))
            number = amount(round(size)) if size >= 10 or size.is_integer() else f"{size:.2g}"
            text += f" {'+-'[factor < 0]} {' * '.join([number, *powers])}"
        return text.removeprefix(" +").strip() or amount(0)


def _as_estimate(amount: Estimate | Fraction | int) -> Estimate:
    return amount if isinstance(amount, Estimate) else Estimate({(): amount})


@lru_cache(maxsize=4096)
def estimate(size: Dim) -> Estimate | None:
    """`None` for a size that is unknown, or that depends on more than the inputs' sizes."""
    if isinstance(size, int):
        return _as_estimate(size)
    if size is Size.UNKNOWN or not all(source.is_size for source in size.variables):
        return None
    if size.form is Form.VARIABLE:
        return Estimate({(size,): 1})
    if size.form is Form.SUM:
        return estimate_sum(size.terms)
    if size.form is Form.QUOTIENT:
        dividend, divisor = size.operands
        if not (isinstance(divisor, int) and (whole := estimate(dividend))):
            return None
        varying = {names: factor for names, factor in whole.terms.items() if names}
        return Estimate(varying, is_exact=False) * Fraction(1, divisor)
    if size.form in (Form.MINIMUM, Form.MAXIMUM) and _is_real_choice(size):
        return Estimate({(size,): 1})
    chosen = (side for side in size.operands[::-1] if at(side, _TYPICAL) == at(size, _TYPICAL))
    found = estimate(next(chosen, Size.UNKNOWN))
    return found and found.roughly()


def estimate_sum(terms: Mapping[tuple[Size, ...], int]) -> Estimate | None:
    products = [[*map(estimate, (factor, *atoms))] for atoms, factor in terms.items()]
    if not all(map(all, products)):
        return None
    one = _as_estimate(1)
    return sum((math.prod(filter(None, p), start=one) for p in products), _as_estimate(0))


def _is_real_choice(size: Size) -> bool:
    """Whether it is short, and sizes in use take either side, unlike those of `max(0,n-2)`."""
    numbers = [side for side in size.operands if isinstance(side, int)]
    return len(str(size)) <= _LONGEST_CHOICE and all(1 < number < 2**31 for number in numbers)
