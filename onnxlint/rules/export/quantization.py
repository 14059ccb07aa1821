"""A quantization that left the weights as they were."""

from onnxlint import Context, Model, Node, Tensor, dtypes, rule
from onnxlint.phrases import byte_size, counted

_QUANTIZER = "onnx.quantize"  # The `producer_name` that ONNX Runtime's quantizers write.


@rule("ineffective-quantization", on=Model, family="export", severity="warning")
def ineffective_quantization(model: Model, ctx: Context) -> None:
    """ONNX Runtime's quantizer left all or most of the weights as they were.

    The model is then no smaller and no faster. By default `quantize_dynamic` does not look inside
    an If or a Loop, and a merged decoder has all of its layers there. Or `op_types_to_quantize`
    names no operator that the model has.
    """
    if model.proto.producer_name != _QUANTIZER:
        return
    quantized = [*model.nodes_with("scale"), *model.nodes_with("accumulated")]
    entered = {node.graph for node in quantized}
    passed_over = {
        weight: node
        for node in reversed(model.nodes_with("weighed"))
        if node.graph.kind == "subgraph" and node.graph not in entered
        for weight in _float_matrices(node)
    }
    size = sum(weight.nbytes for weight in passed_over)
    did_nothing = not quantized and not any(map(_holds_codes, model.stored_tensors))
    is_most = 2 * size > sum(tensor.nbytes for tensor in model.stored_tensors)
    if passed_over and (did_nothing or is_most):
        first = next(reversed(passed_over.values()))
        assert first.graph.owner
        ctx.report(
            first.graph.owner,
            f"the quantizer did not look inside this {first.graph.owner.op_type}, so "
            f"{counted(len(passed_over), 'weight')} of {byte_size(size)} stayed in floating point",
            hint='pass `extra_options={"EnableSubgraph": True}` to `quantize_dynamic`',
        )
    elif did_nothing:
        ctx.report(
            model,
            "the model went through ONNX Runtime's quantizer, but nothing in it is quantized",
            hint="check `op_types_to_quantize` and `nodes_to_exclude`, or ship the original",
        )


def _float_matrices(node: Node) -> list[Tensor]:
    stored = (value.initializer for value in node.inputs if value and value.initializer)
    return [tensor for tensor in stored if tensor.dtype in dtypes.FLOATS and len(tensor.shape) > 1]


def _holds_codes(tensor: Tensor) -> bool:
    return tensor.dtype in ("int8", "uint8", "int4", "uint4")
