"""What a graph holds that none of its outputs needs."""

from onnxlint import Graph, Node, Tensor, Value


def dead_nodes(graph: Graph) -> list[Node]:
    """The nodes that no output of `graph` depends on, in file order."""
    values = graph.values.values()
    unread = (each.producer and not each.uses and not each.is_output for each in values)
    # Apart from cycles, whatever is dead leads to a result that nothing reads.
    if not any(unread) or _is_miswired(graph):
        return []
    live: set[Node] = set()
    needed: list[Value] = list(graph.outputs)
    while needed:
        node = needed.pop().producer
        if node and node.graph is graph and node not in live:
            live.add(node)
            needed += node.reads
    return [node for node in graph.nodes if node not in live]


def unused_initializers(graph: Graph) -> list[Tensor]:
    """The initializers that nothing reads."""
    unused = [
        tensor
        for tensor in graph.initializers
        if not (value := graph.values[tensor.name]).uses and not value.is_output
    ]
    return [] if unused and _is_miswired(graph) else unused


def _is_miswired(graph: Graph) -> bool:
    """What looks unused may then be what an undefined or doubled name was meant to be."""
    return not graph.outputs or any(
        not value.definitions or (value.producer and len(value.definitions) > 1)
        for scope in graph.scopes()
        for value in scope.values.values()
    )
