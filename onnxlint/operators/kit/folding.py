"""Following the elements of small tensors. A fold gets them as arrays of objects."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onnxlint import InferenceContext, limits

Array = NDArray[Any]
Fold = Callable[[InferenceContext, int, tuple[int, ...]], Any]


def on_arrays(function: Callable[..., Any], count: int | None = None) -> Fold:
    """`function(op, shape, *arrays)`, where the first `count` inputs, or all, are small."""

    def fold(op: InferenceContext, position: int, shape: tuple[int, ...]) -> Any:
        shapes = [_small_shape(op, at) for at in range(count or len(op.node.inputs))]
        if None in shapes or not _is_worth_it(op, len(shapes)):
            return None
        arrays = (np.array(op.elements(at), object).reshape(s or ()) for at, s in enumerate(shapes))
        return function(op, shape, *arrays)

    return fold


def _small_shape(op: InferenceContext, position: int) -> tuple[int, ...] | None:
    shape = op.shape(position)
    sizes = tuple(size for size in shape or () if isinstance(size, int))
    is_small = math.prod(filter(None, sizes)) <= limits.FOLDED_ELEMENTS
    return sizes if is_small and sizes == shape else None


def _is_worth_it(op: InferenceContext, count: int) -> bool:
    """A weight beside data that is unknown stays unread."""
    values = enumerate(op.node.inputs[:count])
    others = [at for at, value in values if not (value and value.constant and _is_float(op, at))]
    return not others or any(map(op.constant, others))


def _is_float(op: InferenceContext, position: int) -> bool:
    return op.dtype(position) not in ("int32", "int64", "bool")


def elementwise(function: Callable[..., Any]) -> Fold:
    def run(op: InferenceContext, shape: tuple[int, ...], *arrays: Array) -> Any:
        if op.attr("broadcast", 0):  # Before opset 7, by rules of its own.
            return None
        return list(map(function, *(np.broadcast_to(array, shape).flat for array in arrays)))

    return on_arrays(run)


SAME_ELEMENTS = on_arrays(lambda op, shape, data: data, 1)
