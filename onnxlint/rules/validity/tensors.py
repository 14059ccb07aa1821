"""Stored tensors whose data cannot be read."""

from onnxlint import Context, Model, Tensor, rule
from onnxlint.phrases import quoted


@rule("invalid-tensor-data", on=Model, family="validity", severity="error")
def invalid_tensor_data(model: Model, ctx: Context) -> None:
    """A stored tensor's data does not fit its shape and element type.

    It is too short or too long, in the wrong field or in two, or a sparse tensor's indices are out
    of range or order. `onnx.checker` passes data that is too long, but ONNX Runtime does not.
    """
    _report(ctx, external=False)


@rule("invalid-external-data", on=Model, family="validity", severity="error")
def invalid_external_data(model: Model, ctx: Context) -> None:
    """A file of external weights is missing, too short, a Git LFS pointer, or out of bounds.

    It must be a regular file in the model's folder or below. A link may lead to the folder that the
    model's own link leads to, as in the Hugging Face cache. There is one finding for each file.
    """
    if model.path:
        _report(ctx, external=True)


@rule("unchecked-external-data", on=Model, family="validity", severity="warning")
def unchecked_external_data(model: Model, ctx: Context) -> None:
    """The model has external weights, but came from a pipe or from memory, which has no folder."""
    if not model.path:
        _report(ctx, external=True)


def _report(ctx: Context, *, external: bool) -> None:
    for tensor in ctx.cached(_faulty):
        if (fault := tensor.fault) and (fault.side_file is not None) == external:
            ctx.report(
                tensor,
                f"{quoted(tensor.name)} {tensor.type._replace(shape=tensor.shape[:16])} {fault}",
                hint=fault.hint,
                group="all" if external and not ctx.model.path else fault.side_file,
            )


def _faulty(model: Model) -> list[Tensor]:
    return [tensor for tensor in model.stored_tensors if tensor.fault]
