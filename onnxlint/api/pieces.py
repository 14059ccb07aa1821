"""Into how many pieces a graph is cut when some of its nodes run elsewhere."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from onnxlint.analysis.flow import Flow
from onnxlint.index.graph import Graph, Node, Value


class Split(NamedTuple):
    """How a model is shared between a target and its fallback."""

    moved: int
    nodes: int
    pieces: int


def split(graphs: Sequence[Graph], counted: Collection[Node], moved: Collection[Node]) -> Split:
    """By the fewest turns that the two sides can take. Nodes that are not `counted` join either."""
    turns = (min(_turns(g, counted, moved, first) for first in (False, True)) for g in graphs)
    cuts = sum(max(each - 1, 0) for each in turns)
    return Split(len(moved), len(counted), max(cuts + 1, 1 + (len(moved) < len(counted))))


def _turns(graph: Graph, counted: Collection[Node], moved: Collection[Node], first: bool) -> int:
    def turn(value: Value, sources: Mapping[Value, int]) -> int:
        latest, node = max(sources.values(), default=0), value.producer
        return latest + (node in counted and (latest % 2 == 0) != ((node in moved) == first))

    def own_reads(node: Node) -> list[Value]:
        return [value for value in node.reads if value.graph is graph]

    turns = Flow(turn, follows=own_reads, from_callers=False)
    return len({turns[v] for node in graph.nodes if node in counted for v in node.outputs if v})
