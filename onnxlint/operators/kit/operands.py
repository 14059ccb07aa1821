"""Reading a node's operands, by position or by their names in the specification."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onnxlint import InferenceContext, Size, Tensor, limits
from onnxlint.phrases import quoted, shortened

Dim = int | Size
Shape = tuple[Dim, ...]
Step = Callable[[InferenceContext], object]  # A demand or a result. It may raise `Fault`.
UNKNOWN = Size.UNKNOWN


def present(op: InferenceContext) -> list[int]:
    """The positions of the inputs that are not left out."""
    return [position for position, value in enumerate(op.node.inputs) if value]


def rank(op: InferenceContext, position: int = 0) -> int | None:
    shape = op.shape(position)
    return None if shape is None else len(shape)


def dim_of(op: InferenceContext, position: int, axis: int) -> Dim:
    shape = op.shape(position) or ()
    return shape[axis] if -len(shape) <= axis < len(shape) else UNKNOWN


def size_of(op: InferenceContext, position: int, axis: int, rank: int) -> Dim:
    """One size of an input, if it has the rank that is expected."""
    shape = op.shape(position)
    return shape[axis] if shape and len(shape) == rank else UNKNOWN


def element_count(op: InferenceContext, position: int) -> Dim:
    shape = op.shape(position)
    return UNKNOWN if shape is None else math.prod(shape)


def depends_on_data(size: Dim) -> bool:
    return isinstance(size, Size) and size.depends_on_data


def small_shape(op: InferenceContext, position: int) -> tuple[int, ...] | None:
    """The shape of an input whose elements may be followed."""
    shape = op.shape(position)
    sizes = tuple(size for size in shape or () if isinstance(size, int))
    is_small = math.prod(max(size, 1) for size in sizes) <= limits.FOLDED_ELEMENTS
    return sizes if is_small and sizes == shape else None


def elements(op: InferenceContext, position: int) -> tuple[Any, ...] | None:
    """The elements of a small input, known or not: there is then at least their number."""
    shape = small_shape(op, position)
    return None if shape is None else op.constant(position) or (UNKNOWN,) * math.prod(shape)


def scalar(op: InferenceContext, position: int) -> Any:
    known = op.constant(position)
    return known[0] if known and len(known) == 1 else UNKNOWN


def whole(op: InferenceContext, position: int) -> Dim:
    """A size that is given as a scalar input."""
    given = scalar(op, position)
    return given if isinstance(given, int | Size) else UNKNOWN


def ints(op: InferenceContext, position: int) -> tuple[int, ...] | None:
    """The elements of a small input, if all are known whole numbers."""
    known = elements(op, position)
    return known if known is not None and all(isinstance(e, int) for e in known) else None


def numbers(op: InferenceContext, name: str, position: int) -> tuple[Any, ...] | None:
    """A list that is an attribute in older opsets and an input in newer; empty if left out."""
    if op.node.schema and name in op.node.schema.attributes:
        return tuple(op.attr(name, ()))
    return elements(op, position) if op.has(position) else ()


def requested_shape(op: InferenceContext, position: int) -> Shape | None:
    dims = elements(op, position)
    return None if dims is None or len(dims) > limits.RANK else dims


def position_of(op: InferenceContext, name: str) -> int | None:
    """Where the node has this input, if it does."""
    assert op.node.schema
    for position, parameter in enumerate(op.node.schema.inputs):
        if parameter.name == name:
            return position if op.has(position) else None
    return None


def is_given(op: InferenceContext, name: str) -> bool:
    """Whether the node has this input or sets this attribute, to something other than `[]`."""
    return op.attr(name, ()) != () or position_of(op, name) is not None


def length_of(op: InferenceContext, name: str) -> int | None:
    """The length of a list, be it an attribute or an input of rank 1."""
    if (position := position_of(op, name)) is not None:
        shape = op.shape(position) or ()
        return shape[0] if len(shape) == 1 and isinstance(shape[0], int) else None
    value = op.attr(name, None)
    if isinstance(value, Tensor):
        return value.size
    return len(value) if isinstance(value, tuple) else None


def elements_of(op: InferenceContext, name: str) -> Sequence[Any] | None:
    """The elements of an attribute or a small input, each of which may be unknown."""
    if (position := position_of(op, name)) is not None:
        return elements(op, position)
    value = op.attr(name)
    return value if value is None or isinstance(value, tuple) else (value,)


def number_of(op: InferenceContext, name: str) -> int | None:
    """The one whole number in an attribute or input, if it is known."""
    match elements_of(op, name):
        case [int(number)]:
            return number
    return None


def known_numbers(op: InferenceContext, name: str) -> Iterator[NDArray[Any]]:
    """The numbers in an attribute or a constant input of any size, in flat pieces."""
    position = position_of(op, name)
    if position is not None and op.constant(position) is None:
        if tensor := op.stored(position):
            yield from (chunk for chunk in tensor.chunks() if chunk.size)
    elif known := [e for e in elements_of(op, name) or () if isinstance(e, int | float)]:
        yield np.array(known)


def label(op: InferenceContext, name: str) -> str:
    """Such as `strides = [2,2]`, or `K ("count" int64[1])`."""
    if (position := position_of(op, name)) is not None:
        return f"{name} ({op.describe(position)})"
    value = op.attr(name)
    return name if isinstance(value, Tensor) else f"{name} = {written(value)}"


def written(value: object) -> str:
    if isinstance(value, tuple | list):
        return shortened(f"[{','.join(map(written, value[:40]))}]", 60)
    if isinstance(value, str):
        return quoted(value)
    return f"{value:g}" if isinstance(value, float) else str(value)


def shown(shape: Sequence[Dim]) -> str:
    return f"[{','.join(map(str, shape))}]"
