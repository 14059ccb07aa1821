"""The declared input at which an amount is greatest, by branch and bound.

That need not be the top corner: assumptions may cut it off, and a size may shrink as another grows.
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple, TypeAlias

from onnxlint import limits
from onnxlint.describe.greatest import Greatest, Sum
from onnxlint.requirements.declared import Region
from onnxlint.symbolic.evaluation import Evaluator
from onnxlint.symbolic.formula import Variable, variables_in
from onnxlint.symbolic.rewriting import Rewriter
from onnxlint.symbolic.search import Point
from onnxlint.symbolic.size import Dim, Size, from_terms, high, low

_Part: TypeAlias = dict[Variable, Sequence[range]]


class Maximum(NamedTuple):
    point: Point | None  # The best that was found.
    amount: int  # At that point.
    ceiling: float  # No input passes it. It is `amount`, unless the search was cut short.


def maximum(amount: Greatest, region: Region) -> Maximum:
    """`region` has each of the amount's sizes. The part that promises most is halved first."""
    best = Maximum(None, -1, math.inf)
    bounds, order = cache(_bounds), count()
    queue: list[tuple[float, int, _Part, Sequence[Sum]]] = []

    def most(terms: Sum, ends: dict[Variable, tuple[int, int]]) -> float:
        return sum(
            factor * bounds(atoms, *((s, ends[s]) for s in variables_in(*atoms)))[factor > 0]
            for atoms, factor in terms.items()
        )

    def visit(part: _Part, sums: Sequence[Sum]) -> None:
        nonlocal best
        ends = Region(part).box
        if 0 in map(Rewriter(ends), region.assumed):
            return
        ceilings = [most(terms, ends) for terms in sums]
        sums = [terms for terms, top in zip(sums, ceilings, strict=True) if top > best.amount]
        for corner in _corners(part, region) if sums else ():
            value = Evaluator(corner)
            if all(map(value, region.assumed)):
                if (found := max(_total(terms, value) for terms in sums)) > best.amount:
                    best = best._replace(point=corner, amount=found)
                break
        if sums and any(least < greatest for least, greatest in ends.values()):
            heapq.heappush(queue, (-max(ceilings), -next(order), part, sums))

    whole: _Part = {s: sorted(spans, key=lambda r: r[-1]) for s, spans in region.ranges.items()}
    visit(whole, amount.sums)
    used = variables_in(*(atom for terms in amount.sums for atoms in terms for atom in atoms))
    for _ in range(limits.SOLVING_STEPS):
        if not queue or -queue[0][0] <= best.amount:
            break
        *_, part, sums = heapq.heappop(queue)
        source = _to_halve(part, region, used)
        for half in _halves(part[source]):
            visit(part | {source: half}, sums)
    return best._replace(ceiling=max(best.amount, -queue[0][0] if queue else 0))


def _bounds(
    atoms: tuple[Size, ...], *ends: tuple[Variable, tuple[int, int]]
) -> tuple[float, float]:
    product = Rewriter(dict(ends))(from_terms({atoms: 1}))
    return low(product), high(product)


def _total(terms: Sum, value: Evaluator) -> int:
    return sum(math.prod(map(value, atoms), start=factor) for atoms, factor in terms.items())


def _top(part: _Part) -> Point:
    return {source: greatest for source, (_, greatest) in Region(part).box.items()}


def _broken(part: _Part, region: Region) -> list[Dim]:
    """The assumptions that its top corner does not meet."""
    value = Evaluator(_top(part))
    return [condition for condition in region.assumed if not value(condition)]


def _corners(part: _Part, region: Region) -> Iterator[Point]:
    """The top one, and then those that give way to the assumptions."""
    yield (top := _top(part))
    tied = variables_in(*_broken(part, region))
    least = {source: ends[0] for source, ends in Region(part).box.items() if source in tied}
    yield from (top | {source: size} for source, size in least.items())
    yield top | least


def _to_halve(part: _Part, region: Region, used: frozenset[Variable]) -> Variable:
    """The size with the most values, of those that keep the ceiling from being reached."""
    values = {source: sum(map(len, spans)) for source, spans in part.items()}
    tied = variables_in(*_broken(part, region))
    return max(part, key=lambda s: (values[s] > 1, s in tied, s in used, values[s]))


def _halves(spans: Sequence[range]) -> list[Sequence[range]]:
    if len(spans) > 1:
        return [spans[: len(spans) // 2], spans[len(spans) // 2 :]]
    [span] = spans
    return [[span[: len(span) // 2]], [span[len(span) // 2 :]]]
