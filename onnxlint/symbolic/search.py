"""Finding values that meet some conditions, or showing that there are none.

Conditions on one variable are decided by their period. Those on several are split into cases until
they are: by alternatives, by the side that a `min` takes, by remainders, and last by halving.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from onnxlint.errors import UndecidedError
from onnxlint.symbolic import periods
from onnxlint.symbolic.evaluation import Evaluator, fits_int64
from onnxlint.symbolic.formula import CONDITIONS, Form, Variable, variables_in
from onnxlint.symbolic.rewriting import (
    Box,
    Rewriter,
    atoms_in,
    conjuncts,
    is_linear,
    solved_for,
)
from onnxlint.symbolic.size import UNKNOWN, Dim, Size, negation, variable

Point = dict[Variable, int]
_MOST_TRIED = 2**16  # Points that are quicker to try than to reason about.
_STEP_LENGTH = 4000  # Conditions of about this many characters cost one more step.


class _Case(NamedTuple):
    conditions: Sequence[Dim]
    box: Box
    # A variable that was replaced, and its value in terms of what the case finds.
    replaced: tuple[Variable, Dim] | None = None


class Search:
    """All that one is asked shares a budget of steps. Past it, it raises `UndecidedError`."""

    def __init__(self, steps: int) -> None:
        self._steps = steps

    def smallest(self, conditions: Sequence[Dim], box: Box) -> Point | None:
        """The first variable of `box` is as small as it can be, then the second, and so on."""
        if (point := self.satisfy(conditions, box)) is None:
            return None
        box = dict(box)
        for source, (least, _) in box.items():
            limit = point[source] - 1  # What is found is mostly the least already.
            while least < point[source]:
                if (better := self.satisfy(conditions, box | {source: (least, limit)})) is None:
                    least = limit + 1
                point = better or point
                limit = (least + point[source] - 1) // 2
            box[source] = least, least
        return point

    def satisfy(self, conditions: Sequence[Dim], box: Box) -> Point | None:
        """A value from `box` for each of its variables, with which all conditions hold."""
        length = sum(len(each.key) + 200 for each in conditions if isinstance(each, Size))
        self._steps -= 1 + length // _STEP_LENGTH
        parts = conjuncts(map(Rewriter(box), conditions))
        if 0 in parts:
            return None
        if self._steps < 0 or UNKNOWN in parts:
            raise UndecidedError("the requirements cannot be decided within the limit of steps")
        if (narrowed := _narrow([part for part in parts if isinstance(part, Size)], box)) is None:
            return None
        left, tight = narrowed
        corner = {source: least for source, (least, _) in tight.items()}
        if all(map(Evaluator(corner), left)):
            return corner
        if _can_be_tried(left, tight):
            return _try_all(left, tight, corner)
        is_tighter = any(tight[source] != box[source] for source in variables_in(*left))
        for case in [_Case(left, tight)] if is_tighter else _cases(left, tight):
            try:
                found = self.satisfy(case.conditions, case.box)
            except RecursionError:
                raise UndecidedError("the requirements have too many cases") from None
            if found is not None and case.replaced:
                found[case.replaced[0]] = Evaluator(found)(case.replaced[1])
            if found is not None:
                return found
        return None


def _narrow(conditions: Sequence[Size], box: Box) -> tuple[list[Size], Box] | None:
    """Tightens `box` by the conditions on one variable. Gives the conditions that still matter."""
    alone = defaultdict(list)
    for each in conditions:
        alone[min(each.variables) if len(each.variables) == 1 else None].append(each)
    left, box = alone.pop(None, []), dict(box)
    shared = variables_in(*left)
    for source, own in alone.items():
        assert source
        if (found := periods.stretches(tuple(own))) is not None:
            if (ends := periods.ends(found, *box[source])) is None:
                return None
            box[source] = ends
        if found is None or source in shared:
            left += own
    return left, box


def _can_be_tried(conditions: Sequence[Size], box: Box) -> bool:
    ends = [box[source] for source in variables_in(*conditions)]
    is_small = all(least >= -_MOST_TRIED and most <= _MOST_TRIED for least, most in ends)
    count = math.prod(most - least + 1 for least, most in ends)
    return is_small and count <= _MOST_TRIED and len(ends) < 32 and fits_int64(conditions)


def _try_all(conditions: Sequence[Size], box: Box, corner: Point) -> Point | None:
    sources = [source for source in box if source in variables_in(*conditions)]
    axes = np.meshgrid(*(np.arange(box[s][0], box[s][1] + 1) for s in sources), indexing="ij")
    grid = {source: axis.reshape(-1) for source, axis in zip(sources, axes, strict=True)}
    hits = np.flatnonzero(math.prod(map(Evaluator(grid), conditions)))
    return corner | {s: int(values[hits[0]]) for s, values in grid.items()} if hits.size else None


def _cases(conditions: Sequence[Size], box: Box) -> Iterator[_Case]:
    """Simpler problems, of which one has a solution if this one has."""
    ways: tuple[Callable[[Sequence[Size], Box], list[_Case]], ...] = (
        *(_by_equality, _by_alternatives, _by_bounds, _by_sides, _by_remainders, _by_halves),
    )
    return iter(next(filter(None, (way(conditions, box) for way in ways))))


def _by_equality(conditions: Sequence[Size], box: Box) -> list[_Case]:
    for each in (each for each in conditions if each.form is Form.ZERO):
        for source in sorted(each.variables):
            if (value := solved_for(each.parts[0], variable(source))) is not None:
                rewrite, (least, most) = Rewriter(box, {variable(source): value}), box[source]
                inside = Size.at_most(least, value), Size.at_most(value, most)
                return [_Case([*map(rewrite, conditions), *inside], box, (source, value))]
    return []


def _by_alternatives(conditions: Sequence[Size], box: Box) -> list[_Case]:
    for each in (each for each in conditions if len(each.variables) > 1):
        alternatives = each.operands if each.form is Form.ANY else ()
        if each.form is Form.NONZERO and is_linear(each.parts[0]):
            alternatives = Size.at_most(each.parts[0], -1), Size.at_most(1, each.parts[0])
        if alternatives:
            others = [other for other in conditions if other is not each]
            return [_Case([*others, alternative], box) for alternative in alternatives]
    return []


def _by_bounds(conditions: Sequence[Size], box: Box) -> list[_Case]:
    """A variable that is only ever bounded has a value if no lower bound passes an upper one."""
    for source in sorted(variables_in(*conditions)):
        lower: list[Dim] = [box[source][0]]
        upper: list[Dim] = [box[source][1]]
        atom, others = variable(source), []
        for each in conditions:
            if source not in each.variables:
                others.append(each)
            elif (
                each.form is Form.NONNEGATIVE
                and (end := solved_for(each.parts[0], atom)) is not None
            ):
                (lower if each.parts[0].terms[atom,] > 0 else upper).append(end)
            else:
                break
        else:
            ordered = [Size.at_most(a, b) for a in lower for b in upper]
            return [_Case([*others, *ordered], box, (source, reduce(Size.maximum, lower)))]
    return []


def _by_sides(conditions: Sequence[Size], box: Box) -> list[_Case]:
    for atom in _inner_atoms(conditions):
        if sides := _sides(atom):
            return [
                _Case([*map(Rewriter(box, {atom: value}), conditions), condition], box)
                for condition, value in sides
            ]
    return []


def _sides(atom: Size) -> list[tuple[Dim, Dim]]:
    """The two values that an atom chooses between, each with its condition."""
    if atom.form in (Form.MINIMUM, Form.MAXIMUM):
        a, b = atom.operands
        choice = Size.at_most(a, b) if atom.form is Form.MINIMUM else Size.at_most(b, a)
    elif atom.form is Form.BROADCAST:
        b, *rest = atom.operands
        choice, a = Size.equal(b, 1), reduce(Size.broadcast, rest)
    elif atom.form is Form.WHERE:
        choice, a, b = atom.operands
    elif atom.form in CONDITIONS:
        choice, a, b = atom, 1, 0
    else:
        return []
    return [(choice, a), (negation(choice), b)]


def _inner_atoms(conditions: Sequence[Size]) -> Iterator[Size]:
    """Those in the arithmetic of conditions on several variables."""
    for each in conditions:
        if len(each.variables) > 1 and each.form is not Form.ANY:
            yield from atoms_in(each.parts[0])


def _by_remainders(conditions: Sequence[Size], box: Box) -> list[_Case]:
    for atom in _inner_atoms(conditions):
        dividend, divisor = atom.operands if atom.form is Form.QUOTIENT else (0, None)
        if not (isinstance(divisor, int) and isinstance(dividend, Size)):
            continue
        prime = next((factor for factor in range(2, 64) if divisor % factor == 0), None)
        source = min(dividend.variables)
        if prime and box[source][1] - box[source][0] >= prime:
            return [_with_remainder(conditions, box, source, prime, rest) for rest in range(prime)]
    return []


def _with_remainder(
    conditions: Sequence[Size], box: Box, source: Variable, step: int, rest: int
) -> _Case:
    """The variable then stands for its quotient."""
    least, most = box[source]
    box = box | {source: (-((rest - least) // step), (most - rest) // step)}
    value = variable(source, *box[source]) * step + rest
    return _Case([*map(Rewriter(box, {variable(source): value}), conditions)], box, (source, value))


def _by_halves(conditions: Sequence[Size], box: Box) -> list[_Case]:
    """The lower part is kept short, since small values are the likeliest to do."""
    source = min(sorted(variables_in(*conditions)), key=lambda each: box[each][1] - box[each][0])
    least, most = box[source]
    middle = min((least + most) // 2, least + abs(least) + 8)
    return [
        _Case(conditions, box | {source: part}) for part in ((least, middle), (middle + 1, most))
    ]
