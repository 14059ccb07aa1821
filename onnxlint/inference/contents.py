"""What is known of the elements of a small tensor."""

from typing import Any, Final

import numpy as np
from onnx import TensorProto, numpy_helper

from onnxlint import limits
from onnxlint.errors import Error
from onnxlint.index.tensor import Tensor
from onnxlint.index.types import Type
from onnxlint.reading import dtypes

Element = Any  # A number, a symbolic size, or None where it is unknown.
Contents = tuple[Element, ...]  # In row-major order; the value's type has the shape.

STORED: Final = "stored"  # In place of the contents of a constant that has not been read.

INDEX_DTYPES = frozenset({"int32", "int64", "bool"})
FOLDED_DTYPES = INDEX_DTYPES | {
    *("float", "double", "float16"),
    *("int8", "int16", "uint8", "uint16", "uint32", "uint64"),
}


def small_shape(type_: Type | None) -> tuple[int, ...] | None:
    """The shape of a tensor whose contents are worth following."""
    if type_ is None or type_.shape is None or type_.dtype not in FOLDED_DTYPES:
        return None
    sizes = tuple(size for size in type_.shape if isinstance(size, int))
    count = 1
    for size in sizes:
        count *= max(size, 1)
    return sizes if len(sizes) == len(type_.shape) and count <= limits.FOLDED_ELEMENTS else None


def read(tensor: Tensor) -> Contents | None:
    """The contents of a stored tensor, if it is small and sound."""
    if len(tensor.shape) > limits.RANK or small_shape(tensor.type) is None:
        return None
    try:
        return tuple(tensor.numpy().reshape(-1).tolist())
    except Error:
        return None


def is_constant(contents: Contents) -> bool:
    return not any(element is None or isinstance(element, str) for element in contents)


def to_proto(contents: Contents | str | None, type_: Type | None) -> TensorProto | None:
    """The contents as a tensor, if every element is a known number."""
    shape = small_shape(type_)
    if not isinstance(contents, tuple) or shape is None or not is_constant(contents):
        return None
    assert type_ and type_.dtype
    array = np.array(contents, dtypes.numpy_dtype(type_.dtype))
    return numpy_helper.from_array(array.reshape(shape))
