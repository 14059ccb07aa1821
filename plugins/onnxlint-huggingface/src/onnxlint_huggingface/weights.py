"""The weights that the decoders of one network each hold a copy of."""

import re
import zlib
from collections import defaultdict
from contextlib import suppress

from onnxlint import Error, Model, Tensor
from onnxlint.dtypes import FLOATS

# The path of a PyTorch parameter. Other names are an exporter's own, and differ from file to file.
_PARAMETER = re.compile(r"((?:\w+\.)+(?:weight|bias))(?:_merged_\d+)?")

Key = tuple[str, str | None]  # A parameter's name and its element type.


def differing(first: Model, second: Model) -> tuple[list[str], int]:
    """The parameters that both hold with other values, and how many both hold."""
    ours, theirs = first.cached(_Parameters), second.cached(_Parameters)
    pairs = {
        key: (ours.digests(key), theirs.digests(key))
        for key in ours.tensors
        if key in theirs.tensors
    }
    readable = {key: pair for key, pair in pairs.items() if all(pair)}
    return [name for (name, _), (own, other) in readable.items() if own != other], len(readable)


class _Parameters:
    """Each is read at most once. A merged decoder may hold one for each of its branches."""

    def __init__(self, model: Model) -> None:
        self.tensors: dict[Key, list[Tensor]] = defaultdict(list)
        self._digests: dict[Key, set[int]] = {}
        for graph in model.stored_graphs:
            for tensor in graph.initializers:
                # A quantized weight depends on the data that each file was calibrated with.
                if (match := _PARAMETER.fullmatch(tensor.name)) and tensor.dtype in FLOATS:
                    self.tensors[match[1], tensor.dtype].append(tensor)

    def digests(self, key: Key) -> set[int]:
        if key not in self._digests:
            self._digests[key] = set()
            with suppress(Error):  # Linting that model says why its data cannot be read.
                self._digests[key] = set(map(_digest, self.tensors[key]))
        return self._digests[key]


def _digest(tensor: Tensor) -> int:
    digest = 0
    for chunk in tensor.chunks():
        digest = zlib.crc32(chunk.tobytes(), digest)
    return digest
