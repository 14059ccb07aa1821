"""What operators demand of their operands, written as data. docs/operators.md describes each.

Clauses name operands and attributes as the specification does. One that the node leaves out, or
that its version of the operator lacks, is passed over, and so is all that is unknown. A broken
clause is an error, so it must be one that the checker or runtimes enforce; what only the
specification demands is wrapped in `Tolerated`.
"""

from onnxlint.clauses.attributes import (
    Choices,
    Count,
    Lengths,
    LengthsAtLeast,
    OneOf,
    Requires,
    fault_for,
    no_gaps,
    per_axis,
    unknown_choice,
    wrong_length,
)
from onnxlint.clauses.axes import across, leading, mixes
from onnxlint.clauses.broadcasting import (
    Broadcast,
    BroadcastsTo,
    require_broadcast,
    require_broadcasts,
)
from onnxlint.clauses.conditions import (
    Advised,
    Before,
    Since,
    TakenAs,
    Tolerated,
    When,
    as_row,
    as_scalar,
)
from onnxlint.clauses.numbers import (
    FLAG,
    NON_NEGATIVE,
    POSITIVE,
    Axes,
    Bounds,
    Interval,
    along,
    check_axes,
    check_indices,
    end_outside,
    first_outside,
    index_fault,
)
from onnxlint.clauses.patterns import (
    SINGLE,
    Bindings,
    Bound,
    Operands,
    Scalars,
    require_filled,
    require_same,
)
from onnxlint.clauses.values import UNBOUNDED, among, between
from onnxlint.inference.ranges import Pointwise, Values, least_positive
from onnxlint.inference.rows import Mixes, Placement, Rows, RowsContext, elementwise, joined, miscut

__all__ = [
    "FLAG", "NON_NEGATIVE", "POSITIVE", "SINGLE", "UNBOUNDED", "Advised", "Axes", "Before",
    "Bindings", "Bound", "Bounds", "Broadcast", "BroadcastsTo", "Choices", "Count", "Interval",
    "Lengths", "LengthsAtLeast", "Mixes", "OneOf", "Operands", "Placement", "Pointwise", "Requires",
    "Rows", "RowsContext", "Scalars", "Since", "TakenAs", "Tolerated", "Values", "When", "across",
    "along", "among", "as_row", "as_scalar", "between", "check_axes", "check_indices",
    "elementwise", "end_outside", "fault_for", "first_outside", "index_fault", "joined", "leading",
    "least_positive", "miscut", "mixes", "no_gaps", "per_axis", "require_broadcast",
    "require_broadcasts", "require_filled", "require_same", "unknown_choice", "wrong_length",
]  # fmt: skip
