"""Arithmetic on sizes, which may be numbers, names, expressions over names, or unknown.

An expression is a polynomial with whole coefficients. Its variables ("atoms") are the names of
sizes and the results that no polynomial can state, such as `h//2`; none is ever negative. It is a
`str` in canonical form, so equal strings mean equal sizes, here and in ONNX's own inference.
"""

from __future__ import annotations

import math
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import reduce

from onnxlint import limits
from onnxlint.index.types import Dim, Shape, Type

Terms = dict[tuple[str, ...], int]  # Sorted atoms -> coefficient.

ANONYMOUS = "?"  # Starts the private name of a size that the model leaves unnamed.


class Expression(str):
    terms: Terms
    names: frozenset[str]  # The sizes that it is made of.
    is_size = False  # It is the length of an axis, and so not negative, whatever its terms.
    operation: Callable[[int, int], int] | None = None  # Of an atom, on its `operands`.
    operands: tuple[int | str, ...] = ()

    @property
    def minimum_of(self) -> tuple[Dim, ...]:
        return self.operands if self.operation is min else ()

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


def names_in(dim: Dim) -> frozenset[str]:
    if isinstance(dim, Expression):
        return dim.names
    return frozenset([dim] if isinstance(dim, str) else [])


def without_private_names(type_: Type) -> Type:
    """`type_` as users see it: what depends on an unnamed size is unknown."""
    if type_.element:
        return type_._replace(element=without_private_names(type_.element))
    if not type_.shape:
        return type_
    return type_._replace(shape=tuple(None if is_private(dim) else dim for dim in type_.shape))


def is_private(dim: Dim) -> bool:
    return any(name.startswith(ANONYMOUS) for name in names_in(dim))


def as_size(dim: Dim) -> Dim:
    """`dim`, remembering that it cannot be negative."""
    if not isinstance(dim, Expression) or is_nonnegative(dim):
        return dim
    marked = Expression(dim)
    vars(marked).update(vars(dim), is_size=True)
    return marked


def is_nonnegative(dim: Dim) -> bool:
    """Whether that is certain."""
    if isinstance(dim, Expression):
        return dim.is_size or min(dim.terms.values()) >= 0
    return isinstance(dim, str) or (dim is not None and dim >= 0)


def at_most(a: Dim, b: Dim) -> bool:
    """Whether `a <= b` is certain."""
    if a == 0:
        return is_nonnegative(b)
    if isinstance(a, int) and a < 0 and is_nonnegative(b):
        return True
    if isinstance(a, Expression) and any(at_most(bound, b) for bound in a.minimum_of):
        return True
    return is_nonnegative(subtract(b, a))


def add(a: Dim, b: Dim) -> Dim:
    if a is None or b is None:
        return None
    if isinstance(a, int) and isinstance(b, int):
        return a + b
    total = Counter(terms_of(a))
    total.update(terms_of(b))
    return a if b == 0 else _from_terms(total)


def subtract(a: Dim, b: Dim) -> Dim:
    return add(a, multiply(b, -1))


def multiply(a: Dim, b: Dim) -> Dim:
    if a == 0 or b == 0:
        return 0
    if a is None or b is None:
        return None
    if isinstance(a, int) and isinstance(b, int):
        return a * b
    total: Counter[tuple[str, ...]] = Counter()
    for left, x in terms_of(a).items():
        for right, y in terms_of(b).items():
            total[tuple(sorted(left + right))] += x * y
    return a if b == 1 else _from_terms(total)


def total(dims: Iterable[Dim]) -> Dim:
    return reduce(add, [0, *dims])


def product(dims: Iterable[Dim]) -> Dim:
    return reduce(multiply, [1, *dims])


def exact_quotient(a: Dim, b: Dim) -> Dim:
    """`a / b`, if it is whole for every value of the names."""
    if a is None or not b:
        return None
    if a == b:
        return 1
    (atoms, coefficient), *others = terms_of(b).items()
    if others:
        return None
    quotient: Terms = {}
    for term, factor in terms_of(a).items():
        if factor % coefficient or Counter(atoms) - Counter(term):
            return None
        quotient[tuple((Counter(term) - Counter(atoms)).elements())] = factor // coefficient
    return _from_terms(quotient)


def floor_divide(a: Dim, b: Dim) -> Dim:
    if isinstance(a, int) and isinstance(b, int):
        return a // b if b else None
    if a is None or not isinstance(b, int) or b <= 0:
        return exact_quotient(a, b)
    uneven = [factor for term, factor in terms_of(a).items() if term and factor % b]
    if uneven and max(uneven) < 0:  # Padding up to a multiple is written so.
        return multiply(ceil_divide(multiply(a, -1), b), -1)
    whole = _from_terms({term: factor // b for term, factor in terms_of(a).items()})
    rest = _from_terms({term: factor % b for term, factor in terms_of(a).items()})
    if not isinstance(rest, str):
        return None if rest is None else whole
    return add(whole, _quotient(rest, b))


def _quotient(dividend: str, divisor: int) -> Dim:
    """In lowest terms and without nesting, so that a chain of strides has one short spelling."""
    terms = terms_of(dividend)
    common = math.gcd(divisor, *(factor for atoms, factor in terms.items() if atoms))
    if common > 1:
        reduced = _from_terms({atoms: factor // common for atoms, factor in terms.items()})
        return floor_divide(reduced, divisor // common)
    for atoms, factor in terms.items():
        inner = atoms[0] if len(atoms) == factor == 1 else None
        if isinstance(inner, Expression) and inner.operation is operator.floordiv:
            above, below = inner.operands
            numerator = add(above, multiply(subtract(dividend, inner), below))
            return floor_divide(numerator, multiply(divisor, below))
    return _atom(f"{_bracketed(dividend)}//{divisor}", operator.floordiv, dividend, divisor)


def ceil_divide(a: Dim, b: int) -> Dim:
    return floor_divide(add(a, b - 1), b)


def minimum(a: Dim, b: Dim) -> Dim:
    if at_most(a, b):
        return a
    if at_most(b, a):
        return b
    if a is None or b is None or not (is_nonnegative(a) and is_nonnegative(b)):
        return None
    return _atom(f"min({','.join(sorted((str(a), str(b))))})", min, a, b)


def maximum(a: Dim, b: Dim) -> Dim:
    if at_most(a, b):
        return b
    if at_most(b, a):
        return a
    if a is None or b is None or not (is_nonnegative(a) or is_nonnegative(b)):
        return None
    return _atom(f"max({','.join(sorted((str(a), str(b))))})", max, a, b)


def cancel(a: int | str, b: int | str) -> tuple[Dim, Dim]:
    """Both sides of `a == b`, without the factors that they share."""
    terms = [*terms_of(a).items(), *terms_of(b).items()]
    if not terms:
        return a, b
    atoms = reduce(Counter.__and__, (Counter(term) for term, _ in terms))
    shared = _from_terms({tuple(atoms.elements()): math.gcd(*(factor for _, factor in terms))})
    return exact_quotient(a, shared), exact_quotient(b, shared)


def broadcast_dim(a: Dim, b: Dim) -> Dim:
    """The size that `a` and `b` broadcast to, given that they do."""
    if a == b or b == 1:
        return a
    if a == 1:
        return b
    for one, other in ((a, b), (b, a)):
        if isinstance(one, int):
            return one
        # A table cut to the input's length, `min(512,n)`, fits `n` only when it is `n`.
        cut_from = other.minimum_of if isinstance(other, Expression) else ()
        if one in cut_from and any(isinstance(bound, int) for bound in cut_from):
            return one
        if other == maximum(one, 0):
            return one
    return None


def broadcast_shapes(shapes: Iterable[Shape | None]) -> Shape | None:
    result: Shape = ()
    for shape in shapes:
        if shape is None:
            return None
        rank = max(len(result), len(shape))
        result = tuple(map(broadcast_dim, padded(result, rank), padded(shape, rank)))
    return result


def padded(shape: Shape, rank: int) -> Shape:
    """`shape` with leading sizes of 1, as broadcasting sees it."""
    return (1,) * (rank - len(shape)) + shape


def terms_of(dim: int | str) -> Terms:
    if isinstance(dim, Expression):
        return dim.terms
    if isinstance(dim, str):
        return {(dim,): 1}
    return {(): dim} if dim else {}


def _from_terms(terms: Terms) -> Dim:
    ordered = sorted(terms.items(), key=lambda item: (-len(item[0]), item[0]))
    terms = {atoms: factor for atoms, factor in ordered if factor}
    if not any(terms):
        return terms.get((), 0)
    (atoms, factor), *others = terms.items()
    if len(atoms) == factor == 1 and not others:
        return atoms[0]
    written = "".join(map(_signed_term, terms, terms.values())).removeprefix("+")
    if len(written) > limits.SYMBOL_LENGTH:
        return None
    result = Expression(written)
    result.terms = terms
    result.names = frozenset().union(*(names_in(atom) for atoms in terms for atom in atoms))
    return result


def _atom(
    written: str, operation: Callable[[int, int], int], *operands: int | str
) -> Expression | None:
    if len(written) > limits.SYMBOL_LENGTH:
        return None
    result = Expression(written)
    result.terms = {(result,): 1}
    result.operation, result.operands = operation, operands
    result.names = frozenset().union(*map(names_in, operands))
    return result


def _signed_term(atoms: tuple[str, ...], factor: int) -> str:
    number = [str(abs(factor))] if abs(factor) != 1 or not atoms else []
    return ("-" if factor < 0 else "+") + "*".join([*number, *map(_bracketed, atoms)])


def _bracketed(dim: str) -> str:
    return dim if re.fullmatch(r"[\w.?:]+|m(?:in|ax)\([^()]*\)", dim) else f"({dim})"
