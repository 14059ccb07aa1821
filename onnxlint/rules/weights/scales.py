"""The scales of quantized tensors."""

from collections.abc import Sequence
from typing import NamedTuple

from onnxlint import Context, Model, Node, Tensor, rule
from onnxlint.phrases import quoted
from onnxlint.rules.origins import origins
from onnxlint.rules.wording import called, share


class Scale(NamedTuple):
    tensor: Tensor
    node: Node  # The first that uses it.

    def __str__(self) -> str:
        return f"{quoted(self.tensor.name)}, a scale of {called(self.node)},"


@rule("invalid-quantization-scale", on=Model, family="weights")
def invalid_quantization_scale(model: Model, ctx: Context) -> None:
    """A quantization scale is zero, NaN or infinite, so the values that it scales are lost.

    Calibration saw only a constant, or saw NaN; or a tiny scale vanished in a conversion to
    float16. Calibrate with representative data, or leave this tensor unquantized.

    Weights that are quantized in blocks may have a zero scale for some blocks: those are all zeros.
    """
    for scale in _scales(ctx):
        if problem := _problem(scale):
            what, number = problem
            ctx.report(
                scale.tensor,
                f"{scale} is {what}{share(number, scale.tensor)}",
                hint="calibrate again with representative data, or leave this tensor unquantized",
                group=what,
            )


@rule("negative-quantization-scale", on=Model, family="weights", severity="info")
def negative_quantization_scale(model: Model, ctx: Context) -> None:
    """A quantization scale is negative, which not every backend accepts.

    ONNX Runtime's CPU provider computes with it, but TensorRT and XNNPACK need positive scales.
    Weights that are quantized in blocks are exempt: their quantizers use the sign on purpose.
    """
    for scale in _scales(ctx):
        if (scale.tensor.statistics.minimum or 0) < 0 and not scale.node.attr("block_size"):
            number = scale.tensor.count(lambda scales: scales < 0)
            ctx.report(
                scale.tensor,
                f"{scale} is negative{share(number, scale.tensor)}",
                hint="quantize again with positive scales",
                group="negative",
            )


def _scales(ctx: Context) -> Sequence[Scale]:
    """The stored scales that are not all positive and finite, each once."""
    found: dict[Tensor, Scale] = {}
    for node in ctx.model.nodes_with("scale"):
        for position in node.positions("scale"):
            for tensor, _ in origins(node.input(position)):
                is_positive = tensor.statistics.is_finite and (tensor.statistics.minimum or 0) > 0
                if not is_positive and node.may_run:
                    found.setdefault(tensor, Scale(tensor, node))
    return list(found.values())


def _problem(scale: Scale) -> tuple[str, int] | None:
    """What is wrong, and with how many elements."""
    tensor, statistics, node = scale.tensor, scale.tensor.statistics, scale.node
    if statistics.nans:
        return "NaN", statistics.nans
    if not statistics.is_finite:
        return "infinite", statistics.positive_infinities + statistics.negative_infinities
    if statistics.minimum == statistics.maximum == 0:
        return "zero", tensor.size
    if statistics.minimum is None or (node.attr("block_size") and node.op_type != "QuantizeLinear"):
        return None
    zeros = tensor.count(lambda scales: scales == 0)
    return ("zero", zeros) if zeros else None
