"""A run of bytes in a file or in memory, read only when asked for."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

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
                    raise Error(f"{self.source} became shorter while it was being read")
                yield chunk
