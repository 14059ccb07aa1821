"""Inference through If."""

from onnxlint.index.graph import Graph
from onnxlint.inference import merging
from onnxlint.inference.context import InferenceContext, describe
from onnxlint.inference.control_flow.bodies import Walk, check_signature, single
from onnxlint.inference.known import (
    Known,
)
from onnxlint.inference.observations import (
    SubgraphFault,
)
from onnxlint.inference.sizes.size import UNKNOWN, negation


def infer_if(op: InferenceContext, walk: Walk) -> list[Known]:
    branches: list[Graph] = [op.attr("then_branch"), op.attr("else_branch")]
    condition = UNKNOWN if walk.as_checker else single(op, 0, "cond")
    for branch, entered in zip(branches, (condition, negation(condition)), strict=True):
        check_signature(branch, walk, 0, len(op.node.outputs))
        walk.entered[branch] = entered
        walk.subgraph(branch, [])
    outputs = []
    for a, b in zip(branches[0].outputs, branches[1].outputs, strict=True):
        if merging.kinds_differ(a.type, b.type):
            raise SubgraphFault(
                f"gets {describe(a)} from then_branch, but {describe(b)} from else_branch",
                "cast one of them: both branches must give the same type",
            )
        first, second = walk.passed_on(a), walk.passed_on(b)
        if isinstance(condition, int) or first is second:
            outputs.append(first if condition else second)
        else:
            outputs.append(walk.known(merging.either(first.type, second.type)))
    return outputs
