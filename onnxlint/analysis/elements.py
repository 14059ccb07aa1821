"""Questions about a stored tensor's elements that its statistics do not answer as they are."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onnxlint.index.statistics import Statistics, widened
from onnxlint.index.tensor import Tensor


def count(tensor: Tensor, test: Callable[[NDArray[Any]], NDArray[np.bool_]]) -> int:
    """How many elements pass a test. This reads the tensor again, so ask `statistics` first."""
    return sum(int(np.count_nonzero(test(widened(chunk)))) for chunk in tensor.chunks())


def peak(statistics: Statistics) -> float:
    """The greatest finite magnitude."""
    return max(-(statistics.minimum or 0), statistics.maximum or 0)
