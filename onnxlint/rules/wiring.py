"""Whether a model's names connect what its author meant them to."""

from onnxlint import Graph, Model, Node, Value
from onnxlint.index.order import cycles


def is_miswired(model: Model) -> bool:
    """Whether any scope is. What looks unused may then be what a wrong name was meant to be."""
    return any(map(_is_miswired, model.stored_graphs))


def defined_before(name: str, holder: Node | None) -> Value | None:
    """The value that has this name already when the subgraphs of `holder` run."""
    while holder:
        value = holder.graph.values.get(name)
        if value and value.definitions:
            first = value.definitions[0]
            if not isinstance(first, Node) or first.index < holder.index:
                return value
        holder = holder.graph.owner
    return None


def _is_miswired(graph: Graph) -> bool:
    returns_its_own = graph.outputs and all(value.graph is graph for value in graph.outputs)
    is_clear = all(map(_has_one_meaning, graph.values.values()))
    return not (returns_its_own and is_clear) or bool(cycles(graph))


def _has_one_meaning(value: Value) -> bool:
    if not value.name or (value.producer and defined_before(value.name, value.graph.owner)):
        return False
    return len(value.definitions) == (2 if value.is_input and value.initializer else 1)
