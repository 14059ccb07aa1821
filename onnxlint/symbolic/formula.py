"""What a symbolic size is made of: a polynomial with whole coefficients, over atoms.

An atom is a variable, or a result that no polynomial can state, such as `h//2`. A comparison is an
atom too, which is 1 where it holds and 0 where it does not.
"""

from enum import Enum
from typing import Literal, NamedTuple, Self


class Variable(NamedTuple):
    """A size that the model names, an axis that it does not, or an end of an input's elements.

    The other kinds are none of the inputs': how many results a node finds in the data, the `length`
    of an axis that no formula gives, and the number of a loop's `iteration`.
    """

    kind: Literal["named", "axis", "lowest", "highest", "count", "length", "iteration"]
    name: str  # Of the size, or else of the input or the result.
    axis: int = 0  # For those other kinds, what tells one from others of that name.

    def __str__(self) -> str:
        if self.is_size:
            return self.name if self.kind == "named" else f"{self.name}[{self.axis}]"
        return f"{self.kind}({self.name})"

    @property
    def is_size(self) -> bool:
        return self.kind in ("named", "axis")


class Form(Enum):
    UNKNOWN = "?"
    SUM = "+"  # The only one that is no atom.
    VARIABLE = "variable"
    QUOTIENT = "//"  # Rounded down. A divisor below 1 counts as 1.
    MINIMUM = "min"
    MAXIMUM = "max"
    BROADCAST = "broadcast"
    WHERE = "where"
    NONNEGATIVE = "<="
    ZERO = "=="
    NONZERO = "!="
    ALL = "and"
    ANY = "or"


COMPARISONS = (Form.NONNEGATIVE, Form.ZERO, Form.NONZERO)
CONDITIONS = (*COMPARISONS, Form.ALL, Form.ANY)


_NONE: frozenset[Variable] = frozenset()


class Formula:
    """Each is in one normal form, so equal keys mean equal values."""

    __slots__ = ("depth", "form", "high", "key", "low", "operands", "terms", "variables")

    form: Form
    operands: tuple[int | Self, ...]  # Of an atom.
    terms: dict[tuple[Self, ...], int]  # The coefficient of each product of atoms.
    variables: frozenset[Variable]
    key: str
    depth: int  # Of atoms inside one another.
    # Bounds. They may be tighter than the terms show, as for the length of an axis.
    low: float
    high: float

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    @property
    def parts(self) -> list[Self]:
        """The formulas that it is directly made of."""
        if self.form is Form.SUM:
            return [atom for atoms in self.terms for atom in atoms]
        return [each for each in self.operands if not isinstance(each, int)]

    def contains(self, *forms: Form) -> bool:
        return self.form in forms or any(part.contains(*forms) for part in self.parts)


def counts_in(*dims: object) -> frozenset[Variable]:
    return frozenset(each for each in variables_in(*dims) if each.kind == "count")


def variables_in(*dims: object) -> frozenset[Variable]:
    return _NONE.union(*[d.variables for d in dims if isinstance(d, Formula)])
