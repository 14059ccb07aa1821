"""The order in which a graph's nodes can run, and the cycles that leave them none."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import TypeVar

from onnxlint.index.graph import Graph, Node, Value

T = TypeVar("T")
_POSITION = attrgetter("index")


def predecessors(node: Node) -> Iterator[Node]:
    """The nodes of the same graph whose results `node` needs."""
    for value in node.reads:
        # A name that is defined twice is a fault of its own, and may mean either definition.
        if value.producer and value.graph is node.graph and len(value.definitions) == 1:
            yield value.producer


def before_identities(value: Value) -> Value:
    seen = set()
    while value not in seen and value.producer and value.producer.operator == "Identity":
        seen.add(value)
        value = value.producer.input(0) or value
    return value


def is_sorted(graph: Graph) -> bool:
    return graph._in_order


def dependency_order(graph: Graph) -> Sequence[Node]:
    """Every node after those that it needs, and otherwise in file order. Cycles stay together."""
    if is_sorted(graph):
        return graph.nodes
    groups = components(graph.nodes, predecessors)
    return [node for group in groups for node in sorted(group, key=_POSITION)]


def cycles(graph: Graph) -> list[list[Node]]:
    """Each largest set of nodes that all wait for one another, in file order."""
    if is_sorted(graph):
        return []
    groups = (sorted(group, key=_POSITION) for group in components(graph.nodes, predecessors))
    return [group for group in groups if len(group) > 1 or group[0] in predecessors(group[0])]


def components(items: Iterable[T], needs: Callable[[T], Iterable[T]]) -> Iterator[list[T]]:
    """The strongly connected components, each after those that it needs.

    This is Tarjan's algorithm with a stack of its own, because graphs are deep.
    """
    lowest: dict[T, float] = {}  # The earliest open item that each can reach.
    open_items: list[T] = []
    path: list[tuple[T, int, Iterator[T]]] = []

    def enter(item: T) -> None:
        lowest[item] = len(open_items)
        path.append((item, len(open_items), iter(needs(item))))
        open_items.append(item)

    for root in items:
        if root not in lowest:
            enter(root)
        while path:
            item, place, pending = path[-1]
            if (other := next(pending, None)) is None:
                path.pop()
                if lowest[item] == place:
                    component = open_items[place:]
                    del open_items[place:]
                    lowest.update(dict.fromkeys(component, math.inf))
                    yield component
                else:
                    caller = path[-1][0]
                    lowest[caller] = min(lowest[caller], lowest[item])
            elif other in lowest:
                lowest[item] = min(lowest[item], lowest[other])
            else:
                enter(other)
