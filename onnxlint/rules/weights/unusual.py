"""The stored tensors that are worth following through the graph."""

import math
import os
from array import array
from collections.abc import Iterator, Sequence
from operator import attrgetter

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
    inexact = (tensor for tensor, _ in _stored(model) if tensor.dtype in _INEXACT)
    suspects = [tensor for tensor in inexact if not (tensor.fault or _is_small_and_finite(tensor))]
    _read_ahead([tensor for tensor in suspects if tensor.size >= _LARGE_ELEMENTS])
    unusual = set(filter(_is_unusual, suspects))
    return [pair for pair in _stored(model) if pair[0] in unusual] if unusual else []


def _is_small_and_finite(tensor: Tensor) -> bool:
    """For a few floats that the proto holds, to call NumPy costs more than to add them up."""
    proto, size = tensor.proto, tensor.size
    if tensor.dtype != "float" or size > _SMALL_ELEMENTS or not isinstance(proto, TensorProto):
        return False
    raw = proto.raw_data
    return len(raw) == 4 * size and math.isfinite(sum(array("f", raw)))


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
