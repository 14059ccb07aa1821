"""Names that are missing or not unique."""

from collections.abc import Sequence

from onnxlint import Context, FixContext, Graph, Node, rule
from onnxlint.phrases import listed, quoted
from onnxlint.rules import edits
from onnxlint.rules.grouping import grouped


@rule(
    "duplicate-node-name",
    on=Graph,
    family="validity",
    severity="error",
    defers_to=["broken-float16-conversion"],
)
def duplicate_node_name(graph: Graph, ctx: Context) -> None:
    """Two nodes of one graph have the same name.

    `onnx.checker` allows that, but ONNX Runtime refuses to load the model. Nodes need no name, so
    any number of them may have none. A Constant may share its name, since ONNX Runtime makes it an
    initializer first.
    """
    names = [node.name for node in graph.nodes if node.name]
    if len(set(names)) == len(names):
        return
    named = (node for node in graph.nodes if node.name and node.operator != "Constant")
    for name, nodes in grouped(named, lambda node: node.name).items():
        if len(nodes) > 1:
            ctx.report(
                nodes[1],
                f"{len(nodes):,} nodes are named {quoted(name)}: "
                + listed(f"#{node.index} ({node.op_type})" for node in nodes),
                hint="give each node a name of its own",
                group="all",
            )


@duplicate_node_name.fix()
def rename_nodes(nodes: Sequence[Node], ctx: FixContext) -> None:
    """Numbers all but the first of the nodes."""
    for graph, reported in grouped(nodes, lambda node: node.graph).items():
        shared, seen = {node.name for node in reported}, set()
        namer = edits.Namer(node.name for node in graph.nodes)
        for node in graph.nodes:
            if node.name in seen:
                node.proto.name = name = namer.fresh(node.name)
                ctx.changed(node, f"renamed #{node.index} ({node.op_type}) to {quoted(name)}")
            elif node.name in shared:
                seen.add(node.name)


@rule("missing-name", on=Graph, family="validity", severity="error")
def missing_name(graph: Graph, ctx: Context) -> None:
    """A graph, a function, an input, an output or an initializer has no name."""
    if not graph.name:
        what = "function" if graph.kind == "function" else "graph"
        ctx.report(graph, f"the {what} has no name", hint="give it one")
    if graph.kind == "function" or "" not in graph.values:
        return
    for role, names in (
        ("input", [value.name for value in graph.inputs]),
        ("output", [value.name for value in graph.outputs]),
        ("initializer", [tensor.name for tensor in graph.initializers]),
    ):
        for position, name in enumerate(names):
            if not name:
                which = f"{role} #{position}"
                ctx.report(graph, f"{which} has no name", hint="give it one", key=which)
