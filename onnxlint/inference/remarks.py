"""What inference notices on its way. Rules turn these remarks into findings."""

from collections.abc import Collection
from enum import Enum, auto
from typing import NamedTuple

from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model
from onnxlint.index.types import Dim


class Kind(Enum):
    OPERAND_COUNT = auto()
    ATTRIBUTE = auto()  # Unknown, missing, repeated, or of the wrong kind.
    ATTRIBUTE_VALUE = auto()
    TYPE = auto()
    OPERAND = auto()  # Ranks, sizes or constant values that do not fit the operator.
    INDEX = auto()  # A constant axis or index outside its tensor.
    SUBGRAPH = auto()
    CALL = auto()
    DECLARATION = auto()  # A declared type that ONNX's own inference refutes.
    STALE_SHAPE = auto()  # A declared shape that only deeper inference refutes.
    OFF_SPECIFICATION = auto()  # Forbidden, but the checker and runtimes let it pass.
    TOLERATED = auto()  # Kernels take it. It is an OPERAND fault if the checker sees it.
    RUNTIME_ONLY = auto()  # The same, but ONNX Runtime loads it even then.
    FAILING_BRANCH = auto()  # A fault that the checker misses, and that some inputs go around.
    PINNED_SIZE = auto()
    SYMBOL_CONFLICT = auto()
    FIXED_OUTPUT = auto()
    SQUEEZED_SIZE = auto()  # A dynamic axis that a Squeeze removes when it is 1.


class Remark(NamedTuple):
    kind: Kind
    subject: Model | Graph | Node | Value
    message: str
    hint: str
    group: str | None = None  # Shared by remarks that have one cause.
    key: str | None = None  # Tells apart the remarks of one kind on one subject.
    names: frozenset[str] = frozenset()  # The dynamic sizes that it is about, and is grouped by.
    sizes: range | None = None  # The values of its one name with which the node works.


class Fault(Exception):  # noqa: N818
    """Raised where a node cannot run. The message continues a sentence about its operator."""

    def __init__(self, kind: Kind, message: str, hint: str, disputed: Collection[Dim] = ()) -> None:
        super().__init__(message)
        self.kind = kind
        self.hint = hint
        # If only these sizes are in doubt, the rest of the result can still be trusted.
        self.disputed = disputed
