"""ONNX's arithmetic on single elements: numbers, sizes, and quotients of sizes as floats."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from onnxlint import InferenceContext, Size
from onnxlint.operators.kit.operands import UNKNOWN, Dim
from onnxlint.operators.kit.results import surely

Element = Any
Operation = Callable[..., Element]
_FINEST = 64  # With a larger denominator, a product depends on how it is rounded.
_TRIED = 2**18  # Sizes on which a product in float32 is compared with the exact one.


@dataclass(frozen=True)
class Ratio:
    """A float that is one size over another, on its way to being rounded."""

    above: Dim
    below: Dim


def on_numbers(function: Operation, on_sizes: Operation | None = None) -> Operation:
    """`function`, or else `on_sizes`, which goes only with whole numbers."""

    def run(*given: Element) -> Element:
        if all(isinstance(each, int | float) for each in given):
            try:
                return function(*given)
            except (ArithmeticError, ValueError):
                return UNKNOWN
        ratios = list(map(as_ratio, given))
        if on_sizes is None or any(each.below != 1 or each.above is UNKNOWN for each in ratios):
            return UNKNOWN
        return on_sizes(*(each.above for each in ratios))

    return run


def as_ratio(element: Element) -> Ratio:
    if not isinstance(element, float):
        return element if isinstance(element, Ratio) else Ratio(element, 1)
    is_exact = math.isfinite(element) and (element * _FINEST).is_integer()
    return Ratio(*element.as_integer_ratio()) if is_exact else Ratio(UNKNOWN, 1)


def _on_ratios(
    function: Operation, exactly: Callable[[Ratio, Ratio], tuple[Dim, Dim]]
) -> Operation:
    """Only what floats compute without an error that rounding could show."""

    def run(a: Element, b: Element) -> Element:
        if isinstance(a, int | float) and isinstance(b, int | float):
            return on_numbers(function)(a, b)
        x, y = as_ratio(a), as_ratio(b)
        is_shifted = function is operator.add and 1 in (x.below, y.below)
        if not (is_shifted or _FINEST % x.below == _FINEST % y.below == 0):
            return UNKNOWN
        above, below = exactly(x, y)
        if UNKNOWN in (x.above, y.above, above, below) or below == 0 or not surely(0, below):
            return UNKNOWN
        return above // below if above % below == 0 else Ratio(above, below)

    return run


def rounding(function: Operation, on_ratio: Callable[[Dim, Dim], Dim]) -> Operation:
    def run(element: Element) -> Element:
        if isinstance(element, Ratio):
            return on_ratio(element.above, element.below)
        return on_numbers(function, lambda size: size)(element)

    return run


def toward_zero(a: Dim, b: Dim) -> Dim:
    """Integer division, as in C."""
    if isinstance(b, int) and b < 0:
        return -toward_zero(a, -b)
    return (
        a // b if surely(0, a) or a % b == 0 else Size.maximum(a // b, Size.minimum(-(-a // b), 0))
    )


def to_even(a: Dim, b: Dim) -> Dim:
    """The nearest whole number to `a / b`."""
    return (2 * a + b) // (2 * b) - Size.equal((2 * a + b) % (4 * b), 2 * b)


def scaled(op: InferenceContext, size: Dim, factor: float, only_floor: bool = False) -> Element:
    """The product in float32. Where that rounds as a fraction such as 7/10 does, it is that."""
    if (exact := multiply(size, factor)) is not UNKNOWN or not 0 < factor < _TRIED:
        return exact
    above, below, most = _as_fraction(factor, only_floor)
    if most < _TRIED // 16:
        return UNKNOWN
    op.rely_on(Size.at_most(0, size) & Size.at_most(size, most))
    return Ratio(size * above, below)


@lru_cache
def _as_fraction(factor: float, only_floor: bool) -> tuple[int, int, int]:
    """With the size up to which both products fall alike between whole numbers and halves."""
    below = next((n for n in range(1, 1000) if np.float32(round(factor * n) / n) == factor), 1000)
    above, sizes, parts = round(factor * below), np.arange(_TRIED + 1), 1 if only_floor else 2
    computed = sizes.astype(np.float32) * np.float32(factor) * parts
    whole, rest = np.divmod(sizes * above * parts, below)
    agrees = (np.floor(computed) == whole) & (only_floor | ((computed == whole) == (rest == 0)))
    return above, below, _TRIED if agrees.all() else int(agrees.argmin()) - 1


def is_not(condition: Dim) -> Dim:
    return Size.equal(condition, 0)


def _extreme(function: Operation) -> Operation:
    """Python's `min` and `max` drop a NaN or keep it, by its position."""
    return lambda a, b: UNKNOWN if math.isnan(a) or math.isnan(b) else function(a, b)


add = _on_ratios(
    operator.add, lambda a, b: (a.above * b.below + b.above * a.below, a.below * b.below)
)
multiply = _on_ratios(operator.mul, lambda a, b: (a.above * b.above, a.below * b.below))
divide = _on_ratios(operator.truediv, lambda a, b: (a.above * b.below, a.below * b.above))
minimum = on_numbers(_extreme(min), Size.minimum)
maximum = on_numbers(_extreme(max), Size.maximum)


def negate(element: Element) -> Element:
    return Ratio(-element.above, element.below) if isinstance(element, Ratio) else -element
