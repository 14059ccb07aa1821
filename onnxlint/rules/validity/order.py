"""Nodes that cannot run in the order given, or in any."""

from collections.abc import Iterator, Sequence, Set

from onnxlint import Context, FixContext, Graph, Node, rule
from onnxlint.index import order
from onnxlint.phrases import counted, listed, quoted
from onnxlint.rules import edits
from onnxlint.rules.grouping import grouped
from onnxlint.rules.wording import called


@rule(
    "nodes-out-of-order",
    on=Graph,
    family="validity",
    severity="error",
    defers_to=["broken-float16-conversion"],
)
def nodes_out_of_order(graph: Graph, ctx: Context) -> None:
    """A node is listed before the node whose result it reads.

    ONNX requires topological order. ONNX Runtime sorts the nodes itself, but the checker and most
    other tools do not. Appending a node to a graph by hand is the usual cause.
    """
    if order.is_sorted(graph):
        return
    cycle_of = {node: cycle[0] for cycle in order.cycles(graph) for node in cycle}
    for node in graph.nodes:
        for value in node.reads:
            producer = value.producer
            if producer is None or value.graph is not graph or len(value.definitions) > 1:
                continue
            in_one_cycle = cycle_of.get(node, node) is cycle_of.get(producer, producer)
            if producer.index > node.index and not in_one_cycle:
                ctx.report(
                    node,
                    f"{node.op_type} reads {quoted(value.name)} before {called(producer)} "
                    "computes it",
                    hint="sort the nodes topologically",
                    group=graph.location,
                )
                break


@nodes_out_of_order.fix(order=edits.STRUCTURE)
def sort_nodes(nodes: Sequence[Node], ctx: FixContext) -> None:
    """Sorts the nodes."""
    for graph, early in grouped(nodes, lambda node: node.graph).items():
        if order.cycles(graph):
            ctx.left(graph, "the graph has a cycle, so no order is right")
        elif sort_graph(graph, set(early)):
            ctx.changed(graph, f"sorted the nodes, as {counted(len(early), 'node')} came too early")


@rule(
    "graph-cycle",
    on=Graph,
    family="validity",
    severity="error",
    defers_to=["broken-float16-conversion"],
)
def graph_cycle(graph: Graph, ctx: Context) -> None:
    """Nodes wait for one another's results, so none of them can run.

    A graph cannot feed a result back. Use Loop or Scan, or make the state an input and an output.
    """
    for cycle in order.cycles(graph):
        members = set(cycle)
        through = {
            value.name: None for node in cycle for value in node.reads if value.producer in members
        }
        ctx.report(
            cycle[0],
            f"{cycle[0].op_type} depends on its own result, in a cycle of "
            f"{counted(len(cycle), 'node')} through {listed(map(quoted, through))}",
            hint="give the input and the output different names, or use a Loop",
        )


def sort_graph(graph: Graph, early: Set[Node]) -> bool:
    """Whether any node moved. A suppressed one is not among `early`, and draws none before it."""

    def needs(node: Node) -> Iterator[Node]:
        return (p for p in order.predecessors(node) if node in early or p.index < node.index)

    ordered = [node for [node] in order.components(graph.nodes, needs)]
    rank = {id(node.proto): position for position, node in enumerate(ordered)}
    graph.proto.node.sort(key=lambda proto: rank[id(proto)])
    return ordered != list(graph.nodes)
