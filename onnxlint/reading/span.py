"""A run of bytes in a file or in memory, read only when asked for."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from onnxlint.errors import Error


class Span(NamedTuple):
    source: Path | bytes
    offset: int
    length: int

    def read(self) -> bytes:
        return b"".join(self.chunks(max(self.length, 1)))

    def chunks(self, size: int) -> Iterator[bytes]:
        """The bytes in pieces of `size`. A memory map would keep them all resident."""
        end = self.offset + self.length
        starts = range(self.offset, end, size)
        if isinstance(self.source, bytes):
            yield from (self.source[start : min(start + size, end)] for start in starts)
            return
        with self.source.open("rb") as stream:
            stream.seek(self.offset)
            for start in starts:
                wanted = min(size, end - start)
                if len(chunk := stream.read(wanted)) < wanted:
                    raise Error(f"{self.source} became shorter while it was being read")
                yield chunk
