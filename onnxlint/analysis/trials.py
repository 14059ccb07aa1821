"""The verdict on the declared inputs: proven, refuted by one of them, or open.

Reasoning comes first. What it leaves open is inferred again at single sizes, on which it is exact.
"""

from collections.abc import Callable, Mapping

from onnxlint import limits
from onnxlint.analysis.data_shapes import DataShapes
from onnxlint.analysis.dependence import Dependence
from onnxlint.index.model import Counterexample, Doubt, Requirement
from onnxlint.inference import inputs
from onnxlint.ranges import Declared
from onnxlint.requirements.collecting import Gap
from onnxlint.requirements.model_requirements import Requirements
from onnxlint.requirements.points import Points

_NODES_PER_TRIAL = 20  # What it costs to start one.


class Trials:
    """`infer` gives the requirements of the model with some of its sizes bound."""

    def __init__(
        self, declared: Declared, infer: Callable[[Mapping[str, int]], Requirements]
    ) -> None:
        self._declared = declared
        self._infer = infer
        self._refuted: list[Counterexample] = []
        self._gap: Gap | None = None  # The first that was left by the latest attempt to leave any.
        self._is_lasting = not declared.dims
        self._tried: set[tuple[int, ...]] = set()

    def verdict(self, free: Requirements) -> list[Counterexample]:
        """Those that refute it; or else one without an input, if it is open."""
        points, bound = Points(self._declared), self._declared.bound
        if self._settles(free, {}):
            return self._refuted
        # With fewer sizes free, reasoning may get further.
        if bound and points.count > 1 and self._settles(self._infer(bound), bound):
            return self._refuted
        cost = sum(len(graph.nodes) for graph in free.model.graphs) + _NODES_PER_TRIAL
        budget = max(limits.TRIED_NODES // cost, limits.FEWEST_TRIALS)
        if points.count <= budget and all(map(self._runs_at, points)):
            return []
        for point in points.telling(min(budget, limits.TELLING_TRIALS)):
            if not self._refuted and tuple(point.values()) not in self._tried:
                self._runs_at(point)
        return self._refuted or [self._open()]

    def _runs_at(self, point: Mapping[str, int]) -> bool:
        if not point:  # No size is declared, so there is nothing more to learn.
            return False
        self._tried.add(tuple(point.values()))
        is_settled = self._settles(self._infer(point), point)
        self._is_lasting |= not is_settled
        return is_settled and not self._refuted

    def _settles(self, required: Requirements, point: Mapping[str, int]) -> bool:
        """Whether the declared inputs with these sizes are proven, or refuted."""
        declared = self._declared.at(point)
        failure = required.failure(point) if point else None
        found = [failure] if failure else required.counterexamples(declared)
        self._refuted = [
            example._replace(input={**point, **example.input})
            for example in found
            if example.input is not None
        ]
        if self._refuted:
            return True
        gaps = [Gap(example.requirement.node, "steps") for example in found]
        gap = gaps[0] if gaps else _first_reached(required, declared)
        self._gap = gap or self._gap
        return gap is None

    def _open(self) -> Counterexample:
        assert self._gap
        node, doubt = self._gap.node, Doubt(self._gap.why, len(self._tried), self._is_lasting)
        text = f"{node.op_type} gets what it needs"
        demand = f"{node.op_type} must get what it needs"
        sizes = tuple(self._declared.dims)
        return Counterexample(None, Requirement("True", text, node, demand, "", sizes, doubt=doubt))


def _first_reached(required: Requirements, declared: Declared) -> Gap | None:
    """The first gap that the declared sizes or values reach, and that they do not close."""
    if not required.gaps:
        return None
    model = required.model
    dependence, shapes = model.cached(Dependence), DataShapes(model, required.walk)
    asked = {
        value
        for value in model.graph.inputs
        if value.name in declared.values
        or any(str(size) in declared.dims for _, size in inputs.axes_of(value))
    }
    undeclared = [value for value in model.fed_inputs if value.name not in declared.values]
    for gap in required.gaps:
        node = gap.node
        # Elements that nobody declared may be anything that works.
        unread = filter(None, map(node.input, gap.unread))
        if shapes.reach(node) or any(shapes.is_data(value, undeclared) for value in unread):
            continue
        is_reached = node.graph.owner or not asked.isdisjoint(dependence.inputs(node.reads))
        if asked and is_reached and not required.closes(gap, declared):
            return gap._replace(node=required.ours(node))
    return None
