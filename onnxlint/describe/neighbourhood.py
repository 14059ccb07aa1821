"""The nodes that lie a few steps before and after others."""

from collections.abc import Callable, Sequence

from onnxlint.index.graph import Node, Value


def neighbourhood(centre: Sequence[Node], depth: int) -> set[Node]:
    """`centre`, its producers up to `depth` steps back, and its consumers as far on."""
    return _follow(centre, depth, _producers) | _follow(centre, depth, _consumers)


def makers(value: Value) -> list[Node]:
    """The nodes that define it: in a valid graph, one at most."""
    return [maker for maker in value.definitions if isinstance(maker, Node)]


def _follow(start: Sequence[Node], depth: int, step: Callable[[set[Node]], set[Node]]) -> set[Node]:
    reached, frontier = set(start), set(start)
    while frontier and depth:
        frontier = step(frontier) - reached
        reached |= frontier
        depth -= 1
    return reached


def _producers(nodes: set[Node]) -> set[Node]:
    values = {value for node in nodes for value in node.inputs if value}
    values |= {value for node in nodes for body in node.subgraphs for value in body.outputs}
    return {maker for value in values for maker in makers(value)}


def _consumers(nodes: set[Node]) -> set[Node]:
    values = {value for node in nodes for value in node.outputs if value}
    owners = {value.graph.owner for value in values if value.is_output and value.graph.owner}
    return owners.union(*(value.uses for value in values))
