"""Element types that ONNX does not have."""

from onnxlint import Context, Graph, dtypes, rule
from onnxlint.opsets import is_later_ir
from onnxlint.phrases import quoted


@rule("unknown-element-type", on=Graph, family="validity", severity="error")
def unknown_element_type(graph: Graph, ctx: Context) -> None:
    """A subgraph's input or output is declared with a number that is no element type.

    It may leave its type out altogether. For the main graph, see `unknown-input-shape`.
    """
    if graph.kind != "subgraph" or is_later_ir(ctx.model.ir_version):
        return
    for value in (*graph.inputs, *graph.outputs):
        code = value.proto.type.tensor_type.elem_type if value.proto else 0
        if code and code not in dtypes.NAMES:
            message = f"{quoted(value.name)} is declared with the unknown element type {code}"
            ctx.report(value, message, hint="correct the type, or upgrade onnx if it is a new one")
