"""Inference through If."""

from onnxlint.index.graph import Graph
from onnxlint.inference import merging
from onnxlint.inference.contracts.clauses import Scalars
from onnxlint.inference.control_flow.bodies import Walk, check_signature
from onnxlint.inference.operators import Output
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site, describe


def infer_if(site: Site, walk: Walk) -> list[Output]:
    branches: list[Graph] = [site.attr("then_branch"), site.attr("else_branch")]
    condition = None
    if not walk.as_checker:
        Scalars("cond")(site)
        condition = site.scalar(0)
    for branch, wanted in zip(branches, (True, False), strict=True):
        check_signature(branch, walk, 0, len(site.outputs))
        walk.taken[branch] = None if condition is None else condition == wanted
        walk.subgraph(branch, [])
    outputs = []
    for a, b in zip(branches[0].outputs, branches[1].outputs, strict=True):
        if merging.kinds_differ(a.type, b.type):
            raise Fault(
                Kind.SUBGRAPH,
                f"gets {describe(a)} from then_branch, but {describe(b)} from else_branch",
                "cast one of them: both branches must give the same type",
            )
        if condition is not None:
            chosen = a if condition else b
            outputs.append(Output.of(chosen.type, chosen._contents))
        else:
            shared = a._contents if (a.type, a._contents) == (b.type, b._contents) else None
            outputs.append(Output.of(merging.either(a.type, b.type), shared))
    return outputs
