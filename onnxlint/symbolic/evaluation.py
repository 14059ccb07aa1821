"""What a size comes to when its variables have values."""

import math
import re
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from onnxlint.limits import LARGEST
from onnxlint.symbolic.formula import Form, Formula, Variable, variables_in

# Even and odd, small and highly divisible: strides and padding treat each differently.
_TYPICAL = (4, 5, 32, 33, 224, 225, 2**10 * 3 * 5 * 7, 2**10 * 3 * 5 * 7 + 1)

# In plain arithmetic, which numbers and arrays of any width share. A condition is 0 or 1.
_MEANINGS: dict[Form, Any] = {
    Form.QUOTIENT: lambda a, b: a // (b + (b < 1) * (1 - b)),
    Form.MINIMUM: lambda a, b: a + (b < a) * (b - a),
    Form.MAXIMUM: lambda a, b: a + (b > a) * (b - a),
    Form.BROADCAST: lambda *sizes: reduce(lambda a, b: a + (a == 1) * (b - 1), sizes),
    Form.WHERE: lambda condition, a, b: b + condition * (a - b),
    Form.NONNEGATIVE: lambda a: (a >= 0) * 1,
    Form.ZERO: lambda a: (a == 0) * 1,
    Form.NONZERO: lambda a: (a != 0) * 1,
    Form.ALL: lambda *conditions: math.prod(conditions),
    Form.ANY: lambda *conditions: (sum(conditions) > 0) * 1,
}


class Evaluator:
    """Works out each part once. The values are numbers, or arrays of one length."""

    def __init__(self, values: Mapping[Variable, int | np.ndarray[Any, Any]]) -> None:
        self._values = values
        self._known: dict[str, Any] = {}

    def __call__(self, size: int | Formula) -> Any:
        if isinstance(size, int):
            return size
        if size.key not in self._known:
            self._known[size.key] = self._work_out(size)
        return self._known[size.key]

    def _work_out(self, size: Formula) -> Any:
        if size.form is Form.VARIABLE:
            return self._values[min(size.variables)]
        if size.form is Form.SUM:
            return sum(math.prod(map(self, atoms), start=n) for atoms, n in size.terms.items())
        return _MEANINGS[size.form](*map(self, size.operands))


def fits_int64(sizes: Iterable[int | Formula]) -> bool:
    """Exporters write numbers near the end of int64, which only Python's own integers survive."""
    return not any(re.search(r"\d{7}", each.key) for each in sizes if isinstance(each, Formula))


def at(size: int | Formula, value: int) -> int:
    """With each of its variables at one value."""
    return int(Evaluator(dict.fromkeys(variables_in(size), value))(size))


def grows(size: int | Formula) -> bool:
    """Whether it has no end as its variables grow, unlike `min(512,n)` and `n%3`."""
    return abs(at(size, 2 * LARGEST) - at(size, LARGEST)) > 2**16


def typically_differ(a: int | Formula, b: int | Formula) -> bool:
    """Whether they differ at each of a few typical sizes, with another size for each name."""
    names = sorted(variables_in(a, b), key=str)
    trials = ({name: size * (2 * i + 1) for i, name in enumerate(names)} for size in _TYPICAL)
    return all(value(a) != value(b) for value in map(Evaluator, trials))
