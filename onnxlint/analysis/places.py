"""From a location or a name back to the part of the model that it means."""

from collections.abc import Hashable, Iterable

from onnxlint.errors import Error
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model
from onnxlint.phrases import unknown


def stored_scope(graph: Graph) -> Hashable:
    """Equal for the copies of one scope that the calls of a function are bound to."""
    return (stored_place(graph.owner), graph.attribute) if graph.owner else graph.location


def stored_place(node: Node) -> Hashable:
    return stored_scope(node.graph), node.index


def locate(model: Model, locations: Iterable[str]) -> dict[str, Node | Value]:
    """The nodes and values among `locations`. Of several at one, the first that is at fault."""
    wanted = set(locations)
    found: dict[str, Node | Value] = {}
    for graph in model.graphs if wanted else ():
        for node in graph.nodes:
            if (location := node.location) in wanted:
                earlier = found.get(location)
                if earlier is None or (node.fault and not getattr(earlier, "fault", None)):
                    found[location] = node
        for value in graph.values.values():
            if (location := value.location) in wanted:
                found.setdefault(location, value)
    return found


def find_nodes(model: Model, name: str) -> list[Node]:
    """The nodes of this name or location; failing that, those at the value that it means."""
    if named := [node for node in model.nodes() if name and node.name == name]:
        return named
    subject = locate(model, [name, f"graph/node[{name}]"]).values()
    values = (graph.values.get(name) for graph in model.graphs)
    for each in filter(None, (*subject, *values)):
        if nodes := [each] if isinstance(each, Node) else nodes_at(each):
            return nodes
    raise Error(unknown("node", name, {node.name for node in model.nodes() if node.name}))


def nodes_at(value: Value) -> list[Node]:
    """Those that make it or, if none does, those that read it."""
    return [each for each in value.definitions if isinstance(each, Node)] or value.uses
