"""Putting other sizes in place of a formula's atoms, and bringing it to normal form again."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from typing import Any

from onnxlint.symbolic.formula import Form, Variable
from onnxlint.symbolic.size import Dim, Size, connected, negation, operands_of, variable

Box = dict[Variable, tuple[int, int]]  # The least and the greatest value of each.

_BUILDERS: dict[Form, Any] = {
    Form.QUOTIENT: lambda a, b: a // (b if _is_surely_a_divisor(b) else Size.maximum(b, 1)),
    Form.MINIMUM: Size.minimum,
    Form.MAXIMUM: Size.maximum,
    Form.BROADCAST: lambda *sizes: reduce(Size.broadcast, sizes),
    Form.WHERE: Size.where,
    Form.NONNEGATIVE: lambda a: Size.at_most(0, a),
    Form.ZERO: lambda a: Size.equal(a, 0),
    Form.NONZERO: lambda a: negation(Size.equal(a, 0)),
    Form.ALL: lambda *conditions: connected(Form.ALL, conditions),
    Form.ANY: lambda *conditions: connected(Form.ANY, conditions),
}


def _is_surely_a_divisor(size: Dim) -> bool:
    return size > 0 if isinstance(size, int) else size.low >= 0


class Rewriter:
    """Replaces some atoms, and makes use of the bounds in `box` on the variables that stay."""

    def __init__(self, box: Box, replacements: Mapping[Size, Dim] | None = None) -> None:
        self._box = box
        self._known: dict[Size, Dim] = dict(replacements or {})

    def __call__(self, size: Dim) -> Dim:
        if isinstance(size, int) or size.form is Form.UNKNOWN:
            return size
        if size not in self._known:
            self._known[size] = self._rebuild(size)
        return self._known[size]

    def _rebuild(self, size: Size) -> Dim:
        if size.form is Form.VARIABLE:
            [source] = size.variables
            least, most = self._box.get(source, (None, math.inf))
            return least if least is not None and least == most else variable(source, least, most)
        if size.form is Form.SUM:
            return sum(math.prod(map(self, atoms), start=n) for atoms, n in size.terms.items())
        rebuilt: Dim = _BUILDERS[size.form](*map(self, size.operands))
        return rebuilt


def conjuncts(conditions: Iterable[Dim]) -> list[Dim]:
    """The separate conditions that they amount to, without those that always hold."""
    parts = (part for each in conditions for part in operands_of(each, Form.ALL) or [each])
    return [part for part in dict.fromkeys(parts) if part != 1]


def atoms_in(size: Size) -> Iterator[Size]:
    """At any depth, the inner ones first."""
    for part in size.parts:
        yield from atoms_in(part)
    if size.form is not Form.SUM:
        yield size


def is_linear(size: Size) -> bool:
    return all(len(t) < 2 and all(atom.form is Form.VARIABLE for atom in t) for t in size.terms)


def solved_for(difference: Size, atom: Size) -> Dim | None:
    """What `atom` is where `difference` is 0, if it stands alone in it with a factor of 1 or -1."""
    factor = difference.terms.get((atom,), 0)
    if abs(factor) != 1:
        return None
    rest = (atom * factor - difference) * factor
    return None if isinstance(rest, Size) and atom in atoms_in(rest) else rest
