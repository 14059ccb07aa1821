"""The kinds of demand that contracts are made of.

Clauses name operands and attributes as the specification does. One that the node leaves out, or
that its version of the operator lacks, is passed over, and so is all that is unknown.
"""

from onnxlint.inference.contracts.clauses.attributes import (
    Choices,
    Lengths,
    LengthsAtLeast,
    OneOf,
    Requires,
    no_gaps,
)
from onnxlint.inference.contracts.clauses.broadcasting import Broadcast, BroadcastsTo
from onnxlint.inference.contracts.clauses.conditions import (
    Before,
    Clause,
    Contracts,
    Since,
    Tolerated,
    When,
)
from onnxlint.inference.contracts.clauses.numbers import (
    FLAG,
    NON_NEGATIVE,
    POSITIVE,
    Axes,
    Bounds,
    Span,
)
from onnxlint.inference.contracts.clauses.patterns import Operands, Scalars, Size, Sizes

__all__ = [
    "FLAG",
    "NON_NEGATIVE",
    "POSITIVE",
    "Axes",
    "Before",
    "Bounds",
    "Broadcast",
    "BroadcastsTo",
    "Choices",
    "Clause",
    "Contracts",
    "Lengths",
    "LengthsAtLeast",
    "OneOf",
    "Operands",
    "Requires",
    "Scalars",
    "Since",
    "Size",
    "Sizes",
    "Span",
    "Tolerated",
    "When",
    "no_gaps",
]
