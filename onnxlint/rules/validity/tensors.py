"""Stored tensors whose data cannot be read."""

from onnx import TensorProto

from onnxlint import Context, Model, Tensor, rule
from onnxlint.opsets import is_later_ir
from onnxlint.phrases import quoted
from onnxlint.reading.strings import text

_KEYS = ("location", "offset", "length", "checksum")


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

    A reference that ONNX Runtime refuses is reported too: one with two locations, an empty value,
    or a key that it does not know, such as `basepath`.
    """
    if model.path:
        _report(ctx, external=True)
    for tensor in ctx.cached(_external):
        if problem := _refused_entry(tensor):
            message = f"{quoted(tensor.name)} has {problem} in its external_data"
            ctx.report(
                tensor,
                f"{message}, which ONNX Runtime refuses",
                hint="remove that entry, or load the model with `onnx.load` and save it again",
                group=problem,
                key="entry",
            )


@rule("external-data-without-length", on=Model, family="validity", severity="warning")
def external_data_without_length(model: Model, ctx: Context) -> None:
    """An external tensor states no `length`, and its file goes on after it.

    ONNX Runtime reads as much as the shape needs. `onnx.load` reads to the end of the file, so
    quantizers, converters and other tools built on it fail. Add the length, in bytes.
    """
    for tensor in ctx.cached(_external):
        external = tensor.external
        if model.path and external and external.length is None and not tensor.is_sparse:
            rest = (model.path.parent / external.location).stat().st_size - external.offset
            if rest > tensor.nbytes:
                ctx.report(
                    tensor,
                    f"{quoted(tensor.name)} {tensor.type} states no length, so onnx reads "
                    f"{rest:,} bytes of {quoted(external.location)}, "
                    f"where it needs {tensor.nbytes:,}",
                    hint="add a length to its external_data, and check that this is its file",
                    group=external.location,
                )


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
                unread=external and ctx.model.path is not None,
            )


def _faulty(model: Model) -> list[Tensor]:
    faulty = [tensor for tensor in model.stored_tensors if tensor.fault]
    return [each for each in faulty if each.dtype] if is_later_ir(model.ir_version) else faulty


def _external(model: Model) -> list[Tensor]:
    return [tensor for tensor in model.stored_tensors if tensor.external and not tensor.fault]


def _refused_entry(tensor: Tensor) -> str | None:
    dense = tensor.proto if isinstance(tensor.proto, TensorProto) else tensor.proto.values
    entries = [(text(entry.key), entry.value) for entry in dense.external_data]
    for key, value in entries:
        # ONNX Runtime itself writes "prepacked_0" and so on, for weights that it has rearranged.
        if key not in _KEYS and not key.startswith("prepacked"):
            return f"the key {quoted(key)}"
        if key in _KEYS and not value:
            return f"an empty {key}"
    return "a second location" if sum(key == "location" for key, _ in entries) > 1 else None
