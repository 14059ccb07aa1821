"""ONNX's arithmetic on single elements: numbers, symbolic sizes, or `None` for unknown."""

import math
import operator
from collections.abc import Callable

import numpy as np

from onnxlint.inference import symbols
from onnxlint.inference.contents import Element
from onnxlint.reading import dtypes

Operation = Callable[..., Element]

_HOLD_ANY_SIZE = frozenset({"int32", "int64", "float", "double"})


def fit(element: Element, dtype: str) -> Element:
    """`element` as a tensor of `dtype` would hold it; unknown where that would overflow."""
    if element is None:
        return None
    if isinstance(element, str):
        return element if dtype in _HOLD_ANY_SIZE else None
    if dtype == "bool":
        return bool(element)
    numpy_dtype = dtypes.numpy_dtype(dtype)
    if dtype in dtypes.FLOATS:
        largest = float(np.finfo(numpy_dtype).max)
        in_range = not largest < abs(element) < math.inf
        return float(numpy_dtype.type(element)) if in_range else None
    bounds = np.iinfo(numpy_dtype)
    return int(element) if bounds.min <= element <= bounds.max else None


def on_numbers(function: Operation, on_symbols: Operation | None = None) -> Operation:
    """`function`, for elements that may be unknown. A symbol goes only with whole numbers."""

    def run(*elements: Element) -> Element:
        if None in elements:
            return None
        if not any(isinstance(element, str) for element in elements):
            try:
                return function(*elements)
            except (ArithmeticError, ValueError):
                return None
        if on_symbols is None or any(isinstance(e, float) and not e.is_integer() for e in elements):
            return None
        return on_symbols(*(e if isinstance(e, str) else int(e) for e in elements))

    return run


def rounding(function: Operation) -> Operation:
    return on_numbers(function, lambda size: size)


def where(condition: Element, a: Element, b: Element) -> Element:
    if condition is None:
        return a if a == b else None
    return a if condition else b


def _truncate_divide(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _truncate_divide_sizes(a: Element, b: Element) -> Element:
    both_sizes = symbols.is_nonnegative(a) and symbols.is_nonnegative(b)
    return symbols.floor_divide(a, b) if both_sizes else symbols.exact_quotient(a, b)


def _on_sizes(function: Operation) -> Operation:
    """`function`, remembering that sizes give a size, whatever the terms of the result."""

    def run(a: Element, b: Element) -> Element:
        both_sizes = symbols.is_nonnegative(a) and symbols.is_nonnegative(b)
        return symbols.as_size(function(a, b)) if both_sizes else function(a, b)

    return run


def _modulo_sizes(a: Element, b: Element) -> Element:
    return symbols.as_size(symbols.subtract(a, symbols.multiply(symbols.floor_divide(a, b), b)))


def _fmod(a: Element, b: Element) -> Element:
    return math.fmod(a, b) if isinstance(a, float) else a - _truncate_divide(a, b) * b


def _power(a: Element, b: Element) -> Element:
    result = math.pow(a, b)
    return result if isinstance(a, float) or abs(result) < 2**53 else None


def _sizes_at_most(a: Element, b: Element) -> bool | None:
    if symbols.at_most(a, b):
        return True
    return False if symbols.at_most(symbols.add(b, 1), a) else None


def _sizes_equal(a: Element, b: Element) -> bool | None:
    if a == b:
        return True
    return False if False in (_sizes_at_most(a, b), _sizes_at_most(b, a)) else None


def _extreme(function: Operation) -> Operation:
    """Python's `min` and `max` drop a NaN or keep it, by its position."""
    return lambda a, b: None if math.isnan(a) or math.isnan(b) else function(a, b)


add = on_numbers(operator.add, _on_sizes(symbols.add))
subtract = on_numbers(operator.sub, symbols.subtract)
multiply = on_numbers(operator.mul, _on_sizes(symbols.multiply))
divide = on_numbers(operator.truediv, symbols.exact_quotient)
truncate_divide = on_numbers(_truncate_divide, _on_sizes(_truncate_divide_sizes))
modulo = on_numbers(
    operator.mod, lambda a, b: _modulo_sizes(a, b) if symbols.is_nonnegative(b) else None
)
fmod = on_numbers(_fmod, lambda a, b: modulo(a, b) if symbols.is_nonnegative(a) else None)
power = on_numbers(_power)
absolute = on_numbers(abs, lambda a: a if symbols.is_nonnegative(a) else None)
minimum = on_numbers(_extreme(min), symbols.minimum)
maximum = on_numbers(_extreme(max), symbols.maximum)
equal = on_numbers(operator.eq, _sizes_equal)
at_most = on_numbers(operator.le, _sizes_at_most)
less = on_numbers(operator.lt, lambda a, b: _sizes_at_most(symbols.add(a, 1), b))
