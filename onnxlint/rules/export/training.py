"""Layers that were exported in training mode, and noise that is left in a model."""

from collections.abc import Mapping

from onnxlint import Context, Flow, Model, Node, Value, rule
from onnxlint.phrases import listed, quoted
from onnxlint.rules.origins import origins
from onnxlint.rules.producers import fitted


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
            hint=_how_to_evaluate(ctx.model),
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
        hint=_how_to_evaluate(ctx.model),
        group="training",
    )


@rule("random-output", on=Model, family="export", severity="info")
def random_output(model: Model, ctx: Context) -> None:
    """An output depends on a random operator, so the same input gives other results on each run.

    That is meant in a model that samples, such as one for speech. Elsewhere it is left over from
    training, as random masking or added noise is: turn that off, or make the noise an input. A
    `seed` does not help, since each run of a session draws new numbers.

    Dropout is left to `dropout-in-training-mode`.
    """
    groups = (nodes for nodes in model.by_operator.values() if nodes[0].operator != "Dropout")
    drawing = (nodes for nodes in groups if nodes[0].record and nodes[0].record.random)
    reached = Flow(_outputs_reached, backward=True, into_bodies=True)
    for node in (node for nodes in drawing for node in nodes):
        result = node.output(0)
        if result and node.may_run and node.record.random(node) and (outputs := reached[result]):
            ctx.report(
                node,
                f"{node.op_type} draws new numbers on each run, which change "
                f"{listed(map(quoted, sorted(outputs)), most=4)}",
                hint="if that is not meant, export without it, or make the noise an input",
                group="random",
            )


def _outputs_reached(value: Value, results: Mapping[Value, frozenset[str]]) -> frozenset[str]:
    found = frozenset([value.name] if value.is_output and value.graph.kind == "main" else [])
    for result, outputs in results.items():
        node = result.producer
        measured = [node.input(position) for position in node.positions("shape")] if node else []
        if not node or value not in measured or node.inputs.count(value) > measured.count(value):
            found |= outputs
    return found


def _scalar(node: Node, position: int, ctx: Context) -> float | None:
    """The value of an input, if inference has worked it out or it is stored."""
    value = node.input(position)
    if value and (known := value.constant) and known.size == 1 and not known.fault:
        return known.statistics.maximum
    stored = (origin.tensor.statistics.maximum for origin in origins(node.input(position)))
    return max((number for number in stored if number is not None), default=None)


def _how_to_evaluate(model: Model) -> str:
    return fitted(
        model,
        "switch the model to evaluation mode, and export again",
        pytorch="in PyTorch, call `model.eval()`",
        tensorflow="in Keras, call the model with `training=False`",
    )
