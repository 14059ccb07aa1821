"""The types that inference starts from, and the variables in them."""

from collections import Counter
from collections.abc import Iterator, Mapping

from onnxlint.index.graph import Value
from onnxlint.index.model import Model
from onnxlint.inference.known import Knowledge, Known, named, with_sizes
from onnxlint.inference.sizes.formula import Variable
from onnxlint.inference.sizes.size import variable


def starting(value: Value, dims: Mapping[str, int], known: Knowledge) -> Known:
    """An input as declared, with `dims` bound and a variable for each other dynamic size."""
    type_ = with_sizes(value.declared_type, named)
    if type_ and type_.shape:
        sizes = {axis: dims.get(str(each), variable(each)) for axis, each in axes_of(value)}
        type_ = type_._replace(shape=tuple(sizes.get(*each) for each in enumerate(type_.shape)))
    return known(type_)


def axes_of(value: Value) -> Iterator[tuple[int, Variable]]:
    """Each dynamic axis of an input."""
    for axis, dim in enumerate((value.declared_type and value.declared_type.shape) or ()):
        if not isinstance(dim, int):
            yield axis, Variable("named", dim) if dim else Variable("axis", value.name, axis)


def size_counts(model: Model) -> Counter[Variable]:
    """The inputs' dynamic sizes, in order, and how many axes have each."""
    return Counter(each for value in model.graph.inputs for _, each in axes_of(value))
