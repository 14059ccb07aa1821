"""The verdict on the declared inputs: proven, refuted by one of them, or open.

Reasoning comes first. What it leaves open is inferred again at single sizes, on which it is exact.
"""

from collections.abc import Callable, Iterator
from typing import Any

from onnxlint import limits
from onnxlint.analysis.open_gaps import OpenGaps
from onnxlint.analysis.witnesses import Witnesses
from onnxlint.index.model import Counterexample, Doubt, Model, Requirement
from onnxlint.phrases import quoted
from onnxlint.ranges import Declared
from onnxlint.requirements.collecting import Gap, reason_for
from onnxlint.requirements.declared import Region
from onnxlint.requirements.model_requirements import Requirements
from onnxlint.requirements.points import Point, Points

_NODES_PER_TRIAL = 20  # What it costs to start one.
Verdict = list[Counterexample] | None  # Those that refute it; none if it is proven; `None` if open.


def most_trials(model: Model) -> int:
    cost = sum(len(graph.nodes) for graph in model.graphs) + _NODES_PER_TRIAL
    return max(limits.TRIED_NODES // cost, limits.FEWEST_TRIALS)


class Trials:
    """`infer` gives the requirements of the model with some of its sizes bound."""

    def __init__(
        self,
        free: Requirements,
        declared: Declared,
        infer: Callable[[Point], Requirements],
        witnesses: Callable[[], Witnesses],
    ) -> None:
        self._free = free
        self._declared = declared
        self._infer = infer
        self._witnesses = witnesses
        self._gap: Gap | None = None  # The first that was left by the latest attempt to leave any.
        self._is_lasting = False
        self._tried: dict[frozenset[tuple[str, int]], Verdict] = {}
        self._budget = most_trials(free.model)

    def verdict(self) -> list[Counterexample]:
        """Those that refute it; or else one without an input, if it is open."""
        for attempt in self._attempts():
            if attempt is not None:
                return attempt
        return [self._open()]

    def _attempts(self) -> Iterator[Verdict]:
        yield self._reason(self._free, {})
        yield self._shown_by_elements()
        yield self._at(bound := self._declared.bound)  # With fewer sizes free, it may get further.
        dims, few = {**self._declared.dims}, min(self._budget, limits.TELLING_TRIALS)
        # A size that reasoning copes with need not be tried value by value.
        for name in sorted(dims.keys() - bound, key=lambda n: (-Points({n: dims[n]}).count, n)):
            others = {other: ranges for other, ranges in dims.items() if other != name}
            if Points(dims).count > few and others.keys() - bound:
                middle = {
                    other: ranges[-1][len(ranges[-1]) // 2] for other, ranges in others.items()
                }
                if (found := self._at(middle)) is not None:
                    yield found or None
                    dims = others
        for points in map(Points, (dims, self._declared.dims)):
            if points.count <= self._budget:
                yield next((found for found in map(self._at, points) if found != []), [])
        yield from (self._at(point) or None for point in points.telling(few))

    def _shown_by_elements(self) -> Verdict:
        """An index that no formula gives may be seen to leave its table."""
        if not (self._gap and (demand := self._gap.demand) and (within := demand.within)):
            return None
        node = self._gap.node
        if (found := self._witnesses().outside(node, *within)) is None:
            return None
        fills = {value.name: filling.number for value, filling in found.fillings.items()}
        given = {name: n for name, n in fills.items() if n is not None}
        if given != fills:
            return None
        name = quoted((node.inputs[within.position] or node.reads[0]).name)
        said = f"each element of {name} ", f" from {within.low} to {within.high}"
        reason = f"{reason_for(demand.because, node) or 'as an operand'}, but one is {found.result}"
        needed = Requirement("True", "is".join(said), node, "must be".join(said), reason, ())
        numbers: dict[str, Any] = {n: int(v) if v % 1 == 0 else v for n, v in given.items()}
        return [Counterexample({**found.sizes, **numbers}, needed)]

    def _at(self, point: Point) -> Verdict:
        if not Region.of(self._free.model, self._declared.at(point)).admits():
            return []
        point = {name: point[name] for name in self._declared.dims if name in point}
        if (key := frozenset(point.items())) not in self._tried:
            required = self._infer(point)
            failure = required.failure(point) if point else None
            self._tried[key] = found = [failure] if failure else self._reason(required, point)
            self._is_lasting |= found is None and len(point) == len(self._declared.dims)
        return self._tried[key]

    def _reason(self, required: Requirements, fixed: Point) -> Verdict:
        """On the declared inputs that have the `fixed` sizes.

        A formula may be off at single sizes, such as 0. So each input that it accuses, or cannot
        vouch for, is inferred by itself, and set aside if it runs.
        """
        declared = self._declared.at(fixed)
        while len(self._tried) <= self._budget * 2:
            found = required.counterexamples(declared)
            accused = [e._replace(input=fixed | e.input) for e in found if e.input is not None]
            suspects = [self._point(example.input or {}) for example in accused]
            if not accused:
                unsolved: list[tuple[Gap, Point]] = [
                    (Gap(e.requirement.node, "steps"), {}) for e in found
                ]
                gap, suspect = unsolved[0] if unsolved else OpenGaps(required, declared).first()
                if gap is None:
                    return []
                self._gap, suspects = gap, [self._point(fixed | suspect)]
            # One that says no more than what is fixed already cannot be looked into.
            verdicts = [self._at(p) if p.keys() - fixed.keys() else None for p in suspects]
            if verdicts != [[]] * len(verdicts):
                upheld = [e for e, verdict in zip(accused, verdicts, strict=False) if verdict != []]
                return upheld or verdicts[0]
            for suspect in suspects:
                declared = declared.without(suspect)
            self._gap = Gap(accused[0].requirement.node, "limit") if accused else self._gap
            if len(declared.assumed) > len(self._declared.assumed) + limits.TELLING_TRIALS:
                break
        return None

    def _point(self, example: Point) -> Point:
        return {name: size for name, size in example.items() if name in self._declared.dims}

    def _open(self) -> Counterexample:
        assert self._gap
        singles = sum(0 < len(point) == len(self._declared.dims) for point in self._tried)
        node, doubt = self._gap.node, Doubt(self._gap.why, singles, self._is_lasting)
        text = f"{node.op_type} gets what it needs"
        demand = f"{node.op_type} must get what it needs"
        sizes = tuple(self._declared.dims)
        return Counterexample(None, Requirement("True", text, node, demand, "", sizes, doubt=doubt))
