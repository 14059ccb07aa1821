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
_MOST_TERMS = 3


class Estimate:
    """A polynomial in the names of sizes. It compares by its value at a typical size."""

    def __init__(
        self, terms: Mapping[tuple[str, ...], Fraction | int], is_exact: bool = True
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
        total: dict[tuple[str, ...], Fraction | int] = {}
        for ours, x in self.terms.items():
            for theirs, y in other.terms.items():
                names = tuple(sorted(ours + theirs))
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

    def spelt(self, amount: Callable[[int], str] = str, most: int | None = _MOST_TERMS) -> str:
        """Such as `about 4 KiB * batch * length^2`. Only the `most` largest terms show."""
        terms = sorted(self.terms.items(), key=lambda t: -abs(t[1]) * _TYPICAL ** len(t[0]))
        text = ""
        for names, factor in sorted(terms[:most], key=lambda term: (-len(term[0]), term[0])):
            powers = (f"{name}^{n}" if n > 1 else name for name, n in Counter(names).items())
            size = float(abs(factor))
            number = amount(round(size)) if size >= 10 or size.is_integer() else f"{size:.2g}"
            text += f" {'+-'[factor < 0]} {' * '.join([number, *powers])}"
        is_exact = self.is_exact and len(terms[:most]) == len(terms)
        return f"{'' if is_exact else 'about '}{text.removeprefix(' +').strip() or amount(0)}"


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
        return Estimate({(str(size),): 1})
    if size.form is Form.SUM:
        products = [[*map(estimate, (factor, *atoms))] for atoms, factor in size.terms.items()]
        if not all(map(all, products)):
            return None
        one = _as_estimate(1)
        return sum((math.prod(filter(None, p), start=one) for p in products), _as_estimate(0))
    if size.form is Form.QUOTIENT:
        dividend, divisor = size.operands
        if not (isinstance(divisor, int) and (whole := estimate(dividend))):
            return None
        varying = {names: factor for names, factor in whole.terms.items() if names}
        return Estimate(varying, is_exact=False) * Fraction(1, divisor)
    chosen = (side for side in size.operands[::-1] if at(side, _TYPICAL) == at(size, _TYPICAL))
    found = estimate(next(chosen, Size.UNKNOWN))
    return found and found.roughly()
