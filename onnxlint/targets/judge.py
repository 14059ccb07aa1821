"""The one evaluator: what a table's target makes of a node."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cache

from onnxlint import Error, Graph, Model, Node, Verdict
from onnxlint.phrases import listed
from onnxlint.targets import kernels
from onnxlint.targets.expansion import UnknownBodyError, expand
from onnxlint.targets.node_limits import asks_place, check_limit, is_of_sizes
from onnxlint.targets.obstacle import NoKernel, Refusal
from onnxlint.targets.profile import Profile, Standing
from onnxlint.targets.signatures import aspects, signature

Obstacles = tuple[Verdict, ...] | None  # None if it is unknown whether the node runs.

LACKS_OPERATOR = NoKernel.no("it lacks this operator", key="operator")


class Survey:
    """What the judges of one model share."""

    def __init__(self, model: Model) -> None:
        self._examples: dict[Hashable, Node] = {}
        self.example = cache(self._first_alike)
        self.body = cache(expand)

    def _first_alike(self, node: Node) -> Node:
        """The first node seen with the same operator, attributes and types."""
        return node if node.subgraphs else self._examples.setdefault(signature(node), node)


class Judge:
    """One target at work on one model."""

    def __init__(self, target: Profile, survey: Survey) -> None:
        self.target = target
        self._survey = survey
        self._fallback = Judge(target.fallback, self._survey) if target.fallback else None
        self._aspects = cache(lambda operator: aspects(target.limits(operator)))
        self._asks_place = cache(lambda operator: any(map(asks_place, target.limits(operator))))
        self._known: dict[Hashable, Obstacles] = {}

    def obstacles(self, node: Node) -> Obstacles:
        if node.fault:
            return None
        # All that the outcome depends on besides the signature.
        surroundings = [
            value and aspect(value)
            for aspect in self._aspects(node.operator)
            for value in node.inputs + node.outputs
        ]
        example = node if self._asks_place(node.operator) else self._survey.example(node)
        key = example, _is_untaken(node), *surroundings
        if key not in self._known:
            self._known[key] = self._judge(node)
        return self._known[key]

    def _judge(self, node: Node) -> Obstacles:
        if self.target.is_past_ceiling(node):
            return None
        standing = self.target.standing(node.operator)
        release = standing.entry.release if standing.entry else None
        if release and (error := kernels.schema_mismatch(release, node)):
            return (error,)
        refusal = _mismatch(self.target, node)
        found = (refusal,) if refusal else tuple(self._unmet_limits(node, standing))
        if standing.is_unknown and not found:
            return None
        if not any(isinstance(verdict, Refusal) for verdict in found):
            return found
        if self._fallback:
            return self._fall_back(node, found, self._fallback)
        if refusal and self.target.expands(node.operator):
            return self._through_body(node, found)
        return found

    def _unmet_limits(self, node: Node, standing: Standing) -> Iterator[Verdict]:
        """After one that stops the node, the later ones may be its consequences."""
        for limit in standing.limits:
            if _is_untaken(node) and is_of_sizes(limit):
                continue
            if obstacle := check_limit(limit, node):
                yield obstacle
                if not obstacle.supported and limit.holds:
                    return

    def _fall_back(self, node: Node, found: tuple[Verdict, ...], fallback: Judge) -> Obstacles:
        if errors := tuple(e for e in found if not e.supported and not isinstance(e, Refusal)):
            return errors
        if _mismatch(fallback.target, node) and fallback.target.expands(node.operator):
            # The body is inlined before its nodes are shared out, so this target gets its turn.
            inner = self._through_body(node, found)
            if inner is not found:
                return inner
        there = fallback.obstacles(node) or ()
        if not all(verdict.supported for verdict in there):
            return there
        refusal = next(verdict for verdict in found if isinstance(verdict, Refusal))
        return (replace(refusal, supported=True, effect="cpu-fallback"), *there)

    def _through_body(self, node: Node, otherwise: Obstacles) -> Obstacles:
        try:
            body = self._survey.body(self._survey.example(node))
        except (UnknownBodyError, Error):
            return None
        if body is None:
            return otherwise
        found: dict[Hashable, Verdict] = {}
        for inner, why in self._inner_obstacles(body):
            reason = f"it runs this operator as smaller ones, and for {inner} among them"
            outer = replace(why, reason=f"{reason} {why.reason}", key=f"{inner} {why.key}")
            found.setdefault((why.effect, not why.supported and isinstance(why, Refusal)), outer)
        return tuple(found.values())

    def _inner_obstacles(self, body: Graph) -> Iterator[tuple[str, Verdict]]:
        for node in body.all_nodes():
            if node.fault:
                types = listed(value.type or "?" for value in node.inputs if value)
                yield node.operator, Verdict.no(f"the operands do not fit: {types}", key="operands")
            elif node.schema and node.op_type != "Constant":
                yield from ((node.operator, obstacle) for obstacle in self.obstacles(node) or ())


def _is_untaken(node: Node) -> bool:
    """It must still load, but it never gets operands."""
    return node.graph.owner is not None and node.graph in node.graph.model.untaken


def _mismatch(target: Profile, node: Node) -> Verdict | None:
    if (standing := target.standing(node.operator)).entry:
        return kernels.mismatch(standing.entry, node, node.schema, node.opset or 0)
    return None if standing.is_unknown else LACKS_OPERATOR
