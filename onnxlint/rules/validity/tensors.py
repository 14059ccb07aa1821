"""Stored tensors whose data cannot be read."""

from onnxlint.analysis.scopes import stored_tensors
from onnxlint.api.context import Context
from onnxlint.api.rule import rule
from onnxlint.index.model import Model
from onnxlint.index.tensor import Tensor
from onnxlint.phrases import quoted
from onnxlint.reading.external import DataError
from onnxlint.reading.tensor_data import NoFolderError


@rule("invalid-tensor-data", on=Model, family="validity", severity="error")
def invalid_tensor_data(model: Model, ctx: Context) -> None:
    """A stored tensor's data does not fit its shape and element type.

    It is too short or too long, in the wrong field or in two, or a sparse tensor's indices are out
    of range or order. `onnx.checker` passes data that is too long, but ONNX Runtime does not.
    """
    for tensor, fault in ctx.cached(_faults):
        if fault.side_file is None:
            _report(ctx, tensor, fault)


@rule("invalid-external-data", on=Model, family="validity", severity="error")
def invalid_external_data(model: Model, ctx: Context) -> None:
    """A file of external weights is missing, too short, a Git LFS pointer, or out of bounds.

    It must be a regular file in the model's folder or below. A link may lead to the folder that the
    model's own link leads to, as in the Hugging Face cache. There is one finding for each file.
    """
    for tensor, fault in ctx.cached(_faults):
        if fault.side_file is not None and not isinstance(fault, NoFolderError):
            _report(ctx, tensor, fault)


@rule("unchecked-external-data", on=Model, family="validity", severity="warning")
def unchecked_external_data(model: Model, ctx: Context) -> None:
    """The model has external weights, but came from a pipe or from memory, which has no folder."""
    for tensor, fault in ctx.cached(_faults):
        if isinstance(fault, NoFolderError):
            _report(ctx, tensor, fault)


def _faults(model: Model) -> list[tuple[Tensor, DataError]]:
    return [(tensor, fault) for tensor in stored_tensors(model) if (fault := tensor.fault)]


def _report(ctx: Context, tensor: Tensor, fault: DataError) -> None:
    ctx.report(
        tensor,
        f"{quoted(tensor.name)} {tensor.type._replace(shape=tensor.shape[:16])} {fault}",
        hint=fault.hint,
        group="all" if isinstance(fault, NoFolderError) else fault.side_file,
    )
