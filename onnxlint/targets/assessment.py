"""Everything that stands between one model and one target, be that a table or a plugin."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from onnxlint.api.target import Target, Verdict
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model
from onnxlint.opsets.versions import newest_opsets
from onnxlint.phrases import counted
from onnxlint.targets import remedies, spans
from onnxlint.targets.demands import Placed, check_demand, check_ir_version
from onnxlint.targets.judge import LACKS_OPERATOR, Judge, Obstacles, Survey
from onnxlint.targets.obstacle import Effect, Obstacle
from onnxlint.targets.pieces import count_pieces
from onnxlint.targets.profile import Profile


class Finding(NamedTuple):
    subject: Model | Node | Value
    operator: str | None  # None for what stops the model as a whole.
    obstacle: Obstacle


class Split(NamedTuple):
    """How a model is shared between a target and its fallback."""

    moved: int
    nodes: int
    pieces: int

    def __str__(self) -> str:
        share = self.moved / self.nodes
        percent = "under 1%" if share < 0.01 else f"{math.floor(share * 100)}%"
        moved = f"{self.moved:,} of {counted(self.nodes, 'node')} ({percent})"
        cut = f", which cuts the graph into {self.pieces:,} pieces" if self.pieces > 1 else ""
        return f"{moved} {'falls' if self.moved == 1 else 'fall'} back to the CPU{cut}"


@dataclass(frozen=True)
class Assessment:
    name: str
    label: str  # The target's name and version.
    errors: Sequence[Finding]
    fallbacks: Sequence[Finding]
    doubts: Sequence[Finding]
    wrong_results: Sequence[Finding]
    unknown: Sequence[Node]  # The target cannot tell whether these run.
    split: Split | None


def label_of(target: Target) -> str:
    return f"{target.name.partition('@')[0]} {target.version}" if target.version else target.name


class Assessor:
    """Assesses one model, for any number of targets."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._survey = Survey()
        self._assessments: dict[int, tuple[Target, Assessment]] = {}
        self._judge = cache(lambda target: Judge(target, self._survey))

    def assess(self, target: Target) -> Assessment:
        # A plugin's target need not be hashable.
        if id(target) not in self._assessments:
            self._assessments[id(target)] = target, self._assess(target)
        return self._assessments[id(target)][1]

    def accepts(self, target: Profile) -> bool:
        """Whether nothing stops the model. It looks no further than the first thing that does."""
        if any(obstacle.is_fatal for _, obstacle in self.model_obstacles(target)):
            return False
        nodes = (node for graph in self._scopes(target) for node in graph.nodes)
        return not any(each.is_fatal for node in nodes for each in self._at(target, node) or ())

    def model_obstacles(self, target: Target) -> Iterator[Placed]:
        if not isinstance(target, Profile):
            for verdict in target.obstacles(self._model):
                yield from ((self._model, each) for each in _from_verdict(target, verdict) or ())
            return
        said, scopes = set(), self._scopes(target)
        for each in filter(None, (target, target.fallback)):
            found = list(check_ir_version(each.ir_max, self._model))
            for demand in each.demands:
                found += check_demand(demand, self._model, scopes)
            # A table may repeat the ceilings of its fallback.
            yield from (placed for placed in found if placed not in said)
            said.update(found)

    def _assess(self, target: Target) -> Assessment:
        findings = [Finding(place, None, each) for place, each in self.model_obstacles(target)]
        unknown = []
        for graph in self._scopes(target):
            for node in graph.nodes:
                if (found := self._at(target, node)) is None:
                    unknown.append(node)
                elif found:
                    findings += (Finding(node, node.operator, each) for each in found)
        if isinstance(target, Profile):
            findings = list(self._with_remedies(target, findings))

        def of(*effects: Effect) -> list[Finding]:
            return [each for each in findings if each.obstacle.effect in effects]

        moved = {each.subject for each in of(Effect.FALLBACK) if isinstance(each.subject, Node)}
        return Assessment(
            target.name,
            label_of(target),
            of(Effect.REFUSAL, Effect.ERROR),
            of(Effect.FALLBACK),
            of(Effect.UNVERIFIED),
            of(Effect.WRONG_RESULT),
            unknown,
            self._split(target, moved) if moved else None,
        )

    def _at(self, target: Target, node: Node) -> Obstacles:
        if node.function:
            return ()
        if _is_faulty(node):
            return None
        if not isinstance(target, Profile):
            found = _from_verdict(target, target.supports(node))
        else:
            found = self._judge(target).obstacles(node)
        if not found:
            return found
        if node.graph.reach == "never":
            # An optimizer drops the branch before the runtime looks for its kernels.
            return [each._replace(effect=Effect.UNVERIFIED) for each in found if each.is_fatal]
        if any(each.effect is Effect.FALLBACK for each in found) and self._folds(node):
            return [each for each in found if each.effect is not Effect.FALLBACK]
        return found

    def _folds(self, node: Node) -> bool:
        return self._survey.foldable.folds(node)

    def _scopes(self, target: Target) -> list[Graph]:
        """Those that the runtime loads: no unused function, nor one that it has a kernel for."""
        graphs = [self._model.graph]
        seen = set(graphs)
        for graph in graphs:
            for node in graph.nodes:
                graphs += node.subgraphs
                if node.body and node.body not in seen and not _has_kernel(target, node):
                    seen.add(node.body)
                    graphs.append(node.body)
        return graphs

    def _split(self, target: Target, moved: set[Node]) -> Split:
        graphs = [graph for graph in self._scopes(target) if graph.reach != "never"]
        running = {n for graph in graphs for n in graph.nodes if not (n.body or self._folds(n))}
        cuts = sum(max(count_pieces(graph, running, moved) - 1, 0) for graph in graphs)
        return Split(len(moved), len(running), max(cuts + 1, 1 + (len(moved) < len(running))))

    def _with_remedies(self, target: Profile, findings: list[Finding]) -> Iterator[Finding]:
        hints: dict[tuple[str | None, str], str] = {}
        for finding in findings:
            key = finding.operator, finding.obstacle.reason
            if key not in hints:
                hints[key] = ", or ".join(filter(None, self._remedies(target, finding)))
            yield finding._replace(obstacle=finding.obstacle._replace(hint=hints[key]))

    def _remedies(self, target: Profile, finding: Finding) -> Iterator[str]:
        node, operator, obstacle = finding
        yield obstacle.hint
        if operator and isinstance(node, Node):

            def runs_node(release: Profile) -> bool:
                found = self._at(release, node)
                allowed = release.opsets.get(node.domain or "ai.onnx", "1+")
                in_range = spans.covers(allowed, node.opset or 1)
                return in_range and found is not None and not any(e.is_fatal for e in found)

            found = [remedies.other_opsets(target, node), remedies.later_release(target, runs_node)]
            yield from found
            if obstacle.reason == LACKS_OPERATOR and node.schema is None:
                yield f"if you register it, declare it in a target file that extends {target.name}"
            elif obstacle.effect is not Effect.FALLBACK and not obstacle.hint and not any(found):
                is_missing = LACKS_OPERATOR in obstacle.reason or "no kernel" in obstacle.reason
                yield "replace it with other operators" if is_missing else "change the node to fit"
        elif isinstance(node, Model):
            yield remedies.later_release(
                target,
                lambda release: all(at is not node for at, _ in self.model_obstacles(release)),
            )


def _is_faulty(node: Node) -> bool:
    """In a way that has nothing to do with the target, and that other rules report."""
    if node.fault or node.opset is None:
        return True
    return not 1 <= node.opset <= newest_opsets().get(node.domain, node.opset)


def _has_kernel(target: Target, call: Node) -> bool:
    if isinstance(target, Profile):
        return target.standing(call.operator).entry is not None
    return False


def _from_verdict(target: Target, verdict: Verdict) -> Obstacles:
    if not isinstance(verdict, Verdict):
        raise TypeError(f"the target {target.name} answered {verdict!r}, which is not a Verdict")
    if verdict.supported is None:
        return None
    return () if verdict.supported else [Obstacle(Effect.ERROR, verdict.reason, hint=verdict.hint)]
