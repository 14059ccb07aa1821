"""A rule with an option. Rules at a module's top level need no hook."""

from onnxlint import Context, Node, rule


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


def _kernel(node: Node) -> list[int]:
    """`kernel_shape` is optional: without it, the sizes are the filter's last ones."""
    filters = node.input(1)
    shape = filters.type.shape if filters and filters.type else None
    sizes = node.attr("kernel_shape", (shape or ())[2:])
    return [size for size in sizes if isinstance(size, int)]
