"""The `file` family: files that are no model, or that no tool can take in."""

from onnxlint import Context, Model, limits, rule
from onnxlint.errors import LimitError
from onnxlint.index.model import file_of
from onnxlint.phrases import byte_size


@rule("not-a-model", on=Model, family="file", severity="error")
def not_a_model(model: Model, ctx: Context) -> None:
    """The file holds no ONNX model that can be read.

    The finding says what it is instead: a Git LFS pointer, a web page, a checkpoint, an archive,
    a `.ort` file, or a model that is empty, cut short or damaged. No other rule sees such a file.
    A contract whose model was renamed or deleted is reported here too.
    """
    error = file_of(model).unreadable
    if error and not isinstance(error, LimitError):
        ctx.report(model, str(error), hint=error.hint, unread=True)


@rule("limit-exceeded", on=Model, family="file", severity="error")
def limit_exceeded(model: Model, ctx: Context) -> None:
    """The model is larger or more deeply nested than protobuf, runtimes or onnxlint can take.

    The finding names the limit. Real models stay far below all of them but one: a file that keeps
    its weights inside cannot pass 2 GiB.
    """
    file = file_of(model)
    if isinstance(file.unreadable, LimitError):
        ctx.report(model, str(file.unreadable), hint=file.unreadable.hint, unread=True)
    if file.size and file.size > limits.MODEL_BYTES:
        ctx.report(
            model,
            f"the file has {byte_size(file.size)}, and runtimes cannot parse a protobuf past 2 GiB",
            hint="save the weights as external data",
            key="size",
            figure=file.size,
        )
    inlined = sum(
        copies * len(scope.nodes)
        for function, copies in model.calls.times_inlined().items()
        for scope in function.scopes()
    )
    if inlined > limits.INLINED_NODES:
        ctx.report(
            model,
            f"inlining the function calls, as runtimes do, gives {inlined:,} nodes, past the "
            f"limit of {limits.INLINED_NODES:,}",
            hint="use a Loop for what is repeated",
            key="inlining",
            figure=inlined,
        )
