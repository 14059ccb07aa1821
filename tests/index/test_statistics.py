import math

import numpy as np
import pytest

from onnxlint import dtypes
from onnxlint.index.statistics import Statistics, gather

NARROW = sorted(dtype for dtype in dtypes.FLOATS if dtypes.bits(dtype) <= 16)


def plainly(numbers):
    finite = [number for number in numbers if math.isfinite(number)]
    return Statistics(
        min(finite, default=None),
        max(finite, default=None),
        sum(map(math.isnan, numbers)),
        numbers.count(math.inf),
        numbers.count(-math.inf),
    )


@pytest.mark.parametrize("dtype", NARROW)
def test_narrow_floats_agree_with_their_elements_one_by_one(dtype):
    element = dtypes.numpy_dtype(dtype)
    patterns = np.arange(2 ** dtypes.bits(dtype)).astype(f"u{element.itemsize}").view(element)
    random = np.random.default_rng(0)
    for array in [patterns, *(random.choice(patterns, size) for size in [1, 3, 9, 12] * 100)]:
        expected = plainly([float(each) for each in array.tolist()])
        assert gather([array], dtype) == expected
        assert gather([np.tile(array, 9)], dtype)[:2] == expected[:2]


@pytest.mark.parametrize("dtype", ["float", "double", "float16", "bfloat16"])
@pytest.mark.parametrize("padding", [[], [1] * 100])
def test_chunks_add_up(dtype, padding):
    parts = [[1, 2], [math.nan, -3, math.inf], [-math.inf, math.nan], [0.5]]
    chunks = [np.array(padding + part, dtypes.numpy_dtype(dtype)) for part in parts]
    assert gather(chunks, dtype) == Statistics(-3, 2, 2, 1, 1)
    assert not gather(chunks, dtype).is_finite
    assert gather(chunks[:1], dtype).is_finite


def test_both_parts_of_a_complex_number_count():
    numbers = np.array([complex(1, -7), complex(2, math.nan)], np.complex64)
    assert gather([numbers], "complex64") == Statistics(-7, 2, nans=1)


def test_integers_stay_exact():
    assert gather([np.array([2**63 - 1, -5])], "int64") == Statistics(-5, 2**63 - 1)
    assert gather([np.array([-8, 7], dtypes.numpy_dtype("int4"))], "int4") == Statistics(-8, 7)


def test_strings_and_nothing_have_no_range():
    assert gather([np.array(["a"], object)], "string") == Statistics(None, None)
    assert gather([], "float") == Statistics(None, None)
