"""Operators that ONNX Runtime has added to ONNX's own domain."""

from onnxlint.analysis.missing_operators import missing_operators
from onnxlint.api.context import Context
from onnxlint.api.rule import rule
from onnxlint.index.graph import Node
from onnxlint.index.model import Model, nodes_by_operator
from onnxlint.opsets.registry import onnx_history, runtime_history


@rule("runtime-only-operator", on=Model, family="operators", severity="error")
def runtime_only_operator(model: Model, ctx: Context) -> None:
    """An operator is in ONNX's domain, but at this opset only ONNX Runtime has it.

    ONNX Runtime's optimizers write such nodes, as `SimplifiedLayerNormalization`, or
    `LayerNormalization` below opset 17. `onnx.checker` and most other runtimes refuse them. It is
    not reported if every target runs the node.
    """
    missing = {node for nodes in ctx.cached(missing_operators).values() for node in nodes}
    for (domain, op_type), nodes in nodes_by_operator(model).items():
        if not domain and runtime_history(domain, op_type):
            for node in nodes:
                if is_runtime_only(node) and node not in missing and not node.fault:
                    _check(node, ctx)


def is_runtime_only(node: Node) -> bool:
    return not node.domain and node.schema is not None and node.schema.provider == "onnxruntime"


def _check(node: Node, ctx: Context) -> None:
    answers = [(target, target.supports(node)) for target in ctx.targets]
    if answers and all(verdict.supported for _, verdict in answers):
        return
    message = f"{node.op_type} is not in ONNX at opset {node.opset}; only ONNX Runtime defines it"
    ways = ["`--target onnxruntime` accepts it, if that is all that it must run on"]
    for target, verdict in answers:
        if verdict.supported is False:
            message += f", and {target.name} cannot run it: {verdict.reason}"
            ways = [verdict.hint]
            break
    if adopted := onnx_history("", node.op_type):
        ways.append(f"export for opset {adopted[0].since_version} or later")
    else:
        ways.append("export without ONNX Runtime's optimizer")
    ctx.report(node, message, hint="; or ".join(filter(None, ways)), group=node.op_type)
