"""ONNX's element types: their names, widths and NumPy equivalents."""

import re
from functools import cache, lru_cache
from typing import Any

import numpy as np
from onnx import TensorProto

from onnxlint import onnx_releases

CODES: dict[str, int] = {name.lower(): code for name, code in TensorProto.DataType.items() if code}
NAMES: dict[int, str] = {code: name for name, code in CODES.items()}
# What a user may name, whichever onnx is installed.
SPELLINGS = tuple(dict.fromkeys([*CODES, *onnx_releases.DTYPE_SINCE_IR]))

FLOATS = frozenset(name for name in CODES if "float" in name or name == "double")
INTEGERS = frozenset(name for name in CODES if "int" in name)


@cache
def numpy_dtype(dtype: str) -> np.dtype[Any]:
    return onnx_releases.numpy_dtype(CODES[dtype])


@cache
def bits(dtype: str) -> int | None:
    """The stored width of one element. Strings have none."""
    if dtype == "string":
        return None
    # NumPy gives each element of a packed type a whole byte, so the width comes from the name.
    packed = re.match(r"(?:u?int|float)([1-7])(?!\d)", dtype)
    return int(packed[1]) if packed else numpy_dtype(dtype).itemsize * 8


@lru_cache(maxsize=256)
def byte_count(dtype: str | None, elements: int) -> int | None:
    """The bytes that `elements` take once packed, if the type has a fixed width."""
    width = bits(dtype) if dtype else None
    return None if width is None else (elements * width + 7) // 8
