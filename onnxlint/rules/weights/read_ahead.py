"""Reading large tensors side by side: copying from a file and NumPy both release the GIL."""

from collections.abc import Iterable
from operator import attrgetter

from onnxlint.index.tensor import Tensor

_LARGE_ELEMENTS = 2**18
_WORTH_THREADS_BYTES = 2**26
_THREADS = 4  # More would only wait for the memory or the disk.


def read_ahead(tensors: Iterable[Tensor]) -> None:
    """Gathers the statistics of the large ones, which they keep. None may have a fault."""
    large = [tensor for tensor in tensors if tensor.size >= _LARGE_ELEMENTS]
    if sum(tensor.nbytes for tensor in large) >= _WORTH_THREADS_BYTES:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(_THREADS) as pool:
            list(pool.map(attrgetter("statistics"), large))
