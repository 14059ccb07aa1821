"""How far a model can be trusted, so that what follows from a fault is not reported as well."""

from onnxlint.index.graph import Graph, Value
from onnxlint.index.model import Model
from onnxlint.index.order import cycles


def has_faulty_node(model: Model) -> bool:
    """Whether inference failed somewhere, which leaves the types after that node unknown."""
    return any(node.fault for node in model.nodes())


def has_undefined_value(model: Model) -> bool:
    return not all(value.definitions for graph in model.graphs for value in graph.values.values())


def is_miswired(graph: Graph) -> bool:
    """What looks unused may then be what an undefined or doubled name was meant to be."""
    return not graph.outputs or any(
        not value.definitions or (value.producer and len(value.definitions) > 1)
        for scope in graph.scopes()
        for value in scope.values.values()
    )


def is_sound(model: Model) -> bool:
    """Whether every node and connection can be trusted. One misspelt name cuts a graph in two."""
    return bool(model.graph.outputs) and all(
        not any(node.fault or node._malformed for node in graph.nodes)
        and all(map(_is_defined_once, graph.values.values()))
        and not cycles(graph)
        for graph in model.graphs
    )


def _is_defined_once(value: Value) -> bool:
    has_default = value.is_input and value.initializer is not None
    return len(value.definitions) == (2 if has_default else 1)
