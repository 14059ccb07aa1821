"""A formula as text: for people, or as a Python expression."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache

from onnxlint.symbolic.formula import COMPARISONS, Form, Formula, Variable

_BARE = r"[\w.?:]+(\[[^\[\]]*\])*|length\([^()]*\)"
_CALLS = (Form.MINIMUM, Form.MAXIMUM, Form.BROADCAST, Form.WHERE)


class Speller:
    def __init__(self, name: Callable[[Variable], str] = str, as_python: bool = False) -> None:
        self._name = name
        self._as_python = as_python
        self._remembered = lru_cache(maxsize=1024)(self._spell)  # Sorting spells each part again.

    def __call__(self, size: int | Formula) -> str:
        return self._remembered(size)

    def _spell(self, size: int | Formula) -> str:
        if isinstance(size, int):
            return str(int(size))
        form, operands = size.form, size.operands
        if form is Form.UNKNOWN:
            return "?"
        if form is Form.SUM:
            return self.sum(size.terms)
        if form is Form.VARIABLE:
            return self._name(min(size.variables))
        if form is Form.QUOTIENT:
            dividend, divisor = map(self._bracketed, operands)
            is_safe = isinstance(operands[1], int) or not self._as_python
            return f"{dividend}//{divisor if is_safe else f'max({divisor},1)'}"
        if form in COMPARISONS:
            return f" {form.value} ".join(self.sides(size))
        if form in (Form.ALL, Form.ANY):
            words = (self(e) if _has_form(e, *COMPARISONS) else f"({self(e)})" for e in operands)
            return f" {form.value} ".join(words)
        return self._call(form, list(map(self, operands)))

    def sides(self, comparison: Formula) -> tuple[str, str]:
        """Its left and its right side, with no minus sign that can be avoided."""
        [difference] = comparison.parts
        left = {atoms: -factor for atoms, factor in difference.terms.items() if factor < 0}
        right = {atoms: factor for atoms, factor in difference.terms.items() if factor > 0}
        if comparison.form is not Form.NONNEGATIVE and not any(left):
            left, right = right, left
        return self.sum(left), self.sum(right)

    def sum(self, terms: Mapping[tuple[Formula, ...], int]) -> str:
        if len(terms) == 1 and [(len(atoms), n) for atoms, n in terms.items()] == [(1, 1)]:
            [[atom]] = terms
            return self._bracketed(atom) if _has_form(atom, *COMPARISONS) else self(atom)
        spelt = [(sorted(atoms, key=self), factor) for atoms, factor in terms.items()]
        text = ""
        for atoms, factor in sorted(spelt, key=lambda term: (-len(term[0]), [*map(self, term[0])])):
            number = [str(abs(factor))] if abs(factor) != 1 or not atoms else []
            text += "+-"[factor < 0] + "*".join([*number, *map(self._bracketed, atoms)])
        return text.removeprefix("+") or "0"

    def _call(self, form: Form, operands: list[str]) -> str:
        listing = ",".join(operands if form is Form.WHERE else sorted(operands))
        if self._as_python and form is Form.WHERE:
            return "(({0})*({1})+(not ({0}))*({2}))".format(*operands)
        if self._as_python and form is Form.BROADCAST:
            return f"(max({listing})*min({listing},1))"
        return f"{form.value}({listing})"

    def _bracketed(self, size: int | Formula) -> str:
        text = self(size)
        is_name = _has_form(size, Form.VARIABLE) and (self._as_python or re.fullmatch(_BARE, text))
        return text if isinstance(size, int) or is_name or _has_form(size, *_CALLS) else f"({text})"


def _has_form(size: int | Formula, *forms: Form) -> bool:
    return isinstance(size, Formula) and size.form in forms


spell = Speller()
