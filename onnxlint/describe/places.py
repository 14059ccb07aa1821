"""From a location or a name back to the part of the model that it means."""

from collections.abc import Iterable

from onnxlint.describe.neighbourhood import makers
from onnxlint.errors import Error
from onnxlint.index.graph import Node, Value
from onnxlint.index.model import Model
from onnxlint.phrases import unknown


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
    located = locate(model, [name, f"graph/node[{name}]"]).values()
    values = [graph.values[name] for graph in model.graphs if name in graph.values]
    subjects: list[Node | Value] = [*located, *values]
    for subject in subjects:
        if isinstance(subject, Node):
            return [subject]
        if nodes := makers(subject) or subject.uses:
            return nodes
    raise Error(unknown("node", name, {node.name for node in model.nodes() if node.name}))
