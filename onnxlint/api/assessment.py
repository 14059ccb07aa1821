"""Everything that stands between one model and one target."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from onnxlint.analysis.dependence import Dependence
from onnxlint.analysis.facts import facts_of
from onnxlint.api.pieces import Split, split
from onnxlint.api.target import BaseTarget, Verdict
from onnxlint.index.graph import Node, Value
from onnxlint.index.model import Model
from onnxlint.inference.twins import Counterparts
from onnxlint.opsets.versions import newest_opsets


class Objection(NamedTuple):
    subject: Model | Node | Value
    node: Node | None  # The one that was asked about; None for the model as a whole.
    verdict: Verdict

    @property
    def operator(self) -> str | None:
        return self.node.operator if self.node else None


class Assessment:
    def __init__(self, target: BaseTarget, model: Model) -> None:
        self.target = target
        self.name = name = target.name
        self.label = f"{name.partition('@')[0]} {target.version}" if target.version else name
        self.unknown: list[Node] = []  # Of those asked about: it cannot tell whether they run.
        self._model = model
        self._adviser = target.for_model(model)
        self._graphs = target.graphs(model)

    def of(self, effect: str) -> list[Objection]:
        return [found for found in self._objections if found.verdict.effect == effect]

    def is_refused(self) -> bool:
        """It looks no further than the first thing that stops the model."""
        return any(found.verdict.effect == "error" for found in self._ask())

    @cached_property
    def split(self) -> Split | None:
        if not (moved := {found.node for found in self.of("cpu-fallback") if found.node}):
            return None
        graphs = [graph for graph in self._graphs if graph.reach != "never"]
        nodes = (node for graph in graphs for node in graph.nodes if not node.body)
        return split(graphs, {node for node in nodes if not self._folds(node)}, moved)

    @cached_property
    def _objections(self) -> list[Objection]:
        return list(self._ask())

    def _ask(self) -> Iterator[Objection]:
        """A target's limits see only numbers, so a declared range is also judged at its ends."""
        seen = set()
        for found in self._ask_as_it_is():
            seen.add(found.node)
            yield found
        for point, twin in facts_of(self._model).at_ends:
            ours = Counterparts(twin, self._model)
            where = "at " + ", ".join(f"{name}={size}" for name, size in point.items())
            known = set(seen)
            for _, node, verdict in Assessment(self.target, twin)._ask_as_it_is():
                if node and (node := ours(node)) not in known and node.graph.model is self._model:
                    seen.add(node)
                    detail = ", ".join(filter(None, [verdict.detail, where]))
                    yield Objection(node, node, replace(verdict, detail=detail, at=None))

    def _ask_as_it_is(self) -> Iterator[Objection]:
        self.unknown = []
        for verdict in self._adviser.obstacles(self._model):
            for obstacle in self._checked(verdict).obstacles:
                if obstacle.effect == "cpu-fallback":
                    raise TypeError(f'only `supports` of {self.name} can answer "cpu-fallback"')
                yield Objection(obstacle.at or self._model, None, obstacle)
        for node in (node for graph in self._graphs for node in graph.nodes if not node.function):
            verdict = Verdict.unknown() if _is_faulty(node) else self._adviser.supports(node)
            if self._checked(verdict).supported is None:
                self.unknown.append(node)
            for obstacle in verdict.obstacles:
                place = obstacle.at or node
                if node.graph.reach == "never":
                    # An optimizer drops the branch before the runtime looks for its kernels.
                    if obstacle.effect == "error":
                        yield Objection(place, node, replace(obstacle, effect="unverified"))
                elif obstacle.effect != "cpu-fallback" or not self._folds(node):
                    yield Objection(place, node, obstacle)

    def _folds(self, node: Node) -> bool:
        return all(map(self._model.cached(Dependence).folds, filter(None, node.outputs)))

    def _checked(self, verdict: Verdict) -> Verdict:
        if not isinstance(verdict, Verdict):
            raise TypeError(f"the target {self.name} answered {verdict!r}, which is not a Verdict")
        return verdict


def _is_faulty(node: Node) -> bool:
    """In a way that has nothing to do with the target, and that other rules report."""
    if node.fault or node.opset is None:
        return True
    return not 1 <= node.opset <= newest_opsets().get(node.domain, node.opset)
