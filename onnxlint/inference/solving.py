"""What a symbolic size comes to when its names have values, and which values give a number."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from functools import lru_cache

from onnxlint.inference.symbols import Expression, is_nonnegative, names_in

LARGEST = 2**40  # No axis is this long.

# Even and odd, small and highly divisible: strides and padding treat each differently.
_TYPICAL = (4, 5, 32, 33, 224, 225, 2**10 * 3 * 5 * 7, 2**10 * 3 * 5 * 7 + 1)


def evaluate(dim: int | str, values: Mapping[str, int]) -> int:
    if not isinstance(dim, Expression):
        return values[dim] if isinstance(dim, str) else dim
    if dim.operation:
        return dim.operation(*(evaluate(operand, values) for operand in dim.operands))
    return sum(
        factor * math.prod(evaluate(atom, values) for atom in atoms)
        for atoms, factor in dim.terms.items()
    )


@lru_cache(maxsize=1024, typed=True)
def solutions(dim: str, wanted: int) -> range | None:
    """The values of its one name that make `dim` equal `wanted`; `None` if that is not simple."""
    name, *others = names_in(dim)
    if others or not _never_shrinks(dim):
        return None
    sizes = range(LARGEST)

    def result(size: int) -> int:
        return evaluate(dim, {name: size})

    return range(bisect_left(sizes, wanted, key=result), bisect_right(sizes, wanted, key=result))


def is_length(dim: str) -> bool:
    """Whether it cannot be negative, given that no axis that it is made of is empty."""
    at_one = dict.fromkeys(names_in(dim), 1)
    return is_nonnegative(dim) or (_never_shrinks(dim) and evaluate(dim, at_one) >= 0)


def levels_off(dim: str) -> bool:
    """Whether it stops growing with its names, as `min(512,n)` does."""
    large, larger = (dict.fromkeys(names_in(dim), size) for size in (LARGEST, 2 * LARGEST))
    return evaluate(dim, large) == evaluate(dim, larger)


def typically_differ(a: int | str, b: int | str) -> bool:
    """Whether they differ at each of a few typical sizes, with another size for each name."""
    names = sorted(names_in(a) | names_in(b))
    trials = ({name: size * (2 * i + 1) for i, name in enumerate(names)} for size in _TYPICAL)
    return all(evaluate(a, values) != evaluate(b, values) for values in trials)


def _never_shrinks(dim: int | str) -> bool:
    if not isinstance(dim, Expression):
        return True
    if dim.operation:
        return all(map(_never_shrinks, dim.operands))
    return all(
        factor > 0 and all(map(_never_shrinks, atoms))
        for atoms, factor in dim.terms.items()
        if atoms
    )
