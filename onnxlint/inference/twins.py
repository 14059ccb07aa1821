"""From the parts of a second index of one file to those of the first."""

from typing import TypeVar

from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model

Part = TypeVar("Part", bound=Graph | Node | Value)


class Counterparts:
    def __init__(self, twin: Model, model: Model) -> None:
        self._graphs: dict[Graph, Graph] = {}
        stored = zip(twin.stored_graphs, model.stored_graphs, strict=True)
        pending = [] if twin is model else list(stored)
        for theirs, ours in pending:
            if self._graphs.setdefault(theirs, ours) is ours and model.functions:
                for other, node in zip(theirs.nodes, ours.nodes, strict=False):
                    inner = (node.body or node.function, *node.subgraphs)
                    pairs = zip((other.body, *other.subgraphs), inner, strict=False)
                    pending += ((a, b) for a, b in pairs if a and b and a not in self._graphs)

    def __call__(self, part: Part) -> Part:
        """A subgraph that only the twin's call passed in as an attribute has none, and stays."""
        graph = self._graphs.get(part if isinstance(part, Graph) else part.graph)
        found: Graph | Node | Value | None = graph
        if graph and isinstance(part, Node):
            found = graph.nodes[part.index]
        elif graph and isinstance(part, Value):
            found = graph.values.get(part.name)
        return found if isinstance(found, type(part)) else part
