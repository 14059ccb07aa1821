"""The stored tensors that are worth following through the graph."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from onnxlint import Model, Tensor, Value
from onnxlint.reading import dtypes
from onnxlint.rules.origins import shown_by

_INEXACT = dtypes.FLOATS | {"complex64", "complex128"}
_LARGE_ELEMENTS = 2**18
_WORTH_THREADS_BYTES = 2**26
_THREADS = 4  # More would only wait for the memory or the disk.


def unusual_weights(model: Model) -> Sequence[tuple[Tensor, Value]]:
    """Those that are not finite, or are float16 and large. This is the read that rules share."""
    _read_ahead(tensor for tensor, _ in _stored(model))
    return [(tensor, value) for tensor, value in _stored(model) if _is_unusual(tensor)]


def _is_inexact(tensor: Tensor) -> bool:
    return tensor.dtype in _INEXACT and not tensor.fault


def _is_unusual(tensor: Tensor) -> bool:
    if not _is_inexact(tensor):
        return False
    statistics = tensor.statistics
    return not statistics.is_finite or (tensor.dtype == "float16" and statistics.peak >= 1e4)


def _stored(model: Model) -> Iterator[tuple[Tensor, Value]]:
    """Initializers and then the tensors of nodes, each with the value that shows it."""
    for graph in model.graphs:
        if graph.reach != "never":
            yield from ((tensor, graph.values[tensor.name]) for tensor in graph.initializers)
    for node in model.nodes("Constant", "ConstantOfShape"):
        value = node.output(0)
        if value and (tensor := shown_by(value)) and node.may_run:
            yield tensor, value


def _read_ahead(tensors: Iterable[Tensor]) -> None:
    """Gathers the statistics of large ones side by side: reading and NumPy release the GIL."""
    large = [t for t in tensors if t.size >= _LARGE_ELEMENTS and _is_inexact(t)]
    if sum(tensor.nbytes for tensor in large) >= _WORTH_THREADS_BYTES:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(_THREADS) as pool:
            list(pool.map(attrgetter("statistics"), large))
