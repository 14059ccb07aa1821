"""The one evaluator: what a table's target makes of a node."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cache

from onnxlint import Error, Graph, Node, Verdict
from onnxlint.dataflow.folding import Foldable
from onnxlint.opsets.names import domain_label
from onnxlint.phrases import listed
from onnxlint.targets import kernels, ranges
from onnxlint.targets.expansion import UnknownBodyError, expand
from onnxlint.targets.node_limits import check_limit
from onnxlint.targets.obstacle import NoKernel, Refusal
from onnxlint.targets.profile import Profile, Standing
from onnxlint.targets.signatures import signature

Obstacles = tuple[Verdict, ...] | None  # None if it is unknown whether the node runs.

LACKS_OPERATOR = NoKernel.no("it lacks this operator", key="operator")


class Survey:
    """What the judges of one model share."""

    def __init__(self) -> None:
        self.foldable = Foldable()
        self._examples: dict[Hashable, Node] = {}
        self._example_of: dict[Node, Node] = {}
        self.body = cache(expand)

    def example(self, node: Node) -> Node:
        """The first node seen with the same operator, attributes and types."""
        if (found := self._example_of.get(node)) is None:
            found = node if node.subgraphs else self._examples.setdefault(signature(node), node)
            self._example_of[node] = found
        return found


class Judge:
    """One target at work on one model."""

    def __init__(self, target: Profile, survey: Survey) -> None:
        self._target = target
        self._survey = survey
        self._fallback = Judge(target.fallback, self._survey) if target.fallback else None
        self._known: dict[Hashable, Obstacles] = {}

    def obstacles(self, node: Node) -> Obstacles:
        if node.fault:
            return None
        key = self._survey.example(node), *self._surroundings(node)
        if key not in self._known:
            self._known[key] = self._judge(node)
        return self._known[key]

    def _surroundings(self, node: Node) -> list[Hashable]:
        """All that the outcome depends on besides the signature."""
        own = [
            value and aspect(value, self._survey.foldable)
            for aspect in self._target.standing(node.operator).aspects
            for value in node.inputs + node.outputs
        ]
        return own + self._fallback._surroundings(node) if self._fallback else own

    def _judge(self, node: Node) -> Obstacles:
        if self._is_past_ceiling(node):
            return None
        standing = self._target.standing(node.operator)
        release = standing.entry.release if standing.entry else None
        if release and (error := kernels.schema_mismatch(release, node)):
            return (error,)
        refusal = self._mismatch(node, standing)
        found = (refusal,) if refusal else tuple(self._unmet_limits(node, standing))
        if standing.is_unknown and not found:
            return None
        if not any(isinstance(each, Refusal) for each in found):
            return found
        if self._fallback:
            return self._fall_back(node, found, self._fallback)
        if refusal and self._expands(standing):
            return self._through_body(node, found)
        return found

    def _is_past_ceiling(self, node: Node) -> bool:
        """The opset is the cause then, and what an earlier version would need is unknown."""
        allowed = self._target.opsets.get(domain_label(node.domain))
        if allowed and node.schema and (most := ranges.ceiling(allowed)):
            return node.schema.since_version > most
        return self._fallback is not None and self._fallback._is_past_ceiling(node)

    def _expands(self, standing: Standing) -> bool:
        # A release has no body for an operator that it has no schema for.
        is_strange = standing.entry is None and self._target.setting("registry")
        is_barred = is_strange or standing.is_withdrawn
        return bool(self._target.setting("expands_functions")) and not is_barred

    def _mismatch(self, node: Node, standing: Standing) -> Verdict | None:
        if standing.entry:
            return kernels.mismatch(standing.entry, node, node.schema, node.opset or 0)
        return None if standing.is_unknown else LACKS_OPERATOR

    def _unmet_limits(self, node: Node, standing: Standing) -> Iterator[Verdict]:
        """After one that stops the node, the later ones may be its consequences."""
        for limit in standing.limits:
            if obstacle := check_limit(limit, node, self._survey.foldable):
                yield obstacle
                if not obstacle.supported and limit.holds:
                    return

    def _fall_back(self, node: Node, found: tuple[Verdict, ...], fallback: Judge) -> Obstacles:
        if errors := tuple(e for e in found if not e.supported and not isinstance(e, Refusal)):
            return errors
        standing = fallback._target.standing(node.operator)
        if fallback._mismatch(node, standing) and fallback._expands(standing):
            # The body is inlined before its nodes are shared out, so this target gets its turn.
            inner = self._through_body(node, found)
            if inner is not found:
                return inner
        there = fallback.obstacles(node) or ()
        if not all(each.supported for each in there):
            return there
        refusal = next(each for each in found if isinstance(each, Refusal))
        return (replace(refusal, supported=True, effect="cpu-fallback"), *there)

    def _through_body(self, node: Node, otherwise: Obstacles) -> Obstacles:
        try:
            body = self._survey.body(self._survey.example(node))
        except (UnknownBodyError, Error):
            return None
        if body is None:
            return otherwise
        found: dict[Hashable, Verdict] = {}
        for inner, each in self._inner_obstacles(body):
            reason = f"it runs this operator as smaller ones, and for {inner} among them"
            outer = replace(each, reason=f"{reason} {each.reason}", key=f"{inner} {each.key}")
            found.setdefault((each.effect, not each.supported and isinstance(each, Refusal)), outer)
        return tuple(found.values())

    def _inner_obstacles(self, body: Graph) -> Iterator[tuple[str, Verdict]]:
        for node in body.all_nodes():
            if node.fault:
                types = listed(value.type or "?" for value in node.inputs if value)
                yield node.operator, Verdict.no(f"the operands do not fit: {types}", key="operands")
            elif node.schema and node.op_type != "Constant":
                yield from ((node.operator, obstacle) for obstacle in self.obstacles(node) or ())
