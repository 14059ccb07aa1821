"""The meaning that Softmax and its kin had before opset 13."""

from onnxlint import Context, Node, rule
from onnxlint.phrases import quoted


@rule(
    "flattening-softmax",
    on=Node,
    ops=["Softmax", "LogSoftmax", "Hardmax"],
    family="hygiene",
    severity="info",
    default=False,
)
def flattening_softmax(node: Node, ctx: Context) -> None:
    """Before opset 13, Softmax works on its axis and all later ones together.

    Over axis 1 of an image it normalizes channels and pixels as one, where frameworks, and ONNX
    from opset 13, normalize each pixel's channels. LogSoftmax and Hardmax do the same. If one axis
    is meant, export for opset 13 or later. Changing only the opset number changes the result.
    """
    data = node.input(0)
    if node.fault or node.schema is None or node.schema.since_version >= 13:
        return
    if data is None or data.type is None or not (shape := data.type.shape):
        return
    if not -len(shape) <= node.attr("axis") < len(shape):
        return
    axis = node.attr("axis") % len(shape)
    if any(size not in (1, None) for size in shape[axis + 1 :]):
        ctx.report(
            node,
            f"{node.op_type} of opset {node.opset} works on axes {axis} to {len(shape) - 1} of "
            f"{quoted(data.name)} {data.type} together, and not on axis {axis} alone",
            hint="if one axis is meant, export for opset 13 or later",
            group="flattening",
        )
