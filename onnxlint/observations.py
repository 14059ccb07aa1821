"""What inference notices, as data. Rules get it from `Model.observations`, and word it."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from onnx import AttributeProto

from onnxlint.index.graph import Node, Value
from onnxlint.index.observation import Observation
from onnxlint.index.types import Type
from onnxlint.phrases import quoted
from onnxlint.symbolic.size import Dim, Size

Relation = Literal["exactly", "at least", "either", "such as", "tied to the inputs"]


class Fault(Exception):  # noqa: N818
    """Raised where a node cannot run on its operands.

    Args:
        message: Continues a sentence about the operator, such as "needs an even width".
        hint: What to do about it.
        disputed: If only these sizes are in doubt, later nodes are still checked on the others.
        key: The attribute or input at fault, by which a baseline tells it from others at the node.
    """

    def __init__(
        self, message: str, hint: str = "", disputed: Collection[Dim] = (), key: str | None = None
    ) -> None:
        super().__init__(message)
        self.hint = hint
        self.disputed = disputed
        self.key = key


class RankFault(Fault):
    """An input has too few axes, or too many."""


class AttributeFault(Fault):
    """An attribute has a value that the operator does not take."""


class IndexFault(Fault):
    """An axis or an index lies outside its tensor."""


class AxisFault(IndexFault, RankFault):
    """It is an axis."""


class TypeFault(Fault):
    """ONNX's own inference refuses the types."""


class SubgraphFault(Fault):
    """A subgraph's inputs or outputs do not fit its node."""


class StackFault(Fault):
    """A loop's scan output changes its shape. The `key` names it."""


class CallFault(Fault):
    """A call does not fit its function."""


def is_of_operands(detail: object) -> bool:
    """Whether it is a fault that other sizes, elements or attribute values would cure."""
    is_of_form = isinstance(detail, TypeFault | SubgraphFault | CallFault)
    return isinstance(detail, Fault) and not is_of_form


class Miscount(NamedTuple):
    """A node has too few or too many inputs or outputs, or leaves out a required one."""

    role: Literal["input", "output"]
    omitted: str = ""


class BadAttribute(NamedTuple):
    name: str
    problem: Literal["repeated", "malformed", "kind", "unknown", "missing"]
    proto: AttributeProto | None = None


class WrongType(NamedTuple):
    """An input has a type that its operator does not take, or not `beside` another input's."""

    position: int
    value: Value
    constraint: str  # Its type as a schema writes it: "tensor(float)".
    beside: Value | None = None


class Contradiction(NamedTuple):
    """A value is not what it is declared as. A subgraph may also declare an outer value."""

    value: Value
    declared: Type
    inferred: Type
    is_of_shape: bool  # The kinds and the element types agree.
    cause: Value  # The first contradicted value that it follows from, or itself.


class FrozenState(NamedTuple):
    """A loop's body measures a carried value that outgrows the shape that it is declared with."""

    value: Value
    second: Type  # What it is on the second iteration.


class Pin(NamedTuple):
    """A node works for only a few values of a dynamic size."""

    operands: Sequence[Value]
    size: Size
    values: Sequence[int]
    rival: "Observation[Pin] | None" = None  # It works for none of these, so no input runs.


class Conflict(NamedTuple):
    """A node needs two sizes to be equal that their names keep apart, as `n` and `n+1` are."""

    operands: Sequence[Value]
    first: Dim
    second: Dim


class Axis(NamedTuple):
    """An axis of a value. By itself it says that a dynamic size is declared as a number."""

    value: Value
    position: int
    declared: int | str
    inferred: Dim

    def __str__(self) -> str:
        return f"axis {self.position} of {quoted(self.value.name)}"


class ReusedName(NamedTuple):
    """An output's axis has the name of an earlier one, and another size."""

    axis: Axis
    earlier: Axis
    is_fixed: bool  # It has become a number, where the name is that of an input's size.


class TracedSize(NamedTuple):
    """A Reshape has a number in place of a size, so that an output's axis belies its name."""

    axis: Axis


class DroppedAxis(NamedTuple):
    """A node removes an axis of its first input whenever that has size 1."""

    value: Value
    position: int


class CountNeeded(NamedTuple):
    """A node works for only some of the counts that `source` can find in the data."""

    source: Node
    found: Size
    relation: Relation
    numbers: Sequence[int] = ()
    reason: str = ""


class UnevenStack(NamedTuple):
    """A loop stacks a value whose size is a count that `source` finds anew on each iteration."""

    source: Node
    found: Size
    value: Value
