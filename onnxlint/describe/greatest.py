"""An amount that is the greatest of several sums over the inputs' sizes, as a peak is."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from onnxlint.symbolic.size import Size

Sum: TypeAlias = Mapping[tuple[Size, ...], int]  # It is no `Size`, as those are limited in length.
CEILING = 2**80  # Functions that each call the next twice would double a sum without end.
_MOST_SUMS = 200


class Greatest:
    """A sum is left out if another is at least as large at every size."""

    def __init__(self, *sums: Sum, is_exact: bool = True) -> None:
        self.sums = sums
        self.is_exact = is_exact  # If not, there were too many to keep apart.

    def __add__(self, other: "Greatest | int") -> "Greatest":
        other = as_greatest(other)
        exact = self.is_exact and other.is_exact
        sums = [_added(ours, theirs) for ours in self.sums for theirs in other.sums]
        if len(self.sums) > 1 and len(other.sums) > 1:
            return greatest(*(Greatest(terms, is_exact=exact) for terms in sums))
        return Greatest(*sums, is_exact=exact)

    __radd__ = __add__

    def __sub__(self, other: "Greatest | int") -> "Greatest":
        """`other` must be a single sum."""
        [terms] = as_greatest(other).sums
        return self + Greatest({atoms: -factor for atoms, factor in terms.items()})

    def __rsub__(self, other: int) -> "Greatest":
        return as_greatest(other) - self


def as_greatest(amount: Greatest | int) -> Greatest:
    return amount if isinstance(amount, Greatest) else Greatest({(): amount} if amount else {})


def greatest(*amounts: Greatest | int) -> Greatest:
    first, *others = parts = list(map(as_greatest, amounts))
    kept, is_exact = list(first.sums), all(part.is_exact for part in parts)
    for terms in (terms for other in others for terms in other.sums):
        if not any(_covers(rival, terms) for rival in reversed(kept)):
            kept = [*(rival for rival in kept if not _covers(terms, rival)), terms]
        if len(kept) > _MOST_SUMS:
            kept, is_exact = [_envelope(kept)], False
    return Greatest(*kept, is_exact=is_exact)


def _added(ours: Sum, theirs: Sum) -> Sum:
    total = dict(ours)
    for atoms, factor in theirs.items():
        if factor := total.pop(atoms, 0) + factor:
            total[atoms] = min(factor, CEILING)
    return total


def _covers(larger: Sum, smaller: Sum) -> bool:
    """Whether that shows term by term."""
    if any(larger.get(atoms, 0) < factor for atoms, factor in smaller.items()):
        return False
    spare = ((atoms, factor - smaller.get(atoms, 0)) for atoms, factor in larger.items())
    return all(more > 0 and all(atom.low >= 0 for atom in atoms) for atoms, more in spare if more)


def _envelope(sums: Iterable[Sum]) -> Sum:
    """Each term with the largest factor that it has."""
    found: dict[tuple[Size, ...], int] = {}
    for terms in sums:
        found |= {atoms: max(n, found.get(atoms, n)) for atoms, n in terms.items()}
    return found
