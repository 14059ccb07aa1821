"""The nodes that lie a few steps before and after others."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from onnxlint.index.graph import Node, Value


def neighbourhood(centre: Sequence[Node], depth: int) -> set[Node]:
    """`centre`, its producers up to `depth` steps back, and its consumers as far on."""
    return _follow(centre, depth, _needed, makers) | _follow(centre, depth, _made, _readers)


def makers(value: Value) -> list[Node]:
    """The nodes that define it: in a valid graph, one at most."""
    return [each for each in value.definitions if isinstance(each, Node)]


def _follow(
    start: Sequence[Node],
    depth: int,
    values_of: Callable[[Node], Iterable[Value | None]],
    nodes_of: Callable[[Value], Iterable[Node]],
) -> set[Node]:
    reached, frontier = set(start), set(start)
    crossed: set[Value] = set()
    while frontier and depth:
        values = {value for node in frontier for value in values_of(node) if value} - crossed
        frontier = {node for value in values for node in nodes_of(value)} - reached
        crossed |= values
        reached |= frontier
        depth -= 1
    return reached


def _needed(node: Node) -> Iterator[Value | None]:
    yield from node.inputs
    for subgraph in node.subgraphs:
        yield from subgraph.outputs


def _made(node: Node) -> Iterable[Value | None]:
    return node.outputs


def _readers(value: Value) -> Iterator[Node]:
    yield from value.uses
    if value.is_output and value.graph.owner:
        yield value.graph.owner
