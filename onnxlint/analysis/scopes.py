"""Walking scopes, and telling a stored scope from the copies that calls are bound to."""

from collections.abc import Hashable, Iterator

from onnxlint.index.graph import Graph, Node
from onnxlint.index.model import Model, scopes, stored_graphs
from onnxlint.index.tensor import Tensor


def nodes_within(root: Graph) -> Iterator[Node]:
    """Its own nodes, and those of its subgraphs at any depth."""
    return (node for graph in scopes(root) for node in graph.nodes)


def stored_tensors(model: Model) -> Iterator[Tensor]:
    """The initializers and the tensors in attributes, each once however often a function runs."""
    return (tensor for graph in stored_graphs(model) for tensor in graph.tensors)


def stored_scope(graph: Graph) -> Hashable:
    """Equal for the copies of one scope that the calls of a function are bound to."""
    return (stored_place(graph.owner), graph.attribute) if graph.owner else graph.location


def stored_place(node: Node) -> Hashable:
    return stored_scope(node.graph), node.index
