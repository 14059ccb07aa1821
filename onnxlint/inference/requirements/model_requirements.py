"""All that one model requires of its inputs. It is worked out when it is first asked for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from onnxlint import limits
from onnxlint.errors import UndecidedError
from onnxlint.index.graph import Node
from onnxlint.index.model import Counterexample, Model, Requirement
from onnxlint.inference import inputs
from onnxlint.inference.requirements import checking
from onnxlint.inference.requirements.collecting import Claim, Collector
from onnxlint.inference.requirements.simplifying import simplify
from onnxlint.inference.requirements.stating import Statement, Stater
from onnxlint.inference.sizes.evaluation import Evaluator
from onnxlint.inference.sizes.formula import variables_in
from onnxlint.inference.sizes.rewriting import Box
from onnxlint.inference.sizes.search import Point, Search
from onnxlint.inference.sizes.size import negation
from onnxlint.inference.walk import Walk
from onnxlint.ranges import Declared


class Requirements:
    def __init__(self, model: Model, walk: Walk, ours: Callable[[Node], Node]) -> None:
        """`model` has no size bound. `ours` gives the user's node for each of its own."""
        self._model = model
        self._box = inputs.box_of(model, walk.known)
        collector = Collector(walk, model, self._box)
        self._claims = [claim._replace(node=ours(claim.node)) for claim in collector.claims]
        self.first_unknown = collector.first_unknown and ours(collector.first_unknown)

    @cached_property
    def listed(self) -> Sequence[Requirement]:
        """Past the limit, the longest are left out here, though they are still checked."""
        every = [each.requirement for each in self._statements]
        kept = sorted(every, key=lambda each: (each.is_trivial, len(each.text)))[
            : limits.REQUIREMENTS
        ]
        return [each for each in every if each in kept]

    @property
    def left_out(self) -> int:
        return len(self._statements) - len(self.listed)

    def counterexamples(self, declared: Declared) -> list[Counterexample]:
        ranges = inputs.ranges_of(self._model, declared)
        found = list(checking.breaches(self._statements, ranges, self._box)) if ranges else []
        if not found and self._claims:
            doubted = ranges.keys() | inputs.repeated_sizes(self._model)
            found += (
                (each, {}) for each in checking.contradictions(self._statements, doubted, self._box)
            )
        return [self._counterexample(*each) for each in found]

    def broken_at(self, node: Node, point: Point) -> frozenset[str]:
        """The sizes in the demands of a node that fail at these values, or may."""
        own = (claim for claim in self._claims if claim.node is node)
        sources = variables_in(*(claim.condition for claim in own if not _holds(claim, point)))
        return frozenset(map(str, sources))

    def _counterexample(self, statement: Statement, point: Point | None) -> Counterexample:
        requirement = statement.requirement
        if point is None:
            return Counterexample(None, requirement)
        sources = variables_in(statement.condition)
        own = {source: value for source, value in point.items() if source in sources} or point
        # The node that this very input fails at first, where the input alone shows that.
        for claim in self._claims if len(sources) == 1 else ():
            if claim.condition.variables == sources == own.keys() and not _holds(claim, own):
                requirement = requirement._replace(node=claim.node, reason=claim.reason)
                break
        named = {
            str(source) if source.is_size else source.name: value for source, value in own.items()
        }
        return Counterexample(named, requirement)

    @cached_property
    def _statements(self) -> list[Statement]:
        if not self._claims:
            return []
        single = [value.name for value in self._model.graph.inputs if inputs.holds_one(value)]
        stater, found = (
            Stater(inputs.first_axes(self._model), single),
            simplify(self._claims, self._box),
        )
        simple = [
            statement
            for source, (floor, _) in self._box.items()
            for unpadded in (False, True)
            if (claims := found.alone.get((source, unpadded)))
            for statement in stater.alone(source, claims, floor)
        ]
        simple += (stater.equal(first, others) for first, others in found.equal.items() if others)
        others = sorted(found.others, key=lambda claim: len(claim.condition.key))
        needed = _not_implied(simple, list(map(stater.general, others)), self._box)
        on_values = [each for each in needed if not each.requirement.sizes]
        return [*(each for each in needed if each.requirement.sizes), *_paired(on_values, stater)]


def _holds(claim: Claim, point: Point) -> bool:
    return claim.condition.variables <= point.keys() and bool(Evaluator(point)(claim.condition))


def _not_implied(
    simple: Sequence[Statement], others: Sequence[Statement], box: Box
) -> list[Statement]:
    """Where the budget does not settle it, a statement stays."""
    kept, tries = [*simple, *others], limits.REQUIREMENTS * 4
    for doubted in [*reversed(others[:tries]), *(each for each in simple if each.unpadded)]:
        sources = variables_in(doubted.condition)
        rest = [
            each.condition
            for each in kept[: len(simple) + tries]
            if each is not doubted
            and each.unpadded <= doubted.unpadded
            and not sources.isdisjoint(variables_in(each.condition))
        ]
        used = {
            source: ends for source, ends in box.items() if source in variables_in(*rest) | sources
        }
        with suppress(UndecidedError):
            if (
                Search(limits.SIMPLIFYING_STEPS).satisfy([negation(doubted.condition), *rest], used)
                is None
            ):
                kept = [each for each in kept if each is not doubted]
    return kept


def _paired(statements: Sequence[Statement], stater: Stater) -> Iterator[Statement]:
    """The lower and the upper bound on one input's elements become one."""
    left = list(statements)
    while left:
        each = left.pop(0)
        if left and (both := stater.between(each, left[0])):
            each, left = both, left[1:]
        yield each
