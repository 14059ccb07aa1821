"""Which values a fact comes from, in either direction, and across the borders of scopes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from onnxlint.index.graph import Graph, Node, Value

Follows = Callable[[Node], Iterable[Value | None]]


class Links(NamedTuple):
    """How values pass into and out of the bodies of one node, looked up from either end."""

    sources: dict[Value, list[Value]]
    targets: dict[Value, list[Value]]


class Edges:
    """The arguments are those of `Flow`."""

    def __init__(self, follows: Follows | None, from_callers: bool, into_bodies: bool) -> None:
        self._follows = follows
        self._from_callers = from_callers
        self._into_bodies = into_bodies
        self._links: dict[Node, Links] = {}
        self._followed: dict[Node, set[Value]] = {}

    def before(self, value: Value, calls: Sequence[Node]) -> Sequence[Value]:
        """What `value` is computed from. In a function, only `calls` count, if any are given."""
        if (node := value.producer) is None:
            holders = self._holders(value.graph, calls) if value.is_input else ()
            return [source for holder in holders for source in self._of(holder).sources[value]]
        return self._of(node).sources[value] if self._enters(node) else self._operands(node)

    def after(self, value: Value, calls: Sequence[Node]) -> Sequence[Value]:
        """What is computed from `value`."""
        found: list[Value] = []
        for node in dict.fromkeys(_readers(value)):
            if node.subgraphs or node.body:
                found += self._of(node).targets[value]
            if node not in self._followed:
                self._followed[node] = set(() if self._enters(node) else self._operands(node))
            if value in self._followed[node]:
                found += (result for result in node.outputs if result and result.producer is node)
        for holder in self._holders(value.graph, calls) if value.is_output else ():
            found += self._of(holder).targets[value]
        return found

    def _enters(self, node: Node) -> bool:
        """Whether the node's results are traced to values inside it."""
        if not (self._into_bodies and (node.body or node.subgraphs)):
            return False
        return node.body is not None or bool(node.record and node.record.wiring and not node.fault)

    def _operands(self, node: Node) -> list[Value]:
        return [*filter(None, self._follows(node))] if self._follows else node.reads

    def _holders(self, graph: Graph, calls: Sequence[Node]) -> Sequence[Node]:
        if graph.owner:
            return [graph.owner]
        return calls or (graph.callers if self._from_callers else ())

    def _of(self, node: Node) -> Links:
        if node not in self._links:
            links = self._links[node] = Links(defaultdict(list), defaultdict(list))
            for source, target in self._pairs(node):
                if source and target:
                    links.sources[target].append(source)
                    links.targets[source].append(target)
        return self._links[node]

    def _pairs(self, node: Node) -> Iterator[tuple[Value | None, Value | None]]:
        if node.body:
            if self._into_bodies or self._from_callers:
                yield from zip(node.inputs, node.body.inputs, strict=False)
            if self._into_bodies:
                yield from zip(node.body.outputs, node.outputs, strict=False)
        elif self._enters(node):
            links, controls = node.record.wiring(node)
            yield from links
            if self._follows is None:
                yield from ((control, result) for control in controls for result in node.outputs)
        elif self._into_bodies:  # Nothing says which operand a body gets, so it may be any.
            formals = [formal for body in node.subgraphs for formal in body.inputs]
            yield from ((operand, formal) for operand in node.inputs for formal in formals)


def _readers(value: Value) -> Iterator[Node]:
    """The nodes that read a value, and those that capture it for their subgraphs."""
    for use in value.uses:
        yield (node := use)
        while node.graph is not value.graph and node.graph.owner:
            yield (node := node.graph.owner)
