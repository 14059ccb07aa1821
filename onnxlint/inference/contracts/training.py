"""Contracts of the optimizers in `ai.onnx.preview.training`."""

from onnxlint.inference.contracts.clauses import Choices, Clause, Contracts, Scalars
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site


def _optimizer(states: int) -> list[Clause]:
    """After a rate and a count, each tensor comes with its gradient and `states` accumulators."""

    def in_groups(site: Site) -> None:
        inputs, outputs = len(site.node.inputs) - 2, len(site.outputs)
        tensors, spare = divmod(inputs, states + 2)
        if spare or outputs != tensors * (states + 1):
            raise Fault(
                Kind.OPERAND,
                f"needs {states + 2} inputs and {states + 1} outputs for each tensor that it "
                f"optimizes, but has {inputs} and {outputs}",
                "after R and T, list the tensors, then their gradients, then each accumulator",
            )

    return [Scalars("R", "T"), in_groups]


CONTRACTS: Contracts = {
    "Adagrad": _optimizer(states=1),
    "Adam": _optimizer(states=2),
    "Momentum": [Choices(mode="standard nesterov"), *_optimizer(states=1)],
}
