"""Into how many pieces a graph is cut when some of its nodes run elsewhere."""

from collections.abc import Collection

from onnxlint.index.graph import Graph, Node
from onnxlint.index.order import dependency_order


def count_pieces(graph: Graph, counted: Collection[Node], moved: Collection[Node]) -> int:
    """The fewest turns that the two sides can take. Nodes that are not `counted` join either."""
    return min(_turns(graph, counted, moved, moved_first) for moved_first in (False, True))


def _turns(graph: Graph, counted: Collection[Node], moved: Collection[Node], first: bool) -> int:
    turn_of: dict[Node | None, int] = {}
    taken = set()
    for node in dependency_order(graph):
        turn = max((turn_of.get(value.producer, 0) for value in node.reads), default=0)
        if node in counted:
            turn += (turn % 2 == 0) != ((node in moved) == first)
            taken.add(turn)
        turn_of[node] = turn
    return len(taken)
