"""All that one model requires of its inputs. It is worked out when it is first asked for."""

from collections.abc import Callable, Sequence
from functools import cached_property

from onnxlint import limits
from onnxlint.index.graph import Node
from onnxlint.index.model import Counterexample, Model, Requirement
from onnxlint.inference import inputs
from onnxlint.inference.walk import Walk
from onnxlint.ranges import Declared
from onnxlint.requirements import checking
from onnxlint.requirements.collecting import Claim, Collector
from onnxlint.requirements.stating import Statement
from onnxlint.requirements.summarizing import summarize
from onnxlint.symbolic.evaluation import Evaluator
from onnxlint.symbolic.formula import variables_in
from onnxlint.symbolic.rewriting import Box
from onnxlint.symbolic.search import Point


class Requirements:
    def __init__(self, model: Model, walk: Walk, ours: Callable[[Node], Node]) -> None:
        """`model` has no size bound. `ours` gives the user's node for each of its own."""
        self._model = model
        self._box: Box = {}
        self._claims: list[Claim] = []
        self.first_unknown: Node | None = None
        if any(each.outcomes for each in walk.passes.values()):
            self._box = inputs.box_of(model, walk.known)
            collector = Collector(walk, model, self._box)
            self._claims = [claim._replace(node=ours(claim.node)) for claim in collector.claims]
            self.first_unknown = collector.first_unknown and ours(collector.first_unknown)

    @cached_property
    def every(self) -> Sequence[Requirement]:
        return [statement.requirement for statement in self._statements]

    @cached_property
    def listed(self) -> Sequence[Requirement]:
        """Those that are printed. Past the limit, the longest are left out."""
        shortest = sorted(self.every, key=lambda each: (each.is_trivial, len(each.text)))
        return [each for each in self.every if each in shortest[: limits.REQUIREMENTS]]

    @property
    def left_out(self) -> int:
        return len(self._statements) - len(self.listed)

    def counterexamples(self, declared: Declared) -> list[Counterexample]:
        if not self._claims:
            return []
        ranges = inputs.ranges_of(self._model, declared)
        found = list(checking.breaches(self._statements, ranges, self._box)) if ranges else []
        if not found:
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
        return summarize(self._model, self._claims, self._box)


def _holds(claim: Claim, point: Point) -> bool:
    return claim.condition.variables <= point.keys() and bool(Evaluator(point)(claim.condition))
