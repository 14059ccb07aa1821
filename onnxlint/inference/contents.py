"""What is known of the elements of a small tensor."""

import math
from typing import Any

import numpy as np
from onnx import TensorProto, numpy_helper

from onnxlint import dtypes, limits
from onnxlint.errors import Error
from onnxlint.index.tensor import Tensor
from onnxlint.index.types import Type
from onnxlint.symbolic.formula import CONDITIONS
from onnxlint.symbolic.size import UNKNOWN, Size, negation

Element = Any  # A number, or a `Size`.
Contents = tuple[Element, ...]  # In row-major order; the value's type has the shape.

INDEX_DTYPES = frozenset({"int32", "int64", "bool"})
_HOLD_ANY_SIZE = frozenset({"int32", "int64", "float", "double"})
_FOLDED_DTYPES = INDEX_DTYPES | {
    *("float", "double", "float16"),
    *("int8", "int16", "uint8", "uint16", "uint32", "uint64"),
}


def small_shape(type_: Type[Any] | None) -> tuple[int, ...] | None:
    """The shape of a tensor whose contents are worth following."""
    if type_ is None or type_.shape is None or type_.dtype not in _FOLDED_DTYPES:
        return None
    sizes = tuple(size for size in type_.shape if isinstance(size, int))
    count = math.prod(max(size, 1) for size in sizes)
    return sizes if len(sizes) == len(type_.shape) and count <= limits.FOLDED_ELEMENTS else None


def read(tensor: Tensor) -> Contents | None:
    """The contents of a stored tensor, if it is small and sound."""
    if len(tensor.shape) > limits.RANK or small_shape(tensor.type) is None:
        return None
    try:
        return tuple(tensor.numpy().reshape(-1).tolist())
    except Error:
        return None


def fit(element: Element, dtype: str) -> Element:
    """`element` as a tensor of `dtype` would hold it; unknown where that would overflow."""
    if not isinstance(element, int | float):
        if dtype == "bool":
            return negation(Size.equal(element, 0)) if isinstance(element, Size) else UNKNOWN
        is_flag = isinstance(element, Size) and element.form in CONDITIONS
        return element if is_flag or dtype in _HOLD_ANY_SIZE else UNKNOWN
    if dtype == "bool":
        return bool(element)
    numpy_dtype = dtypes.numpy_dtype(dtype)
    if dtype in dtypes.FLOATS:
        largest = float(np.finfo(numpy_dtype).max)
        in_range = not largest < abs(element) < math.inf
        return float(numpy_dtype.type(element)) if in_range else UNKNOWN
    bounds = np.iinfo(numpy_dtype)
    return int(element) if bounds.min <= element <= bounds.max else UNKNOWN


def to_proto(contents: Contents | None, type_: Type[Any] | None) -> TensorProto | None:
    """The contents as a tensor, if every element is a known number."""
    shape = None if contents is None else small_shape(type_)
    if shape is None or not all(isinstance(element, int | float) for element in contents or ()):
        return None
    assert type_ and type_.dtype
    array = np.array(contents, dtypes.numpy_dtype(type_.dtype))
    return numpy_helper.from_array(array.reshape(shape))
