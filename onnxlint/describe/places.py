"""Where a node is: by its name or location, and in the file."""

from collections.abc import Hashable

from onnxlint.describe.neighbourhood import makers
from onnxlint.errors import Error
from onnxlint.index.graph import Node
from onnxlint.index.model import Model
from onnxlint.phrases import unknown


def find_nodes(model: Model, name: str) -> list[Node]:
    """The nodes of this name or location; failing that, those at the value that it means."""
    nodes = model.nodes()
    if named := [node for node in nodes if name and node.name == name]:
        return named
    if located := [node for node in nodes if node.location in (name, f"graph/node[{name}]")]:
        return [next((node for node in located if node.fault), located[0])]
    for value in (value for graph in model.graphs for value in graph.values.values()):
        if name in (value.name, value.location) and (near := makers(value) or value.uses):
            return near
    raise Error(unknown("node", name, {node.name for node in nodes if node.name}))


def stored_place(node: Node) -> Hashable:
    """Equal for the copies of one node that the calls of a function are bound to."""
    return node.graph.stored or node.graph.location, node.index
