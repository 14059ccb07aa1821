"""Telling what the file stores from the copies of it that calls are bound to."""

from collections.abc import Hashable, Iterator

from onnxlint.index.graph import Graph, Node
from onnxlint.index.model import Model
from onnxlint.index.tensor import Tensor


def stored_tensors(model: Model) -> Iterator[Tensor]:
    """The initializers and the tensors in attributes, each once however often a function runs."""
    return (tensor for graph in model.stored_graphs for tensor in graph.tensors)


def stored_scope(graph: Graph) -> Hashable:
    """Equal for the copies of one scope that the calls of a function are bound to."""
    return (stored_place(graph.owner), graph.attribute) if graph.owner else graph.location


def stored_place(node: Node) -> Hashable:
    return stored_scope(node.graph), node.index
