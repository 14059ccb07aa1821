"""The running statistics of a normalization."""

from onnxlint import Context, Node, rule
from onnxlint.phrases import quoted
from onnxlint.rules.origins import origins
from onnxlint.rules.wording import called, share


@rule("negative-variance", on=Node, ops=["BatchNormalization"], family="weights")
def negative_variance(node: Node, ctx: Context) -> None:
    """A BatchNormalization has a negative variance, so that channel is always NaN.

    It divides by the square root of the variance plus `epsilon`. Either the checkpoint is damaged,
    or a converter swapped the inputs, whose order is scale, bias, mean, variance.
    """
    if node.attr("training_mode", 0) or not node.may_run:
        return
    floor = -node.attr("epsilon")
    for tensor, _ in origins(node.input(4)):
        if (least := tensor.statistics.minimum) is not None and least < min(floor, 0):
            number = tensor.count(lambda variances: variances < min(floor, 0))
            ctx.report(
                tensor,
                f"{quoted(tensor.name)}, the variance of {called(node)}, is negative"
                f"{share(number, tensor)}, down to {least:g}",
                hint="check the checkpoint, and that the mean and the variance are not swapped",
                group="negative",
            )
