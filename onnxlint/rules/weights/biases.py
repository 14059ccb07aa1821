"""The biases of quantized layers."""

from collections.abc import Iterator

from onnxlint import Context, Model, Node, Value, rule
from onnxlint.phrases import quoted
from onnxlint.rules.origins import origins
from onnxlint.rules.wording import called, share

_LIMIT = 2**31 - 128  # The last float32 below 2**31, where a quantizer that uses floats clips.


@rule("saturated-quantized-bias", on=Model, family="weights", severity="warning")
def saturated_quantized_bias(model: Model, ctx: Context) -> None:
    """A quantized bias sits at the limit of int32, so its real value was cut off.

    The scale of a bias is the input's scale times the weights'. Where a channel's weights are
    nearly zero, that is too small to hold the bias, and the channel gives wrong results.
    """
    seen = set()
    for node, bias in _biases(model):
        for tensor, _ in origins(bias) if node.may_run else ():
            if tensor.dtype == "int32" and tensor.statistics.peak >= _LIMIT and tensor not in seen:
                seen.add(tensor)
                number = tensor.count(lambda numbers: abs(numbers) >= _LIMIT)
                ctx.report(
                    tensor,
                    f"{quoted(tensor.name)}, a quantized bias that {called(node)} takes, is at the "
                    f"limit of int32{share(number, tensor)}: its scale is too small to hold it",
                    hint="quantize again with a floor on the weights' scale (MinimumRealRange in "
                    "ONNX Runtime), or per tensor, or leave this layer unquantized",
                    group="saturated",
                )


def _biases(model: Model) -> Iterator[tuple[Node, Value | None]]:
    for role in ("dequantized", "quantized-bias"):
        for node in model.nodes_with(role):
            yield from ((node, node.input(position)) for position in node.positions(role))
    for node in model.nodes_with("accumulated"):
        for use in result.uses if (result := node.output(0)) else ():
            if use.operator == "Add":
                yield from ((use, operand) for operand in use.inputs)
