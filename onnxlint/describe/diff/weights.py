"""Whether two stored tensors differ, and by how much. They are read a chunk at a time."""

import hashlib
import math
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import SparseTensorProto

from onnxlint import dtypes
from onnxlint.index.statistics import widened
from onnxlint.index.tensor import Tensor
from onnxlint.reading import sparse_data


class Distance(NamedTuple):
    elements: int
    differing: int
    largest: float | None  # Of the differences between finite elements.
    relative: float | None  # The norm of those differences over the old tensor's, if it has one.


def digest(tensor: Tensor) -> Hashable:
    """Equal for equal types and elements, however they are stored. Only the type, if unreadable."""
    if tensor.fault:
        return tensor.type
    hashed = hashlib.sha256(_positions(tensor))
    for chunk in tensor.chunks():
        hashed.update(ascii(chunk.tolist()).encode() if chunk.dtype == object else chunk.tobytes())
    return tensor.type, hashed.digest()


def distance(old: Tensor, new: Tensor) -> Distance | None:
    """`None` unless both hold numbers of one kind, in the same places: a float is no code."""
    kinds = {(each.dtype in dtypes.FLOATS, "complex" in (each.dtype or "")) for each in (old, new)}
    if old.fault or new.fault or "string" in (old.dtype, new.dtype) or len(kinds) > 1:
        return None
    if (old.shape, old.size, _positions(old)) != (new.shape, new.size, _positions(new)):
        return None
    elements = differing = 0
    largest = norm = error = 0.0
    with np.errstate(all="ignore"):
        for a, b in _side_by_side(old, new):
            was, now = (widened(each).astype(np.float64) for each in (a, b))
            # Not every 64-bit integer is a float.
            differs = a != b if a.dtype.kind == b.dtype.kind == "i" else was != now
            elements += len(was)
            differing += int(np.count_nonzero(differs & ~(np.isnan(was) & np.isnan(now))))
            finite = np.isfinite(gaps := np.abs(now - was))
            gaps, was = gaps[finite], was[finite]
            largest = max(largest, float(gaps.max(initial=0)))
            error, norm = error + float(gaps @ gaps), norm + float(was @ was)
    relative = math.sqrt(error / norm) if 0 < norm < math.inf and error < math.inf else None
    return Distance(elements, differing, largest, relative)


def _positions(tensor: Tensor) -> bytes:
    if not isinstance(tensor.proto, SparseTensorProto):
        return b""
    return sparse_data.positions(tensor.proto, tensor._file).tobytes()


def _side_by_side(old: Tensor, new: Tensor) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
    """Chunks of equal length. Their own differ with the element type and the storage."""
    theirs, b = new.chunks(), np.zeros(0)
    for a in old.chunks():
        while len(a):
            b = b if len(b) else next(theirs)
            length = min(len(a), len(b))
            yield a[:length], b[:length]
            a, b = a[length:], b[length:]
