"""Letting the targets overrule what ONNX alone would reject."""

from onnxlint import Context, Node


def targets_run(node: Node, ctx: Context) -> bool:
    """Whether there are targets, and each says that it runs the node."""
    return bool(ctx.targets) and all(target.supports(node).supported for target in ctx.targets)
