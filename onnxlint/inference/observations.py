"""What inference notices on its way, and the faults that end the work on one node."""

from collections.abc import Collection
from enum import StrEnum
from typing import ClassVar, NamedTuple

from onnxlint.index.graph import Graph, Node, Value
from onnxlint.symbolic.formula import Variable
from onnxlint.symbolic.size import Dim


class Topic(StrEnum):
    """Each value is the name of the rule that reports on it."""

    OPERAND_COUNT = "wrong-operand-count"
    ATTRIBUTE = "invalid-attribute"
    ATTRIBUTE_VALUE = "invalid-attribute-value"
    TYPE = "type-mismatch"
    OPERAND = "operand-mismatch"
    INDEX = "index-out-of-range"
    SUBGRAPH = "subgraph-mismatch"
    CALL = "function-call-mismatch"
    DECLARATION = "declared-type-mismatch"
    STALE_SHAPE = "stale-shape"
    OFF_SPECIFICATION = "off-specification"
    TOLERATED = "tolerated"  # Kernels take it. It is an OPERAND fault if the checker sees it.
    RUNTIME_ONLY = "runtime-only-operand"  # The same, but ONNX Runtime loads it even then.
    FAILING_BRANCH = "failing-branch"
    PINNED_SIZE = "pinned-dynamic-size"
    NAME_CONFLICT = "size-name-conflict"
    FIXED_OUTPUT = "fixed-output-size"
    DATA_SIZE = "data-dependent-size"
    FAILING_ITERATION = "failing-iteration"


class Observation(NamedTuple):
    """It becomes a `Remark`, if it stands once the whole model is known."""

    topic: str
    subject: Graph | Node | Value
    message: str
    hint: str
    group: str | None = None  # Shared by those that have one cause.
    key: str | None = None  # Tells apart those of one topic on one subject.
    variables: frozenset[Variable] = frozenset()  # The sizes that it is about, and is grouped by.
    values: frozenset[int] = frozenset()  # Of its one variable, with which the node works.


class Fault(Exception):  # noqa: N818
    """Raised where a node cannot run on its operands.

    Args:
        message: Continues a sentence about the operator, such as "needs an even width".
        hint: What to do about it.
        disputed: If only these sizes are in doubt, later nodes are still checked on the others.
        key: The attribute or input at fault, by which a baseline tells it from others at the node.
    """

    topic: ClassVar[Topic] = Topic.OPERAND

    def __init__(
        self, message: str, hint: str = "", disputed: Collection[Dim] = (), key: str | None = None
    ) -> None:
        super().__init__(message)
        self.hint = hint
        self.disputed = disputed
        self.key = key


class AttributeFault(Fault):
    """An attribute has a value that the operator does not take."""

    topic = Topic.ATTRIBUTE_VALUE


class IndexFault(Fault):
    """An axis or an index lies outside its tensor."""

    topic = Topic.INDEX


class TypeFault(Fault):
    topic = Topic.TYPE


class SubgraphFault(Fault):
    topic = Topic.SUBGRAPH


class CallFault(Fault):
    topic = Topic.CALL
