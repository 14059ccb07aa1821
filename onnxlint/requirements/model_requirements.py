"""All that one model requires of its inputs. It is worked out when it is first asked for."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import starmap

from onnxlint import limits
from onnxlint.errors import UndecidedError
from onnxlint.index.graph import Node
from onnxlint.index.model import Counterexample, Model, Requirement
from onnxlint.inference import inputs
from onnxlint.inference.walk import Walk
from onnxlint.observations import Fault
from onnxlint.ranges import Declared
from onnxlint.requirements import checking
from onnxlint.requirements.collecting import Claim, Collector, Gap
from onnxlint.requirements.declared import Region
from onnxlint.requirements.stating import Statement, avoiding
from onnxlint.requirements.summarizing import summarize
from onnxlint.symbolic.evaluation import Evaluator
from onnxlint.symbolic.formula import Variable, variables_in
from onnxlint.symbolic.rewriting import Box
from onnxlint.symbolic.search import Point
from onnxlint.symbolic.size import UNKNOWN, Size


class Requirements:
    def __init__(self, model: Model, walk: Walk, ours: Callable[[Node], Node]) -> None:
        """`ours` gives the user's node for each of this model's own."""
        self.model, self.walk, self.ours = model, walk, ours
        self.gaps: list[Gap] = []
        self.box = inputs.box_of(model, walk.known)
        self._claims: list[Claim] = []
        if walk.passes[model.graph].outcomes:
            collector = Collector(walk, model, self.box)
            self._claims = [claim._replace(node=ours(claim.node)) for claim in collector.claims]
            self.gaps = collector.gaps

    @cached_property
    def first_unknown(self) -> Node | None:
        """From here on, the list may be incomplete."""
        gaps = (gap for gap in self.gaps if gap.why != "limit")
        left = (gap for gap in gaps if self.suspect(gap, Region({})) is not None)
        return next((self.ours(gap.node) for gap in left), None)

    def suspect(self, gap: Gap, region: Region) -> dict[str, int] | None:
        """Declared sizes at which the requirements are met and the gap is one; none, if at any."""
        if not isinstance(gap.unless, Size) or gap.unless is UNKNOWN:
            return None if gap.unless == 1 else {}
        # A size that is not declared may be anything that works.
        if gap.why == "limit" and not gap.unless.variables <= region.ranges.keys():
            return None
        met = [statement.condition for statement in self.statements if not statement.unpadded]
        try:
            point = checking.exception(gap.unless, met, region, self.box)
        except UndecidedError:
            return {}
        own = (s for s in gap.unless.variables if s.is_size and s in region.ranges)
        return None if point is None else {str(source): point[source] for source in sorted(own)}

    def example(self, region: Region, floors: Mapping[Variable, int]) -> Point | None:
        """The smallest declared sizes from these on that meet the requirements, if any is found."""
        box = {
            source: (min(max(least, floors.get(source, 0)), most), most)
            for source, (least, most) in (self.box | region.box).items()
            if source.is_size
        }
        return region.example([statement.condition for statement in self.statements], box)

    def failure(self, point: Mapping[str, int]) -> Counterexample | None:
        """A node that every run gets to, and that fails with these sizes bound."""
        for graph in self.model.graphs:
            for seen in self.walk.passes[graph].observations:
                node, fault = seen.subject, seen.detail
                is_sure = graph.reach == "always" and seen.effect == "fails"
                if is_sure and isinstance(node, Node) and isinstance(fault, Fault):
                    axes = {str(size): axis for size, axis in inputs.first_axes(self.model).items()}
                    return Counterexample({**point}, avoiding(point, axes, self.ours(node), fault))
        return None

    @cached_property
    def every(self) -> Sequence[Requirement]:
        return [statement.requirement for statement in self.statements]

    @cached_property
    def listed(self) -> Sequence[Requirement]:
        """Those that are printed. Past the limit, the longest are left out."""
        shortest = sorted(self.every, key=lambda each: (each.is_trivial, len(each.text)))
        return [each for each in self.every if each in shortest[: limits.REQUIREMENTS]]

    @property
    def left_out(self) -> int:
        return len(self.statements) - len(self.listed)

    def counterexamples(self, declared: Declared) -> list[Counterexample]:
        if not self._claims:
            return []
        region = Region.of(self.model, declared)
        stated = {statement.condition: statement for statement in reversed(self.statements)}
        conditions = [statement.condition for statement in self.statements]
        found = [(stated[c], point) for c, point in checking.breaches(conditions, region, self.box)]
        if not found:
            doubted = region.ranges.keys() | inputs.repeated_sizes(self.model)
            firm = [
                s for s in self.statements if not s.unpadded and doubted.isdisjoint(s.variables)
            ]
            found += ((statement, {}) for statement in _contradicting(firm, self.box))
        distinct: dict[object, Counterexample] = {}
        for example in starmap(self._counterexample, found):
            distinct.setdefault((example.requirement.node, repr(example.input)), example)
        return list(distinct.values())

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
    def statements(self) -> list[Statement]:
        if not self._claims:
            return []
        return summarize(self.model, self._claims, self.box)


def _contradicting(statements: Sequence[Statement], box: Box) -> Iterator[Statement]:
    """One that stands alone on its sizes has been solved already, and is 0 if nothing meets it."""
    uses = Counter(source for statement in statements for source in statement.variables)
    tied = [s for s in statements if s.condition != 0 and any(uses[v] > 1 for v in s.variables)]
    broken = {0, *checking.contradictions([statement.condition for statement in tied], box)}
    return (statement for statement in statements if statement.condition in broken)


def _holds(claim: Claim, point: Point) -> bool:
    return claim.condition.variables <= point.keys() and bool(Evaluator(point)(claim.condition))
