"""Which local functions call which."""

from collections import Counter
from collections.abc import Sequence

from onnxlint.index.graph import Graph
from onnxlint.index.order import components


class CallGraph:
    def __init__(self, main: Graph, functions: Sequence[Graph]) -> None:
        self._main = main
        roots = (main, *functions) if functions else ()
        self._calls = {
            root: Counter(node.function for node in root.all_nodes() if node.function)
            for root in roots
        }
        # Callees come before their callers.
        self._components = list(components(roots, self._calls.__getitem__))
        self.cycles: list[list[Graph]] = [
            group for group in self._components if group[1:] or group[0] in self._calls[group[0]]
        ]
        self.recursive = {function for cycle in self.cycles for function in cycle}

    def callees_first(self) -> list[Graph]:
        """Every function, after those that it calls."""
        return [root for group in self._components for root in group if root is not self._main]

    def times_inlined(self) -> Counter[Graph]:
        """How many copies of each function a runtime makes; none of an unused one."""
        copies = Counter({self._main: 1})
        for group in reversed(self._components):
            if group[0] in self.recursive and any(copies[function] for function in group):
                for function in group:
                    copies[function] = 1
            for caller in group:
                for callee, count in self._calls[caller].items():
                    if callee not in group:
                        copies[callee] = min(copies[callee] + copies[caller] * count, 2**63)
        del copies[self._main]
        return +copies
