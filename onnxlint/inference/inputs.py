"""The types that inference starts from, and the way from a symbol back to its input."""

from collections.abc import Mapping

from onnxlint.index.graph import Value
from onnxlint.index.model import Model
from onnxlint.index.types import Dim, Type
from onnxlint.inference.remarks import Remark
from onnxlint.inference.symbols import ANONYMOUS
from onnxlint.phrases import quoted


def types(model: Model, dims: Mapping[str, int]) -> list[Type | None]:
    """The declared input types, with `dims` bound and a private name for each unnamed size."""

    def starting_type(position: int, declared: Type | None) -> Type | None:
        if declared is None or not declared.shape:
            return declared
        shape: list[Dim] = [
            _private_name(position, axis) if dim is None else dims.get(dim, dim)  # type: ignore[arg-type]
            for axis, dim in enumerate(declared.shape)
        ]
        return declared._replace(shape=tuple(shape))

    return [starting_type(p, value.declared_type) for p, value in enumerate(model.graph.inputs)]


def size_names(model: Model) -> set[str]:
    """The names that `--dim` can bind."""
    shapes = (value.declared_type.shape for value in model.graph.inputs if value.declared_type)
    return {dim for shape in shapes for dim in shape or () if isinstance(dim, str)}


def unnamed_sizes(model: Model) -> dict[str, tuple[Value, int]]:
    """The input and axis of each private name."""
    return {
        _private_name(position, axis): (value, axis)
        for position, value in enumerate(model.graph.inputs)
        if value.declared_type
        for axis, dim in enumerate(value.declared_type.shape or ())
        if dim is None
    }


def trace_to_inputs(model: Model, remark: Remark) -> Remark | None:
    """A remark about symbols, in the terms of the inputs; `None` if no input has them."""
    unnamed, named = unnamed_sizes(model), size_names(model)
    names = (remark.group or "").split("\0")
    if not all(name in unnamed or name in named for name in names):
        return None
    message, labels = remark.message, []
    for name in names:
        label = name
        if name in unnamed:
            value, axis = unnamed[name]
            label = f"{quoted(value.name)}.shape[{axis}]"
            message = message.replace(name, label)
        labels.append(label)
    return remark._replace(message=message, group=",".join(labels))


def _private_name(position: int, axis: int) -> str:
    return f"{ANONYMOUS}{position}:{axis}{ANONYMOUS}"
