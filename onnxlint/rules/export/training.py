"""Layers that were exported in training mode."""

from onnxlint import Context, Node, rule
from onnxlint.phrases import quoted
from onnxlint.rules.origins import origins

_HINT = "switch the model to evaluation mode, as with `model.eval()`, and export again"


@rule("dropout-in-training-mode", on=Node, ops=["Dropout"], family="export")
def dropout_in_training_mode(node: Node, ctx: Context) -> None:
    """Dropout is active, so the model gives different results on every run.

    The model was exported without switching it to evaluation mode. Call `model.eval()` and export
    again. If the noise is meant, as in Monte Carlo dropout, suppress this rule.
    """
    mode = node.input(2)
    if mode is None or not node.may_run:
        return
    if _scalar(node, 2, ctx) and _scalar(node, 1, ctx) != 0:
        ctx.report(
            node,
            f"Dropout drops values at random: its training_mode {quoted(mode.name)} is true",
            hint=_HINT,
            group="training",
        )


@rule("batchnorm-in-training-mode", on=Node, ops=["BatchNormalization"], family="export")
def batchnorm_in_training_mode(node: Node, ctx: Context) -> None:
    """A BatchNormalization uses the statistics of each batch instead of those that it learned.

    The result for one sample then depends on the others in its batch. Call `model.eval()` and
    export again. From opset 14 the attribute `training_mode` selects this; before, having more
    than one output does.
    """
    if node.schema is None or not node.may_run:
        return
    if node.attr("training_mode", 0):
        cause = "its training_mode is set"
    elif 7 <= node.schema.since_version < 14 and any(node.outputs[1:]):
        cause = "it has the outputs of training mode"
    else:
        return
    ctx.report(
        node,
        f"BatchNormalization ignores its learned mean and variance: {cause}",
        hint=_HINT,
        group="training",
    )


def _scalar(node: Node, position: int, ctx: Context) -> float | None:
    """The value of an input, if inference has worked it out or it is stored."""
    value = node.input(position)
    if value and (known := value.constant) and known.size == 1 and not known.fault:
        return known.statistics.maximum
    stored = (origin.tensor.statistics.maximum for origin in origins(node.input(position), ctx))
    return max((number for number in stored if number is not None), default=None)
