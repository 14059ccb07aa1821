"""Which local functions call which."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Protocol

from onnxlint.index.graph import Graph
from onnxlint.index.order import components


class _Roots(Protocol):
    graph: Graph
    functions: Sequence[Graph]


class CallGraph:
    def __init__(self, model: _Roots) -> None:
        self._main = model.graph
        roots = (model.graph, *model.functions) if model.functions else ()
        self._calls = {root: Counter(callees(root)) for root in roots}
        # Callees come before their callers.
        self._components = list(components(roots, self._calls.__getitem__))
        self.cycles: list[list[Graph]] = [
            group for group in self._components if group[1:] or group[0] in self._calls[group[0]]
        ]
        self.recursive = {function for cycle in self.cycles for function in cycle}

    def callees_first(self) -> list[Graph]:
        """Every function, after those that it calls."""
        return [each for group in self._components for each in group if each is not self._main]

    def times_inlined(self) -> Counter[Graph]:
        """How many copies of each function a runtime makes; none of an unused one."""
        if not self._components:
            return Counter()
        copies = Counter({self._main: 1})
        for group in reversed(self._components):
            if group[0] in self.recursive and any(copies[each] for each in group):
                for each in group:
                    copies[each] = 1
            for caller in group:
                for callee, count in self._calls[caller].items():
                    if callee not in group:
                        copies[callee] = min(copies[callee] + copies[caller] * count, 2**63)
        del copies[self._main]
        return +copies


def callees(root: Graph) -> Iterator[Graph]:
    return (node.function for node in root.all_nodes() if node.function)
