"""Running inference over a whole model."""

from collections.abc import Container, Mapping

from onnxlint import limits
from onnxlint.errors import LimitError
from onnxlint.index.graph import Graph, Reach
from onnxlint.index.model import Model
from onnxlint.inference import inputs
from onnxlint.inference.known import named, with_sizes
from onnxlint.inference.record import Operators
from onnxlint.inference.walk import Walk

_REACHES: tuple[Reach, ...] = ("never", "sometimes", "always")


def walk_model(
    model: Model,
    dims: Mapping[str, int],
    operators: Operators | None,
    stored: Container[str] | None = None,
) -> Walk:
    """Also lists the scopes that rules visit, each with its reach and its callers.

    Without `operators`, it sees what `onnx.checker` sees.
    """
    if len(model.functions) > limits.FUNCTIONS:
        raise LimitError(
            f"the model has {len(model.functions):,} functions, and onnx allows "
            f"{limits.FUNCTIONS:,}",
            "inline some of them",
        )
    walk = Walk(model, dims, operators, stored)
    if walk.as_checker:
        declared = (value.declared_type for value in model.graph.inputs)
        given = [walk.known(with_sizes(type_, named)) for type_ in declared]
    else:
        given = [inputs.starting(value, dims, walk.known) for value in model.graph.inputs]
    walk.subgraph(model.graph, given)
    levels: dict[Graph, int] = {}
    _trace(walk, model.graph, len(_REACHES) - 1, levels)
    called = {node.function for graph in levels for node in graph.nodes if node.body}
    for function in model.functions:
        if function not in called:
            walk.subgraph(function, [])
            levels |= dict.fromkeys(function.scopes(), 0)
    model.graphs = list(levels)
    for graph, level in levels.items():
        graph.reach = _REACHES[level]
        for node in graph.nodes if model.functions else ():
            if node.body:
                node.body.callers.append(node)
    return walk


def _trace(walk: Walk, graph: Graph, level: int, levels: dict[Graph, int]) -> None:
    if levels.get(graph, -1) >= level:
        return
    levels[graph] = level
    for node in graph.nodes:
        for subgraph in node.subgraphs:
            # A loop is taken to run, unless it is known not to.
            entered = walk.entered.get(subgraph, True)
            is_open = node.op_type == "If" and not isinstance(entered, int)
            _trace(walk, subgraph, min(level, 1 if is_open else 2 * bool(entered)), levels)
        if node.body:
            _trace(walk, node.body, level, levels)
