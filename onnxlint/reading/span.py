"""A run of bytes in a file or in memory, read only when asked for."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onnxlint.errors import Error


class Span(NamedTuple):
    source: Path | bytes
    offset: int
    length: int

    def chunks(self, size: int) -> Iterator[NDArray[np.uint8]]:
        """The bytes in pieces of `size`. A memory map would keep them all resident."""
        end = self.offset + self.length
        starts = range(self.offset, end, size)
        if isinstance(self.source, bytes):
            for start in starts:
                yield np.frombuffer(self.source, np.uint8, min(size, end - start), start)
            return
        with self.source.open("rb") as stream:
            stream.seek(self.offset)
            for start in starts:
                # Writable, because NumPy copies a read-only array before it searches it.
                chunk = np.empty(min(size, end - start), np.uint8)
                if stream.readinto(chunk.data) < len(chunk):
                    raise _shrunk(self.source)
                yield chunk


class FileBytes:
    """An open file, sliced as `bytes` are. With a memory map, one that shrinks is a SIGBUS."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._size = os.fstat(stream.fileno()).st_size

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, part: slice) -> bytes:
        wanted = range(self._size)[part]
        self._stream.seek(wanted.start)
        if len(content := self._stream.read(len(wanted))) < len(wanted):
            raise _shrunk(self._stream.name)
        return content


def _shrunk(file: object) -> Error:
    return Error(f"{file} became shorter while it was being read; is it still being written?")
