"""The demands of a model's nodes, as conditions on its inputs, and those that are none."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from onnxlint.index.graph import Graph, Node
from onnxlint.index.model import Model, Why
from onnxlint.index.order import dependency_order
from onnxlint.inference import inputs
from onnxlint.inference.notes import Demand, Entry, Outcome, Pass
from onnxlint.inference.walk import Walk
from onnxlint.phrases import quoted
from onnxlint.symbolic.formula import Variable, variables_in
from onnxlint.symbolic.rewriting import Rewriter, conjuncts
from onnxlint.symbolic.size import UNKNOWN, Dim, Size, negation, variable


class Claim(NamedTuple):
    """A condition that every input that runs meets, and the node that needs it."""

    condition: Size
    node: Node
    because: str
    unpadded: bool

    @property
    def reason(self) -> str:
        return reason_for(self.because, self.node)


def reason_for(because: str, node: Node) -> str:
    def name(match: re.Match[str]) -> str:
        value = node.input(int(match[1]))
        return quoted(value.name) if value else "its input"

    return re.sub(r"\{(\d{1,9})\}", name, because)


class Gap(NamedTuple):
    """What a node needs, and no claim says."""

    node: Node
    why: Why
    unless: Dim = False  # On inputs that meet this, the node is sure to run all the same.
    unread: Collection[int] = ()  # The operands whose elements it would have to know.
    demand: Demand | None = None  # If it is that they lie `within` two ends.


class _Guard(NamedTuple):
    """When a scope runs."""

    condition: Dim = True
    is_exact: bool = True  # Otherwise it runs only on some of the inputs that meet it.
    loops: tuple[Entry, ...] = ()  # Those around it whose iteration is a variable.

    def within(self, entry: Entry) -> "_Guard":
        loops = (*self.loops, entry) if entry.iteration else self.loops
        if entry.condition is UNKNOWN:
            return _Guard(self.condition, False, loops)
        return _Guard(self.condition & entry.condition, self.is_exact, loops)


class Collector:
    """Each demand becomes a claim or a gap, so none is dropped.

    Nodes are ranked by how far they are from the inputs, so the file's order has no say.
    """

    def __init__(self, walk: Walk, model: Model, variables: Collection[Variable]) -> None:
        self.claims: list[Claim] = []
        self.gaps: list[Gap] = []
        self._variables = variables
        self._seen: set[tuple[Pass, _Guard]] = set()
        self._limits: set[tuple[Dim, _Guard]] = set()  # Most nodes rely on the same few.
        self._repeated = inputs.repeated_sizes(model)
        self._scope(walk.passes[model.graph], _Guard())

    def _scope(self, scope: Pass, guard: _Guard) -> None:
        if guard.condition == 0 or (scope, guard) in self._seen:
            return
        self._seen.add((scope, guard))
        for node, outcome in _ranked(scope.outcomes):
            if outcome.fault:  # A node that cannot run rules out its branch.
                self._add(Demand(False, "to avoid a failing branch"), node, outcome, guard)
            for demand in outcome.demands:
                self._add(demand, node, outcome, guard)
            if why := outcome.gap:
                self.gaps.append(Gap(node, why, negation(guard.condition), outcome.unread))
            for entry in outcome.entries:
                self._scope(entry.scope, guard.within(entry))

    def _add(self, demand: Demand, node: Node, outcome: Outcome, guard: _Guard) -> None:
        if demand.by_name and not self._repeated.isdisjoint(variables_in(demand.condition)):
            return
        if demand.within:
            unread = [demand.within.position]
            self.gaps.append(Gap(node, "elements", negation(guard.condition), unread, demand))
            return
        if demand.is_limit:
            if (demand.condition, guard) in self._limits:
                return
            self._limits.add((demand.condition, guard))
        for condition in conjuncts([demand.condition | negation(guard.condition)]):
            why: Why | None = "limit" if demand.is_limit else None if guard.is_exact else "branch"
            instances = [condition]
            for loop in reversed(guard.loops):
                if loop.iteration in variables_in(*instances):
                    instances, why = _at_ends(instances, loop), why or "iteration"
                    condition |= Size.at_most(loop.last + 1, variable(loop.iteration))
            for instance in instances if why in (None, "iteration") else ():
                if instance is UNKNOWN or not all(
                    v in self._variables for v in variables_in(instance)
                ):
                    why = "size"
                elif isinstance(instance, Size):
                    self.claims.append(Claim(instance, node, demand.because, demand.unpadded))
                elif not instance:
                    why = why or "fault"
            if why:
                self.gaps.append(Gap(node, why, condition, outcome.unread))


def _at_ends(conditions: Sequence[Dim], loop: Entry) -> list[Dim]:
    """On a loop's first iteration and, if that is sure to come, on its last."""
    assert loop.iteration
    ends = [0, loop.last] if loop.reaches_last else [0]
    rewriters = [Rewriter({}, {variable(loop.iteration): end}) for end in ends]
    return conjuncts(rewrite(condition) for rewrite in rewriters for condition in conditions)


def _ranked(outcomes: Sequence[tuple[Node, Outcome]]) -> Sequence[tuple[Node, Outcome]]:
    if len(outcomes) < 2:
        return outcomes
    depths = _depths(outcomes[0][0].graph)
    return sorted(outcomes, key=lambda pair: (depths[pair[0]], pair[0].name))


def _depths(graph: Graph) -> dict[Node | None, int]:
    depths: dict[Node | None, int] = {}
    for node in dependency_order(graph):
        depth = 0
        for value in node.inputs + node.captures:  # A plain loop: this runs for every node.
            if value and (before := depths.get(value.producer, -1)) >= depth:
                depth = before + 1
        depths[node] = depth
    return depths
