"""Nodes that cannot run in the order given, or in any."""

from onnxlint.api.context import Context
from onnxlint.api.rule import rule
from onnxlint.index import order
from onnxlint.index.graph import Graph
from onnxlint.phrases import counted, listed, quoted
from onnxlint.rules.wording import called


@rule("nodes-out-of-order", on=Graph, family="validity", severity="error")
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


@rule("graph-cycle", on=Graph, family="validity", severity="error")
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
