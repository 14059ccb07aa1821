"""Operators that ONNX Runtime has added to ONNX's own domain."""

from onnxlint import Context, Model, Node, rule
from onnxlint.opsets import onnx_history


@rule(
    "runtime-only-operator",
    on=Model,
    family="operators",
    severity="warning",
    defers_to=["removed-operator", "fallback-operator"],
)
def runtime_only_operator(model: Model, ctx: Context) -> None:
    """An operator is in ONNX's domain, but at this opset only ONNX Runtime has it.

    ONNX Runtime's optimizers write such nodes, as `SimplifiedLayerNormalization`, or
    `LayerNormalization` below opset 17. `onnx.checker` and most other runtimes refuse them. It is
    an error if one of your targets cannot run the node, and is not reported if all of them can.
    """
    for node in model.nodes():
        is_added = node.schema and node.schema.provider == "onnxruntime" and not node.domain
        if is_added and not node.fault:
            _check(node, ctx)


def _check(node: Node, ctx: Context) -> None:
    answers = [(target, target.supports(node)) for target in ctx.targets]
    if answers and all(verdict.supported for _, verdict in answers):
        return
    message = f"{node.op_type} is not in ONNX at opset {node.opset}; only ONNX Runtime defines it"
    ways = ["`--target onnxruntime` accepts it, if that is all that it must run on"]
    refusals = [(target, verdict) for target, verdict in answers if verdict.supported is False]
    for target, verdict in refusals[:1]:
        message += f", and {target.name} cannot run it: {verdict.reason}"
        ways = [verdict.hint]
    if adopted := onnx_history("", node.op_type):
        ways.append(f"export for opset {adopted[0].since_version} or later")
    else:
        ways.append("export without ONNX Runtime's optimizer")
    hint = "; or ".join(filter(None, ways))
    ctx.report(node, message, hint=hint, group=node.op_type, severity="error" if refusals else None)
