"""A rule with an option, and one with a fix. Rules at a module's top level need no hook."""

from collections.abc import Sequence

from onnxlint import Context, FixContext, Node, rule


@rule("example/large-kernel", on=Node, ops=["Conv", "ConvTranspose"], severity="warning")
def large_kernel(node: Node, ctx: Context, *, max_size: int = 7) -> None:
    """A convolution's kernel is larger than `max-size`, which is slow on our hardware.

    Two 3x3 convolutions see as much as one of 5x5, with fewer weights.
    """
    size = max(_kernel(node), default=0)
    if size > max_size:
        ctx.report(
            node,
            f"{node.op_type} has a kernel of size {size}, and the limit is {max_size}",
            hint="stack smaller convolutions",
        )


@rule("example/unnamed-node", on=Node, severity="info")
def unnamed_node(node: Node, ctx: Context) -> None:
    """A node has no name, so our profiler cannot say where the time goes."""
    if not node.name:
        ctx.report(node, f"this {node.op_type} has no name", hint="give it one", group="all")


@unnamed_node.fix(unsafe=False)
def name_nodes(nodes: Sequence[Node], ctx: FixContext) -> None:
    """Names each node after its first output."""
    taken = {node.name for graph in ctx.model.stored_graphs for node in graph.nodes}
    for node in nodes:
        if (result := node.output(0)) and result.name not in taken:
            node.proto.name = result.name
            ctx.changed(node, f"named it {result.name}")
        else:
            ctx.left(node, "its first output gives no free name")


def _kernel(node: Node) -> list[int]:
    """`kernel_shape` is optional: without it, the sizes are the filter's last ones."""
    filters = node.input(1)
    shape = filters.type.shape if filters and filters.type else None
    sizes = node.attr("kernel_shape", (shape or ())[2:])
    return [size for size in sizes if isinstance(size, int)]
