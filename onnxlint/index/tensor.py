"""A stored tensor: an initializer, or the value of an attribute."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray
from onnx import SparseTensorProto, TensorProto

from onnxlint import dtypes
from onnxlint.index.statistics import Statistics, gather, widened
from onnxlint.index.types import Type, stored_type
from onnxlint.reading import sparse_data, tensor_data
from onnxlint.reading.external import DataError, External, external_of
from onnxlint.reading.model_file import ModelFile
from onnxlint.reading.span import Span

# Each distinct call of a function has tensors of its own, over the same bytes of the file.
_GATHERED: WeakKeyDictionary[ModelFile, dict[Hashable, Statistics]] = WeakKeyDictionary()
_count = lru_cache(maxsize=1024)(tensor_data.element_count)  # A model has few shapes.


class Owner(Protocol):
    """The graph or node that stores a tensor."""

    def _tensor_location(self, name: str, stable: bool) -> str: ...


class Tensor:
    """Data stored in the model. It is read from disk only when asked for."""

    def __init__(
        self, proto: TensorProto | SparseTensorProto, name: str, owner: Owner, file: ModelFile
    ) -> None:
        self.proto = proto  # Lacks the data of a large tensor.
        self.name = name
        self.shape: tuple[int, ...] = tuple(proto.dims[:])
        self._dense = proto if isinstance(proto, TensorProto) else proto.values
        self.dtype: str | None = dtypes.NAMES.get(self._dense.data_type)
        self._owner = owner
        self._file = file
        self._is_sound = False  # Until it is checked.
        self._statistics: Statistics | None = None

    def __repr__(self) -> str:
        return f"<Tensor {self.name!r} {self.type}>"

    @property
    def location(self) -> str:
        return self._location(stable=False)

    @property
    def type(self) -> Type:
        """The type of the value that it gives. Runtimes read a sparse tensor as a dense one."""
        return stored_type(self.dtype, self.shape)

    @property
    def is_sparse(self) -> bool:
        return self._dense is not self.proto

    @property
    def size(self) -> int:
        """How many elements are stored: of a sparse tensor, those that are not zero."""
        try:
            return _count(self.shape if self._dense is self.proto else tuple(self._dense.dims))
        except DataError:
            return 0

    @property
    def nbytes(self) -> int:
        """The bytes that the stored elements take when packed, with a sparse tensor's indices."""
        stored = dtypes.byte_count(self.dtype, self.size)
        if stored is None:
            stored = sum(map(len, self._dense.string_data))
        if isinstance(self.proto, SparseTensorProto):
            stored += 8 * self.size * (len(self.shape) if self.proto.indices.dims[1:] else 1)
        return stored

    @property
    def external(self) -> External | None:
        """Where the data is, if it is in another file and the reference can be read."""
        if self._dense.data_location == TensorProto.EXTERNAL:
            with suppress(DataError):
                return external_of(self._dense)
        return None

    @property
    def fault(self) -> DataError | None:
        """Why the data cannot be read, if it cannot."""
        if self._is_sound:
            return None
        try:
            if self.is_sparse or not tensor_data.is_plain(self._dense, self.shape, self._file):
                self._locate()
        except DataError as error:
            return error
        self._is_sound = True
        return None

    @property
    def statistics(self) -> Statistics:
        """The range of the stored elements, and how many are not finite. Raises `fault`.

        It takes one chunked read, which all rules share.
        """
        if self._statistics is None:
            span, dtype = self._locate(), self.dtype or ""
            place = (span, dtype) if span and isinstance(span.source, Path) else None
            gathered = _GATHERED.setdefault(self._file, {}) if place else {}
            if place not in gathered:
                gathered[place] = gather(tensor_data.read(self._dense, span), dtype)
            self._statistics = gathered[place]
        return self._statistics

    def chunks(self) -> Iterator[NDArray[Any]]:
        """The stored elements in order, as flat arrays of bounded size. Raises `fault`."""
        return iter(tensor_data.read(self._dense, self._locate()))

    def rows(self) -> Iterator[NDArray[Any]]:
        """The tensor in pieces of a few indices of its first axis. Raises `fault`."""
        if self.is_sparse or not (self.shape and self.size):
            yield self.numpy()
            return
        width, waiting = self.size // self.shape[0], []
        for chunk in self.chunks():
            waiting.append(chunk)
            if (count := sum(map(len, waiting))) >= width:
                whole, rest = np.split(np.concatenate(waiting), [count - count % width])
                waiting = [rest]
                yield whole.reshape(-1, *self.shape[1:])

    def count(self, test: Callable[[NDArray[Any]], NDArray[np.bool_]]) -> int:
        """How many stored elements pass a test on floats. It reads them again. Raises `fault`."""
        return sum(int(np.count_nonzero(test(widened(chunk)))) for chunk in self.chunks())

    def numpy(self) -> NDArray[Any]:
        """The whole tensor in memory, dense even if it is stored sparse. Raises `fault`."""
        chunks = list(self.chunks())
        dtype = dtypes.numpy_dtype(self.dtype or "float")
        stored = np.concatenate(chunks) if chunks else np.zeros(0, dtype)
        if not isinstance(self.proto, SparseTensorProto):
            return stored.reshape(self.shape)
        positions = sparse_data.positions(self.proto, self._file)
        dense = np.full(self.shape, "", dtype) if dtype.kind == "O" else np.zeros(self.shape, dtype)
        dense.reshape(-1)[positions] = stored
        return dense

    def _locate(self) -> Span | None:
        """Not kept, since bytes that the proto holds come out as a copy."""
        if isinstance(self.proto, SparseTensorProto):
            sparse_data.positions(self.proto, self._file)
        return tensor_data.locate(self._dense, self._file)

    def _location(self, stable: bool) -> str:
        return self._owner._tensor_location(self.name, stable)
