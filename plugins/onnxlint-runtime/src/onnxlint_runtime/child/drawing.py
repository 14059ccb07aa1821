"""The arrays of a generated run. The same seed gives the same ones."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def drawn(
    random: np.random.Generator, dtype: str, shape: Sequence[int], spans: Sequence[Sequence[Any]]
) -> NDArray[Any]:
    if dtype == "object":
        return np.full(shape, "1", dtype)
    count = math.prod(shape)
    share = -(-count // len(spans))
    numbers = np.concatenate([_within(random, share, *span) for span in spans])
    if dtype != "bool":
        limits = np.finfo(dtype) if dtype.startswith("float") else np.iinfo(dtype)
        numbers = numbers.clip(limits.min, limits.max)
    numbers = numbers.astype(dtype)
    if spans[1:]:
        random.shuffle(numbers)
    return numbers[:count].reshape(shape)


def _within(random: np.random.Generator, count: int, low: Any, high: Any, step: int) -> Any:
    if low == high:
        return np.full(count, low)
    if not step:
        part = random.random(count)
        return low * (1 - part) + high * part
    # No id comes twice before each has come once, so a small table is seen whole.
    choices = (high - low) // step + 1
    return low + step * np.resize(random.choice(choices, min(choices, count), replace=False), count)
