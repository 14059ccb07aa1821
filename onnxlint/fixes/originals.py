"""From the copies of function bodies that rules visit, back to the scopes that the file stores."""

from onnxlint.index.graph import Graph
from onnxlint.index.model import Model


class Originals:
    def __init__(self, model: Model) -> None:
        stored = model.functions
        self._functions = {node.body: node.function for node in model.nodes() if node.body}
        self._functions |= zip(stored, stored, strict=True)

    def of(self, graph: Graph) -> Graph | None:
        """`None` for a subgraph that a call passed in as an attribute."""
        if graph.owner is None:
            return graph if graph.kind == "main" else self._functions.get(graph)
        parent = self.of(graph.owner.graph)
        siblings = parent.nodes[graph.owner.index].subgraphs if parent else ()
        if graph in siblings:
            return graph
        return next((each for each in siblings if each.attribute == graph.attribute), None)
