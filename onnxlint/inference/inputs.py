"""The types that inference starts from, and the way from a symbol back to its input."""

from collections import Counter
from collections.abc import Mapping

from onnxlint.index.graph import Value
from onnxlint.index.model import Model
from onnxlint.index.types import Dim, Type
from onnxlint.inference.remarks import Remark
from onnxlint.inference.symbols import ANONYMOUS
from onnxlint.phrases import quoted


def types(model: Model, dims: Mapping[str, int]) -> list[Type | None]:
    """The declared input types, with `dims` bound and a private name for each unnamed size."""

    def starting_size(position: int, axis: int, dim: Dim) -> Dim:
        if dim is None:
            return _private_name(position, axis)
        return dims.get(dim, dim) if isinstance(dim, str) else dim

    def starting_type(position: int, declared: Type | None) -> Type | None:
        if declared is None or not declared.shape:
            return declared
        shape = (starting_size(position, axis, dim) for axis, dim in enumerate(declared.shape))
        return declared._replace(shape=tuple(shape))

    return [starting_type(p, value.declared_type) for p, value in enumerate(model.graph.inputs)]


def size_names(model: Model) -> set[str]:
    """The names that `--dim` can bind."""
    return set(_name_counts(model))


def repeated_names(model: Model) -> set[str]:
    """The names that several axes of the inputs share."""
    return {name for name, count in _name_counts(model).items() if count > 1}


def unnamed_sizes(model: Model) -> dict[str, tuple[Value, int]]:
    """The input and axis of each private name."""
    return {
        _private_name(position, axis): (value, axis)
        for position, value in enumerate(model.graph.inputs)
        if value.declared_type
        for axis, dim in enumerate(value.declared_type.shape or ())
        if dim is None
    }


def labels(model: Model) -> dict[str, str]:
    """What messages call each size of the inputs, by its name or its private name."""
    return {name: name for name in size_names(model)} | {
        name: f"{quoted(value.name)}.shape[{axis}]"
        for name, (value, axis) in unnamed_sizes(model).items()
    }


def labelled(remark: Remark, labels: Mapping[str, str]) -> Remark:
    """A remark about sizes, in the terms of the inputs."""
    message = remark.message
    for name in remark.names & labels.keys():
        message = message.replace(name, labels[name])
    group = ",".join(labels.get(name, name) for name in sorted(remark.names))
    return remark._replace(message=message, group=group)


def _name_counts(model: Model) -> Counter[str]:
    shapes = (value.declared_type.shape for value in model.graph.inputs if value.declared_type)
    return Counter(dim for shape in shapes for dim in shape or () if isinstance(dim, str))


def _private_name(position: int, axis: int) -> str:
    return f"{ANONYMOUS}{position}:{axis}{ANONYMOUS}"
