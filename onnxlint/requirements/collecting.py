"""The demands of a model's nodes, as conditions on its inputs alone."""

import re
from collections.abc import Collection
from typing import NamedTuple

from onnxlint.index.graph import Graph, Node
from onnxlint.index.model import Model
from onnxlint.index.order import dependency_order
from onnxlint.inference import inputs
from onnxlint.inference.notes import Demand
from onnxlint.inference.walk import Walk
from onnxlint.phrases import quoted
from onnxlint.symbolic.formula import Variable, variables_in
from onnxlint.symbolic.rewriting import conjuncts
from onnxlint.symbolic.size import UNKNOWN, Dim, Size, negation


class Claim(NamedTuple):
    """A condition that every input that runs meets, and the node that needs it."""

    condition: Size
    node: Node
    because: str
    unpadded: bool

    @property
    def reason(self) -> str:
        def name(match: re.Match[str]) -> str:
            value = self.node.input(int(match[1]))
            return quoted(value.name) if value else "its input"

        return re.sub(r"\{(\d{1,9})\}", name, self.because)


class Collector:
    """Nodes are ranked by how far they are from the inputs, so the file's order has no say."""

    def __init__(self, walk: Walk, model: Model, variables: Collection[Variable]) -> None:
        self.claims: list[Claim] = []
        self.first_unknown: Node | None = None  # From here on, demands may have been missed.
        self._walk = walk
        self._variables = variables
        self._seen: set[tuple[Graph, Dim]] = set()
        self._repeated = inputs.repeated_sizes(model)
        self._scope(model.graph, True)

    def _scope(self, graph: Graph, guard: Dim) -> None:
        """`guard` is the condition on which it runs."""
        if guard == 0 or (graph, guard) in self._seen:
            return
        self._seen.add((graph, guard))
        outcomes = self._walk.passes[graph].outcomes
        depths = _depths(graph) if outcomes[1:] else {}
        for node, outcome in sorted(outcomes, key=lambda pair: (depths.get(pair[0]), pair[0].name)):
            # A node that cannot run rules out its branch.
            for demand in (
                [Demand(False, "to avoid a failing branch")] if node.fault else outcome.demands
            ):
                self._add(demand, node, guard)
            if node.fault or outcome.is_partial or not outcome.understood:
                self.first_unknown = self.first_unknown or node
            for subgraph in () if node.fault else node.subgraphs:
                self._scope(subgraph, guard & self._walk.entered.get(subgraph, UNKNOWN))
            if node.body:
                self._scope(node.body, guard)

    def _add(self, demand: Demand, node: Node, guard: Dim) -> None:
        if demand.by_name and not self._repeated.isdisjoint(variables_in(demand.condition)):
            return
        for each in conjuncts([demand.condition | negation(guard)]):
            if each is UNKNOWN or not all(v in self._variables for v in variables_in(each)):
                self.first_unknown = self.first_unknown or node
            elif isinstance(each, Size):
                self.claims.append(Claim(each, node, demand.because, demand.unpadded))


def _depths(graph: Graph) -> dict[Node | None, int]:
    depths: dict[Node | None, int] = {}
    for node in dependency_order(graph):
        depth = 0
        for value in node.inputs + node.captures:  # A plain loop: this runs for every node.
            if value and (before := depths.get(value.producer, -1)) >= depth:
                depth = before + 1
        depths[node] = depth
    return depths
