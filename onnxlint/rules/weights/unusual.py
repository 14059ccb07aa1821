"""The stored tensors that are worth following through the graph."""

import os
from collections.abc import Iterator, Sequence
from operator import attrgetter

import numpy as np
from onnx import TensorProto

from onnxlint import Model, Tensor, Value, dtypes
from onnxlint.rules.origins import STORING, shown_by

_INEXACT = dtypes.FLOATS | {"complex64", "complex128"}
_SMALL_ELEMENTS = 2**8
_LARGE_ELEMENTS = 2**18
_WORTH_THREADS_BYTES = 2**28
_MOST_THREADS = 4  # More would only wait for the memory or the disk.


def unusual_weights(model: Model) -> Sequence[tuple[Tensor, Value]]:
    """Those that are not finite, or are float16 and large. This is the read that rules share."""
    inexact = [tensor for tensor, _ in _stored(model) if tensor.dtype in _INEXACT]
    suspects = [tensor for tensor in _without_small_and_finite(inexact) if not tensor.fault]
    _read_ahead([tensor for tensor in suspects if tensor.size >= _LARGE_ELEMENTS])
    unusual = set(filter(_is_unusual, suspects))
    return [pair for pair in _stored(model) if pair[0] in unusual] if unusual else []


def _without_small_and_finite(tensors: Sequence[Tensor]) -> Sequence[Tensor]:
    """A call to NumPy for each small tensor would cost more than one for them all."""
    small, others = [], []
    for tensor in tensors:
        is_small = tensor.dtype == "float" and (size := tensor.size) <= _SMALL_ELEMENTS
        proto = tensor.proto
        if is_small and isinstance(proto, TensorProto) and len(raw := proto.raw_data) == 4 * size:
            small.append(raw)
        else:
            others.append(tensor)
    return others if np.isfinite(np.frombuffer(b"".join(small), "<f4")).all() else tensors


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
