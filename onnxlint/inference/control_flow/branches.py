"""Inference through If."""

from onnxlint.index.graph import Graph
from onnxlint.index.types import constraint_name
from onnxlint.inference import merging
from onnxlint.inference.context import InferenceContext
from onnxlint.inference.control_flow.bodies import Walk, check_signature, enter, single
from onnxlint.inference.known import Known, SizedType
from onnxlint.inference.operands import describe, shape_of
from onnxlint.observations import SubgraphFault
from onnxlint.symbolic.size import UNKNOWN, Dim, Size, negation


def infer_if(op: InferenceContext, walk: Walk) -> list[Known]:
    branches: list[Graph] = [op.attr("then_branch"), op.attr("else_branch")]
    condition = UNKNOWN if walk.as_checker else single(op, 0, "cond")
    for branch, entered in zip(branches, (condition, negation(condition)), strict=True):
        check_signature(branch, walk, 0, len(op.node.outputs))
        walk.subgraph(branch, [])
        enter(op, walk, branch, entered)
    outputs = []
    for a, b in zip(branches[0].outputs, branches[1].outputs, strict=True):
        if merging.kinds_differ(a.type, b.type):
            raise SubgraphFault(
                f"gets {describe(a)} from then_branch, but {describe(b)} from else_branch",
                "cast one of them: both branches must give the same type",
            )
        type_ = a.type or b.type
        name = type_ and constraint_name(type_)
        if name and op.node.schema and name not in op.node.schema.output(0).types:
            raise SubgraphFault(
                f"cannot return {describe(a if a.type else b)} at opset {op.node.opset}",
                "export for a later opset",
            )
        first, second = walk.passed_on(a), walk.passed_on(b)
        if isinstance(condition, int) or first is second:
            outputs.append(first if condition else second)
        else:
            outputs.append(walk.known(_chosen(condition, first.type, second.type)))
    return outputs


def _chosen(condition: Dim, a: SizedType | None, b: SizedType | None) -> SizedType | None:
    shared = merging.either(a, b)
    if shared is None or shared.shape is None:
        return shared
    pairs = zip(shape_of(a) or (), shape_of(b) or (), strict=True)
    sizes = (Size.where(condition, x, y) for x, y in pairs)
    return shared._replace(shape=tuple(None if size is UNKNOWN else size for size in sizes))
