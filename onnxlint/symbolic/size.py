"""Arithmetic on sizes, which may be numbers, symbolic or unknown."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import permutations
from typing import ClassVar

from onnxlint import limits
from onnxlint.limits import LARGEST
from onnxlint.symbolic.evaluation import at
from onnxlint.symbolic.formula import (
    CONDITIONS,
    Form,
    Formula,
    Variable,
    counts_in,
    variables_in,
)
from onnxlint.symbolic.spelling import spell


class Size(Formula):
    """A size that is not a number: a formula over the inputs' sizes, or `Size.UNKNOWN`.

    It has `+ - * // %`, with numbers too, and a result that is a number is an `int`. A comparison
    gives `True`, `False`, or a `Size` that is 1 where it holds; `&` and `|` combine those.
    """

    __slots__ = ()
    UNKNOWN: ClassVar[Size]

    def __str__(self) -> str:
        return spell(self)

    def __repr__(self) -> str:
        return f"<Size {self}>"

    @property
    def is_variable(self) -> bool:
        """Whether it is one size of the inputs, and not worked out from any."""
        return self.form is Form.VARIABLE and min(self.variables).is_size

    @property
    def is_element(self) -> bool:
        """Whether it is an element of an input, and not worked out from any."""
        return self.form is Form.VARIABLE and min(self.variables).kind in ("lowest", "highest")

    @property
    def depends_on_data(self) -> bool:
        """Whether it follows from how many results a node finds, so that it may well be 0."""
        return any(each.kind == "count" for each in self.variables)

    @property
    def is_clamped(self) -> bool:
        """Whether it stays at 0 for a range of inputs, as the length of a slice does."""
        return self.form is Form.MAXIMUM and self.low == 0

    @property
    def is_usually_positive(self) -> bool:
        """Whether it can be negative only on inputs that are small."""
        is_of_sizes = self is not UNKNOWN and all(each.is_size for each in self.variables)
        return self.low >= 0 or (is_of_sizes and at(self, LARGEST) > 0)

    def __add__(self, other: Dim) -> Dim:
        if self is UNKNOWN or other is UNKNOWN:
            return UNKNOWN
        if not other:
            return self
        if self.operands and (whole := _rejoined(self, other)) is not None:
            return whole
        total = dict(terms_of(self))
        for atoms, factor in terms_of(other).items():
            total[atoms] = total.get(atoms, 0) + factor
        return within(from_terms(total), self.low + low(other), self.high + high(other))

    def __mul__(self, other: Dim) -> Dim:
        if other == 0 or self is UNKNOWN or other is UNKNOWN:
            return 0 if other == 0 else UNKNOWN
        if other == 1:
            return self
        if isinstance(other, int):
            scaled = from_terms({atoms: factor * other for atoms, factor in self.terms.items()})
            return within(scaled, *_product_bounds([self], other))
        total: Terms = {}
        for left, x in self.terms.items():
            for right, y in other.terms.items():
                atoms = _ordered(left + right)
                total[atoms] = total.get(atoms, 0) + x * y
        return within(from_terms(total), *_product_bounds([self, other]))

    def __neg__(self) -> Dim:
        return self * -1

    def __sub__(self, other: Dim) -> Dim:
        return self + -other

    def __rsub__(self, other: Dim) -> Dim:
        return -self + other

    def __floordiv__(self, other: Dim) -> Dim:
        return _quotient(self, other)

    def __rfloordiv__(self, other: Dim) -> Dim:
        return _quotient(other, self)

    def __mod__(self, other: Dim) -> Dim:
        return _remainder(self, other)

    def __rmod__(self, other: Dim) -> Dim:
        return _remainder(other, self)

    def __and__(self, other: Dim) -> Dim:
        return connected(Form.ALL, (self, other))

    def __or__(self, other: Dim) -> Dim:
        return connected(Form.ANY, (self, other))

    __radd__, __rmul__, __rand__, __ror__ = __add__, __mul__, __and__, __or__

    @staticmethod
    def minimum(a: Dim, b: Dim) -> Dim:
        return _extreme(Form.MINIMUM, a, b)

    @staticmethod
    def maximum(a: Dim, b: Dim) -> Dim:
        return _extreme(Form.MAXIMUM, a, b)

    @staticmethod
    def broadcast(a: Dim, b: Dim) -> Dim:
        """The size that `a` and `b` broadcast to, given that they do."""
        if a == b or 1 in (a, b):
            return b if a == 1 else a
        for one, other in ((a, b), (b, a)):
            # A table cut to the input's length, `min(512,n)`, fits `n` only when it is `n`.
            cut_from = operands_of(other, Form.MINIMUM)
            is_cut = one in cut_from and any(low(bound) > 1 for bound in cut_from)
            if isinstance(one, int) or is_cut or {*operands_of(other, Form.MAXIMUM)} == {0, one}:
                return one
        if low(a) > 1 or low(b) > 1:
            return a if low(a) > 1 and not isinstance(b, int) else b
        joined = _ordered({part for x in (a, b) for part in operands_of(x, Form.BROADCAST) or [x]})
        if len(joined) > limits.BROADCAST_SIZES:
            return UNKNOWN
        return _atom(Form.BROADCAST, joined, 0, max(high(a), high(b)))

    @staticmethod
    def at_most(a: Dim, b: Dim) -> Dim:
        spare = b - a
        if isinstance(spare, int) or spare is UNKNOWN:
            return spare >= 0 if isinstance(spare, int) else UNKNOWN
        if _is_nonnegative(spare) or _is_nonnegative(-1 - spare):
            return _is_nonnegative(spare)
        common = _common_factor(spare)
        reduced = from_terms({atoms: factor // common for atoms, factor in spare.terms.items()})
        return _atom(Form.NONNEGATIVE, (reduced,), 0, 1)

    @staticmethod
    def equal(a: Dim, b: Dim) -> Dim:
        if isinstance(a, Size) and a.form in CONDITIONS and b in (0, 1):
            return a if b else negation(a)
        for joined, one in ((a, b), (b, a)):
            if one in (parts := operands_of(joined, Form.BROADCAST)):
                return connected(Form.ALL, (Size.equal(e, one) | Size.equal(e, 1) for e in parts))
        gap = a - b
        if isinstance(gap, int) or gap is UNKNOWN:
            return gap == 0 if isinstance(gap, int) else UNKNOWN
        common = _common_factor(gap)
        if gap.terms.get((), 0) % common or _is_nonnegative(gap - 1) or _is_nonnegative(-1 - gap):
            return False
        common *= 1 if next(iter(gap.terms.values())) > 0 else -1
        reduced = from_terms({atoms: factor // common for atoms, factor in gap.terms.items()})
        return gap.low == gap.high or _atom(Form.ZERO, (reduced,), 0, 1)

    @staticmethod
    def where(condition: Dim, a: Dim, b: Dim) -> Dim:
        if isinstance(condition, int) or a == b:
            return a if condition else b
        return _atom(Form.WHERE, (condition, a, b), min(low(a), low(b)), max(high(a), high(b)))


def _rejoined(first: Dim, second: Dim) -> Dim | None:
    """The whole, if these are the two parts of an axis that is cut."""
    for part, rest in ((first, second), (second, first)):
        for whole, cut in permutations(operands_of(part, Form.MINIMUM), 2):
            if (ends := operands_of(rest, Form.MAXIMUM)) and {*ends} == {0, whole - cut}:
                return whole
    return None


def _make(form: Form, key: str, least: float, most: float, operands: tuple[Dim, ...] = ()) -> Size:
    size = Size()
    size.form, size.key, size.low, size.high, size.operands = form, key, least, most, operands
    size.terms, size.variables = {(size,): 1}, variables_in(*operands)
    size.depth = 1 + max((each.depth for each in operands if isinstance(each, Size)), default=0)
    return size


Dim = int | Size
Terms = dict[tuple[Size, ...], int]
UNKNOWN = Size.UNKNOWN = _make(Form.UNKNOWN, "?", -math.inf, math.inf)


@lru_cache(maxsize=1024, typed=True)
def variable(source: Variable, least: float | None = None, most: float = math.inf) -> Size:
    least = least if least is not None else 0 if source.is_size else -math.inf
    size = _make(Form.VARIABLE, repr(tuple(source)), least, most)
    size.variables = frozenset([source])
    return size


def low(dim: Dim) -> float:
    return dim if isinstance(dim, int) else dim.low


def high(dim: Dim) -> float:
    return dim if isinstance(dim, int) else dim.high


def within(dim: Dim, least: float, most: float = math.inf) -> Dim:
    """`dim`, remembering bounds that its terms do not show."""
    if isinstance(dim, int) or dim is UNKNOWN or (least <= dim.low and dim.high <= most):
        return dim
    bounded = _make(dim.form, dim.key, max(least, dim.low), min(most, dim.high), dim.operands)
    bounded.terms, bounded.variables, bounded.depth = dim.terms, dim.variables, dim.depth
    return bounded


def terms_of(dim: Dim) -> Terms:
    return dim.terms if isinstance(dim, Size) else {(): dim} if dim else {}


def operands_of(dim: Dim, form: Form) -> tuple[Dim, ...]:
    return dim.operands if isinstance(dim, Size) and dim.form is form else ()


def from_terms(terms: Terms) -> Dim:
    kept = [(atoms, int(n)) for atoms, n in terms.items() if n]
    if len(kept) > 1:
        kept.sort(key=_rank)
    if not kept or not kept[0][0]:
        return kept[0][1] if kept else 0
    if len(kept) == len(kept[0][0]) == kept[0][1] == 1:
        return kept[0][0][0]
    # One plain loop: the solver spends most of its time here.
    spelt, variables, depth = [], variables_in(), 0
    least: float = 0
    most: float = 0
    for atoms, factor in kept:
        if abs(factor) >> 128:
            return UNKNOWN
        text = str(factor)
        for atom in atoms:
            text += f"*{atom.key}"
            variables, depth = variables | atom.variables, max(depth, atom.depth)
        spelt.append(text)
        first, last = _product_bounds(atoms, factor)
        least, most = least + first, most + last
    if len(key := "+".join(spelt)) > limits.FORMULA_LENGTH:
        return UNKNOWN
    size = Size()
    size.form, size.key, size.low, size.high, size.operands = Form.SUM, key, least, most, ()
    size.terms, size.variables, size.depth = dict(kept), variables, depth
    return size


def negation(condition: Dim) -> Dim:
    if isinstance(condition, int) or condition is UNKNOWN:
        return not condition if isinstance(condition, int) else UNKNOWN
    form, operands = condition.form, condition.operands
    if form in (Form.ALL, Form.ANY):
        return connected(Form.ANY if form is Form.ALL else Form.ALL, map(negation, operands))
    if form is Form.NONNEGATIVE:
        return _atom(form, (-1 - operands[0],), 0, 1)
    if form in (Form.ZERO, Form.NONZERO):
        return _atom(Form.NONZERO if form is Form.ZERO else Form.ZERO, operands, 0, 1)
    return Size.equal(condition, 0)


def connected(form: Form, conditions: Iterable[Dim]) -> Dim:
    """`Form.ALL` or `Form.ANY` of them."""
    decisive = form is Form.ANY
    parts = {part for each in conditions for part in operands_of(each, form) or [each]}
    parts.discard(not decisive)
    if decisive in parts:
        return decisive
    if len(parts) < 2:
        return next(iter(parts), not decisive)
    is_decided = any(negation(part) in parts for part in parts if part is not UNKNOWN)
    return decisive if is_decided else _atom(form, _ordered(parts), 0, 1)


def exact_quotient(a: Dim, b: Dim) -> Dim | None:
    """`a / b`, if long division leaves nothing over."""
    if a is UNKNOWN or b is UNKNOWN or b == 0:
        return None
    (divisor, coefficient), *_ = terms_of(b).items()
    quotient: Terms = {}
    while a != 0:
        (atoms, factor), *_ = terms_of(a).items()
        if a is UNKNOWN or factor % coefficient or Counter(divisor) - Counter(atoms):
            return None
        term = tuple((Counter(atoms) - Counter(divisor)).elements())
        quotient[term] = factor // coefficient
        a -= b * from_terms({term: quotient[term]})
    return from_terms(quotient)


def cancel(a: Dim, b: Dim) -> tuple[Dim, Dim]:
    """`a` and `b` without the factors that they share, which are taken not to be 0."""
    if UNKNOWN in (a, b) or 0 in (a, b) or counts_in(a, b):
        return a, b
    terms = [*terms_of(a).items(), *terms_of(b).items()]
    atoms = Counter(terms[0][0])
    for term, _ in terms:
        atoms &= Counter(term)
    simple = from_terms({tuple(atoms.elements()): math.gcd(*(factor for _, factor in terms))})
    sums = (x for x in (a, b) if len(terms_of(x)) > 1)
    for shared in (*sums, simple):
        left, right = exact_quotient(a, shared), exact_quotient(b, shared)
        if left is not None and right is not None and low(shared) >= 0:
            return left, right
    return a, b


def _atom(form: Form, operands: tuple[Dim, ...], least: float, most: float) -> Size:
    key = f"{form.value}({','.join(map(_key, operands))})"
    if UNKNOWN in operands or len(key) > limits.FORMULA_LENGTH:
        return UNKNOWN
    atom = _make(form, key, least, most, operands)
    return atom if atom.depth <= limits.FORMULA_DEPTH else UNKNOWN


def _key(dim: Dim) -> str:
    return str(int(dim)) if isinstance(dim, int) else dim.key


def _ordered(dims: Iterable[Dim]) -> tuple[Size, ...]:
    return tuple(sorted(dims, key=_key))  # type: ignore[arg-type]


def _rank(term: tuple[tuple[Size, ...], int]) -> tuple[int, list[str]]:
    """Long division needs an order of terms that multiplying keeps."""
    return -len(term[0]), [atom.key for atom in term[0]]


def _common_factor(size: Size) -> int:
    return math.gcd(*(factor for atoms, factor in size.terms.items() if atoms))


def _product_bounds(factors: Iterable[Dim], start: int = 1) -> tuple[float, float]:
    least: float = start
    most: float = start
    for factor in factors:
        a, b = (factor, factor) if isinstance(factor, int) else (factor.low, factor.high)
        # 0 times infinity is 0 here.
        ends = least and a and least * a, least and b and least * b
        others = most and a and most * a, most and b and most * b
        least, most = min(ends + others), max(ends + others)
    return least, most


def _is_nonnegative(dim: Dim, steps: int = 4) -> bool:
    """Whether that is certain, by its bounds or by taking a few of its atoms apart."""
    if isinstance(dim, int) or dim.low >= 0 or dim.high < 0 or not steps:
        return low(dim) >= 0
    for atoms, factor in dim.terms.items():
        if len(atoms) != 1 or (atom := atoms[0]).form is Form.VARIABLE:
            continue
        rest = from_terms(dim.terms | {atoms: 0})
        if atom.form in (Form.MINIMUM, Form.MAXIMUM):
            cases = (_is_nonnegative(rest + factor * each, steps - 1) for each in atom.operands)
            return any(cases) if (atom.form is Form.MAXIMUM) == (factor > 0) else all(cases)
        if atom.form is Form.QUOTIENT and isinstance(divisor := atom.operands[1], int):
            worst = atom.operands[0] - (divisor - 1 if factor > 0 else 0)
            return _is_nonnegative(rest * divisor + worst * factor + (divisor - 1), steps - 1)
    return False


def _extreme(form: Form, a: Dim, b: Dim) -> Dim:
    pick = min if form is Form.MINIMUM else max
    for lesser, greater in ((a, b), (b, a)):
        if _is_nonnegative(greater - lesser):
            return lesser if pick is min else greater
        if isinstance(lesser, int) and (inner := operands_of(greater, form)):
            number, other = sorted(inner, key=lambda each: isinstance(each, Size))
            if isinstance(number, int):
                return _extreme(form, pick(lesser, number), other)
    return _atom(form, _ordered((a, b)), pick(low(a), low(b)), pick(high(a), high(b)))


def _remainder(a: Dim, b: Dim) -> Dim:
    return within(a - _quotient(a, b) * b, 0, max(high(b) - 1, 0))


def _quotient(a: Dim, b: Dim) -> Dim:
    if b == 1:
        return a
    if a is UNKNOWN or b is UNKNOWN or b == 0:
        return UNKNOWN
    if isinstance(b, int):
        if isinstance(a, int) or b < 0:
            return a // b if isinstance(a, int) else -a // -b
        least, most = (end if math.isinf(end) else end // b for end in (a.low, a.high))
        return within(_over_number(a, b), least, most)
    bounds = (0, high(a)) if low(a) >= 0 and b.low >= 0 else (-math.inf, math.inf)
    if (exact := exact_quotient(a, b)) is not None or b.low < 0:
        return UNKNOWN if exact is None else within(exact, *bounds)
    a, b = cancel(a, b)
    return within(a // b, *bounds) if isinstance(b, int) else _atom(Form.QUOTIENT, (a, b), *bounds)


def _over_number(a: Size, divisor: int) -> Dim:
    uneven = [factor for atoms, factor in a.terms.items() if atoms and factor % divisor]
    if uneven and max(uneven) < 0:  # Padding up to a multiple is written so.
        return -((divisor - 1 - a) // divisor)
    whole = from_terms({atoms: factor // divisor for atoms, factor in a.terms.items()})
    rest = from_terms({atoms: factor % divisor for atoms, factor in a.terms.items()})
    return whole if isinstance(rest, int) else whole + _in_lowest_terms(rest, divisor)


def _in_lowest_terms(dividend: Size, divisor: int) -> Dim:
    """Without nesting, so that a chain of strides has one short spelling."""
    if (common := math.gcd(divisor, _common_factor(dividend))) > 1:
        reduced = from_terms({atoms: n // common for atoms, n in dividend.terms.items()})
        return reduced // (divisor // common)
    for atoms, factor in dividend.terms.items():
        if not len(atoms) == factor == 1:
            continue
        inner, rest = atoms[0], dividend - atoms[0]
        if inner.form is Form.QUOTIENT and isinstance(below := inner.operands[1], int):
            return (inner.operands[0] + rest * below) // (divisor * below)
        is_clamp = inner.form is Form.MAXIMUM and len(inner.parts) == 1
        if is_clamp and isinstance(rest, int):
            return Size.maximum(*((each + rest) // divisor for each in inner.operands))
    least, most = (e if math.isinf(e) else e // divisor for e in (dividend.low, dividend.high))
    return int(least) if least == most else _atom(Form.QUOTIENT, (dividend, divisor), least, most)
