"""The optimizers in `ai.onnx.preview.training`."""

from onnxlint import Fault, InferenceContext, Operator
from onnxlint.clauses import Choices, Scalars
from onnxlint.operators.kit.operands import Step


def _optimizer(states: int) -> list[Step]:
    """After a rate and a count, each tensor comes with its gradient and `states` accumulators."""

    def in_groups(op: InferenceContext) -> None:
        inputs, outputs = len(op.node.inputs) - 2, len(op.node.outputs)
        tensors, spare = divmod(inputs, states + 2)
        if spare or outputs != tensors * (states + 1):
            raise Fault(
                f"needs {states + 2} inputs and {states + 1} outputs for each tensor that it "
                f"optimizes, but has {inputs} and {outputs}",
                "after R and T, list the tensors, then their gradients, then each accumulator",
            )

    return [Scalars("R", "T"), in_groups]


adagrad = Operator("ai.onnx.preview.training::Adagrad", *_optimizer(states=1), partial=True)
adam = Operator("ai.onnx.preview.training::Adam", *_optimizer(states=2), partial=True)
momentum = Operator(
    "ai.onnx.preview.training::Momentum",
    Choices(mode="standard nesterov"),
    *_optimizer(states=1),
    partial=True,
)
gradient = Operator("ai.onnx.preview.training::Gradient", partial=True)
