"""The stored tensors that are worth following through the graph."""

import os
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

import numpy as np
from onnx import TensorProto

from onnxlint import Model, Tensor, Value, dtypes
from onnxlint.rules.origins import STORING, shown_by

_INEXACT = dtypes.FLOATS | {"complex64", "complex128"}
_SMALL_ELEMENTS = 2**10
_BATCH = 256
_LARGE_ELEMENTS = 2**18
_WORTH_THREADS_BYTES = 2**28
_MOST_THREADS = 4  # More would only wait for the memory or the disk.


def unusual_weights(model: Model) -> Sequence[tuple[Tensor, Value]]:
    """Those that are not finite, or are float16 and large. This is the read that rules share."""
    suspects = _suspects(t for t, _ in _stored(model) if t.dtype in _INEXACT and not t.fault)
    _read_ahead([tensor for tensor in suspects if tensor.size >= _LARGE_ELEMENTS])
    unusual = set(filter(_is_unusual, suspects))
    return [pair for pair in _stored(model) if pair[0] in unusual] if unusual else []


def _suspects(tensors: Iterable[Tensor]) -> list[Tensor]:
    """Clears small float tensors in batches: to call NumPy costs more than to test one of them."""
    suspects: list[Tensor] = []
    batch: dict[Tensor, bytes] = {}

    def test_batch() -> None:
        if not np.isfinite(np.frombuffer(b"".join(batch.values()), "<f4")).all():
            suspects.extend(batch)
        batch.clear()

    for tensor in tensors:
        if raw := _few_floats(tensor):
            batch[tensor] = raw
            if len(batch) == _BATCH:
                test_batch()
        else:
            suspects.append(tensor)
    test_batch()
    return suspects


def _few_floats(tensor: Tensor) -> bytes | None:
    """The bytes of a small float tensor, if its proto holds them."""
    proto, size = tensor.proto, tensor.size
    if tensor.dtype != "float" or size >= _SMALL_ELEMENTS or not isinstance(proto, TensorProto):
        return None
    return raw if len(raw := proto.raw_data) == 4 * size else None


def _is_unusual(tensor: Tensor) -> bool:
    statistics = tensor.statistics
    return not statistics.is_finite or (tensor.dtype == "float16" and statistics.peak >= 1e4)


def _stored(model: Model) -> Iterator[tuple[Tensor, Value]]:
    """Initializers and then the tensors of nodes, each with the value that shows it."""
    for graph in model.graphs:
        if graph.reach != "never":
            yield from ((tensor, graph.values[tensor.name]) for tensor in graph.initializers)
    for node in model.nodes(*STORING):
        value = node.output(0)
        if value and (tensor := shown_by(value)) and node.may_run:
            yield tensor, value


def _read_ahead(large: Sequence[Tensor]) -> None:
    """Gathers the statistics side by side: reading and NumPy release the GIL."""
    if sum(tensor.nbytes for tensor in large) >= _WORTH_THREADS_BYTES:
        from concurrent.futures import ThreadPoolExecutor  # It loads logging.

        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
            list(pool.map(attrgetter("statistics"), large))
