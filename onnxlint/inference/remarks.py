"""What inference notices on its way. Rules turn these remarks into findings."""

from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model
from onnxlint.index.types import Dim


class Kind(StrEnum):
    """Each value is the name of the rule that reports such remarks."""

    OPERAND_COUNT = "wrong-operand-count"
    ATTRIBUTE = "invalid-attribute"  # Unknown, missing, repeated, or of the wrong kind.
    ATTRIBUTE_VALUE = "invalid-attribute-value"
    TYPE = "type-mismatch"
    OPERAND = "operand-mismatch"  # Ranks, sizes or constant values that do not fit the operator.
    INDEX = "index-out-of-range"  # A constant axis or index outside its tensor.
    SUBGRAPH = "subgraph-mismatch"
    CALL = "function-call-mismatch"
    DECLARATION = "declared-type-mismatch"  # A declared type that ONNX's own inference refutes.
    STALE_SHAPE = "stale-shape"  # A declared shape that only deeper inference refutes.
    OFF_SPECIFICATION = "off-specification"  # Forbidden, but the checker and runtimes let it pass.
    TOLERATED = "tolerated"  # Kernels take it. It is an OPERAND fault if the checker sees it.
    RUNTIME_ONLY = "runtime-only-operand"  # The same, but ONNX Runtime loads it even then.
    FAILING_BRANCH = "failing-branch"  # The checker misses it, and some inputs go around it.
    PINNED_SIZE = "pinned-dynamic-size"
    SYMBOL_CONFLICT = "size-name-conflict"
    FIXED_OUTPUT = "fixed-output-size"
    SQUEEZED_SIZE = "squeeze-drops-dynamic-axis"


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
