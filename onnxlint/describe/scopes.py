"""Telling what the file stores from the copies of it that calls are bound to."""

from collections.abc import Hashable

from onnxlint.index.graph import Graph, Node


def stored_scope(graph: Graph) -> Hashable:
    """Equal for the copies of one scope that the calls of a function are bound to."""
    return (stored_place(graph.owner), graph.attribute) if graph.owner else graph.location


def stored_place(node: Node) -> Hashable:
    return stored_scope(node.graph), node.index
