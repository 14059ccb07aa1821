"""Holding the inputs that a user declares to the requirements.

A size that is not declared may be anything that works. So an input counts against a model only if
no choice of those sizes saves it.
"""

from collections.abc import Iterator, Sequence, Set
from contextlib import suppress

from onnxlint import limits
from onnxlint.errors import UndecidedError
from onnxlint.limits import LARGEST
from onnxlint.requirements.declared import Region
from onnxlint.symbolic.evaluation import Evaluator
from onnxlint.symbolic.formula import COMPARISONS, Form, Variable, variables_in
from onnxlint.symbolic.rewriting import Box, Rewriter, atoms_in, solved_for
from onnxlint.symbolic.search import Point, Search
from onnxlint.symbolic.size import Dim, Size, connected, negation, variable


def breaches(
    conditions: Sequence[Dim], region: Region, box: Box
) -> Iterator[tuple[Dim, Point | None]]:
    """Each that is broken, with the smallest input that does it; `None` if that is undecided.

    An input that breaks an earlier one is not held against a later one too.
    """
    box, declared = box | region.box, region.ranges.keys()
    met: list[Dim] = []
    for group in _tied(conditions, declared):
        sources = variables_in(*group)
        if sources.isdisjoint(declared):
            continue
        earlier = [each for each in met if not variables_in(each).isdisjoint(sources)]
        assumed = [*region.conditions(sources | variables_in(*earlier)), *earlier]
        used = {s: ends for s, ends in box.items() if s in sources | variables_in(*assumed)}
        found: tuple[Dim, Point | None] | None
        try:
            found = _Check(group, used, declared).breach(assumed)
        except UndecidedError:
            found = max(group, key=lambda condition: len(variables_in(condition))), None
        if found:
            yield found
        if found and found[1] is not None and sources <= declared:
            met += group


def exception(condition: Size, met: Sequence[Dim], region: Region, box: Box) -> Point | None:
    """The smallest declared input that meets `met` and not `condition`. Raises `UndecidedError`."""
    given = [other for other in met if not condition.variables.isdisjoint(variables_in(other))]
    given += region.conditions(variables_in(condition, *given))
    box = box | region.box
    used = {s: box.get(s, (0, LARGEST)) for s in sorted(variables_in(condition, *given))}
    return Search(limits.SOLVING_STEPS // 10).smallest([negation(condition), *given], used)


def contradictions(conditions: Sequence[Dim], box: Box) -> Iterator[Dim]:
    """Each that no input meets along with the earlier ones."""
    for group in _tied(conditions, set()):
        sources = variables_in(*group)
        used = {s: (min(low, 0), high) for s, (low, high) in box.items() if s in sources}
        search = Search(limits.SIMPLIFYING_STEPS)
        with suppress(UndecidedError):
            if search.satisfy(group, used) is None:
                yield group[_first_broken(search, group, used)]


def _first_broken(search: Search, conditions: Sequence[Dim], box: Box) -> int:
    """The position of the one that makes them impossible, given that they are together."""
    counts = range(1, len(conditions))
    failing = (n for n in counts if search.satisfy(conditions[:n], box) is None)
    return next(failing, len(conditions)) - 1


def _tied(conditions: Sequence[Dim], declared: Set[Variable]) -> list[list[Dim]]:
    """In groups that share no variable but the declared ones."""
    groups: list[tuple[set[Variable], list[Dim]]] = []
    for each in conditions:
        free = set(variables_in(each) - declared)
        joined = [group for group in groups if not free.isdisjoint(group[0])]
        groups = [group for group in groups if free.isdisjoint(group[0])]
        members = [member for _, others in joined for member in others]
        groups.append((free.union(*(names for names, _ in joined)), [*members, each]))
    return [members for _, members in groups]


class _Check:
    def __init__(self, conditions: Sequence[Dim], box: Box, declared: Set[Variable]) -> None:
        self._conditions = conditions
        self._box = box
        self._declared = {source: ends for source, ends in box.items() if source in declared}
        self._free = [source for source in box if source not in declared]
        self._search = Search(limits.SOLVING_STEPS)

    def breach(self, assumed: Sequence[Dim]) -> tuple[Dim, Point] | None:
        """Looks for an input that no way of choosing the free sizes tried so far saves."""
        doubts = list(assumed) if self._free else [*assumed, *map(negation, self._conditions)]
        while (point := self._search.smallest(doubts, self._declared)) is not None:
            fixed = self._box | {source: (value, value) for source, value in point.items()}
            if (saved := self._search.smallest(self._conditions, fixed)) is None:
                return self._conditions[_first_broken(self._search, self._conditions, fixed)], point
            doubts.append(negation(self._works_as(saved)))
        return None

    def _works_as(self, point: Point) -> Dim:
        """Where it works to choose the free sizes as at `point`, by a formula if one fits."""
        sizes = (each for each in self._conditions if isinstance(each, Size))
        limits_ = [
            atom.parts[0] for each in sizes for atom in atoms_in(each) if atom.form in COMPARISONS
        ]
        chosen: dict[Size, Dim] = {}
        for source in sorted(self._free, key=lambda each: point[each] > self._box[each][0]):
            formulas = (solved_for(each, variable(source)) for each in limits_)
            known = (Rewriter({}, chosen)(each) for each in formulas if each is not None)
            usable = (each for each in known if variables_in(each) <= self._declared.keys())
            fitting = (each for each in usable if Evaluator(point)(each) == point[source])
            chosen[variable(source)] = max(
                fitting, key=lambda e: isinstance(e, Size), default=point[source]
            )
        inside = (
            Size.at_most(self._box[s][0], chosen[variable(s)])
            & Size.at_most(chosen[variable(s)], self._box[s][1])
            for s in self._free
        )
        return connected(Form.ALL, (*map(Rewriter({}, chosen), self._conditions), *inside))
