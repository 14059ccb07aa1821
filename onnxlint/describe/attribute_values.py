"""The value of an attribute as plain data, for people and for JSON."""

import math
from typing import Any

import numpy as np

from onnxlint.index.graph import Graph
from onnxlint.index.tensor import Tensor
from onnxlint.index.types import Type
from onnxlint.phrases import counted

_LONGEST_LIST = 16  # Longer ones are data, such as the thresholds of a forest, and not settings.


def plain_attribute(value: object) -> Any:
    """A number, a string, or a short tuple of them. Anything else is described in a string."""
    if isinstance(value, float):
        single = str(np.float32(value))  # 0.1, not 0.10000000149.
        return float(single) if math.isfinite(value) else single
    if isinstance(value, Tensor | Type):
        return f"<{value.type if isinstance(value, Tensor) else value}>"
    if isinstance(value, tuple):
        if len(value) > _LONGEST_LIST:
            return f"<{counted(len(value), 'value')}>"
        return tuple(map(plain_attribute, value))
    return "<graph>" if isinstance(value, Graph) else value
