"""Sorting nodes, and renaming those that share a name."""

from collections import defaultdict
from collections.abc import Iterator, Set

from onnxlint.fixes.edits import Namer
from onnxlint.fixes.originals import Originals
from onnxlint.fixes.repair import Changed, Job, Left, Note
from onnxlint.index import order
from onnxlint.index.graph import Graph, Node
from onnxlint.phrases import counted, quoted


def sort_nodes(job: Job) -> Iterator[Note]:
    for graph, early in _reported_nodes(job).items():
        if order.cycles(graph):
            yield Left(graph.location, "the graph has a cycle, so no order is right")
        elif _sort(graph, early):
            nodes = counted(len(early), "node")
            yield Changed(graph.location, f"sorted the nodes, as {nodes} came too early")


def rename_nodes(job: Job) -> Iterator[Note]:
    for graph, nodes in _reported_nodes(job).items():
        shared, seen = {node.name for node in nodes}, set()
        namer = Namer(node.name for node in graph.nodes)
        for node in graph.nodes:
            if node.name in seen:
                node.proto.name = name = namer.fresh(node.name)
                yield Changed(
                    node.location, f"renamed #{node.index} ({node.op_type}) to {quoted(name)}"
                )
            elif node.name in shared:
                seen.add(node.name)


def _reported_nodes(job: Job) -> dict[Graph, set[Node]]:
    originals, found = Originals(job.model), defaultdict(set)
    for node in job.subjects(Node):
        if graph := originals.of(node.graph):
            found[graph].add(graph.nodes[node.index])
    return found


def _sort(graph: Graph, early: Set[Node]) -> bool:
    """Whether any node moved. A suppressed one is not among `early`, and draws none before it."""

    def needs(node: Node) -> Iterator[Node]:
        return (p for p in order.predecessors(node) if node in early or p.index < node.index)

    ordered = [node for [node] in order.components(graph.nodes, needs)]
    rank = {id(node.proto): position for position, node in enumerate(ordered)}
    graph.proto.node.sort(key=lambda proto: rank[id(proto)])
    return ordered != list(graph.nodes)
