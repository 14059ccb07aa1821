"""A sparse tensor's indices: checked against its shape, and turned into flat positions."""

import numpy as np
from numpy.typing import NDArray
from onnx import SparseTensorProto, TensorProto

from onnxlint.reading import tensor_data
from onnxlint.reading.external import DataError
from onnxlint.reading.model_file import ModelFile


def positions(proto: SparseTensorProto, file: ModelFile) -> NDArray[np.int64]:
    """Where each stored value lies in the flattened dense tensor. Raises `DataError`."""
    tensor_data.locate(proto.values, file)
    dims = proto.dims[:]
    if len(proto.values.dims) != 1:
        raise _malformed(f"values of rank {len(proto.values.dims)}, not 1")
    if not dims or min(dims) <= 0:
        raise _malformed("a shape that is empty or not positive")
    size = tensor_data.element_count(dims)
    count = proto.values.dims[0]
    if not proto.HasField("indices"):
        if count:
            raise _malformed(f"{count:,} values and no indices")
        return np.zeros(0, np.int64)
    if proto.indices.data_type != TensorProto.INT64:
        raise _malformed("indices that are not int64")
    layout = proto.indices.dims[:]
    if layout not in ([count], [count, len(dims)]):
        raise _malformed(f"{count:,} values and indices of shape {layout}")
    chunks = tensor_data.read(proto.indices, tensor_data.locate(proto.indices, file))
    indices = np.concatenate([np.zeros(0, np.int64), *chunks])
    bounds = np.array(dims if len(layout) == 2 else [size])
    rows = indices.reshape(count, len(bounds))
    if ((rows < 0) | (rows >= bounds)).any():
        raise _malformed("an index outside its shape")
    strides = np.cumprod([1, *bounds[:0:-1]])[::-1]
    flat: NDArray[np.int64] = rows @ strides
    if (np.diff(flat) <= 0).any():
        raise _malformed("indices that repeat or are not in ascending order")
    return flat


def _malformed(what: str) -> DataError:
    return DataError(
        f"is sparse, with {what}",
        "store n values, and n ascending int64 indices of shape [n] or [n, rank]",
    )
