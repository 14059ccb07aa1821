"""Where the rows of a batch lie in a value, and what an operator's `axes` works with."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from onnxlint.index.graph import Node, Value
from onnxlint.inference.known import Extremes, known_of
from onnxlint.inference.operands import Shape, shape_of
from onnxlint.symbolic.size import UNKNOWN, Dim, Size, exact_quotient


class Rows(NamedTuple):
    """Along `axis` the batch goes by `outer` times, and each row takes an equal stretch."""

    axis: int
    outer: Dim = 1
    is_blank: bool = False  # It is the same for every row.
    offset: Dim = 0  # It is an index, which has this much added for each row before its own.
    is_column: bool = False  # That holds for the first element along its last axis alone.
    cut: Node | None = None  # A Reshape has cut the rows, which are whole only in the flat order.


class Mixes(Exception):  # noqa: N818
    """Raised by `axes`. The message continues a sentence about the operator."""

    def __init__(self, message: str, hint: str, node: Node | None = None) -> None:
        super().__init__(message)
        self.hint = hint
        self.node = node  # If an earlier one is to blame.


class RowsContext:
    """What `axes` gets. Inputs go by position, and `position` is that of the output asked for."""

    def __init__(self, result: Value, rows: Mapping[int, Rows], batch: Size) -> None:
        assert result.producer
        self.node: Node = result.producer
        self.attr = self.node.attr
        self.position = self.node.outputs.index(result)
        self.result = shape_of(known_of(result).type) or ()
        self.rows = rows  # Of the inputs that have any.
        self.batch = batch
        self.shares_scale = False  # Set it where one quantization scale serves all rows.

    def shape(self, position: int) -> Shape:
        """Empty, too, if the rank is unknown."""
        return shape_of(known_of(self.node.input(position)).type) or ()

    def elements(self, position: int) -> tuple[Dim, ...] | None:
        """Those of a small input of integers."""
        return known_of(self.node.input(position)).contents

    def extremes(self, position: int) -> Extremes | None:
        return known_of(self.node.input(position)).extremes

    def per_row(self, size: Dim, outer: Dim = 1) -> Dim | None:
        """The stretch that each row takes of a length, if that is a multiple of the batch."""
        return _divided(size, self.batch * outer)


Placement = Callable[[RowsContext], Rows | None]


@lru_cache(maxsize=1024)
def _divided(size: Dim, by: Dim) -> Dim | None:
    return None if size is UNKNOWN else exact_quotient(size, by)


def joined(op: RowsContext, place: Callable[[int, int], int | None]) -> Rows | None:
    """`place(position, axis)` is the axis of the result that an input's axis becomes."""
    placed = []
    for position, rows in op.rows.items():
        axis = place(position, rows.axis)
        if rows.cut and (axis != rows.axis or op.shape(position)[:-1] != op.result[:-1]):
            raise miscut(rows.cut)
        if axis is None or not 0 <= axis < len(op.result) or rows.offset != 0:
            return None
        if op.result[axis] != op.shape(position)[rows.axis]:
            return None
        placed.append(rows._replace(axis=axis))
    filled = {rows for rows in placed if not rows.is_blank}
    if len(filled) > 1:
        if cut := next((rows.cut for rows in filled if rows.cut), None):
            raise miscut(cut)
        raise Mixes(
            "pairs each row of the batch with other rows",
            "if this is attention, the layer reads its first axis as time: set batch_first=True; "
            "otherwise check the axes of its operands",
        )
    if len({rows.axis for rows in placed}) != 1:
        return None
    return filled.pop() if filled else placed[0]


def miscut(reshape: Node) -> Mixes:
    return Mixes(
        "cuts across the rows of the batch",
        "use a transpose in place of a view to move an axis, and split a merged axis in the order "
        "in which it was merged",
        reshape,
    )


def elementwise(op: RowsContext) -> Rows | None:
    """The operands are broadcast against one another."""
    found = joined(op, lambda at, axis: axis + len(op.result) - len(op.shape(at)))
    if found and not found.cut:
        back = found.axis - len(op.result)
        for position in range(len(op.node.inputs)):
            size = op.shape(position)[back:][:1] if len(op.shape(position)) >= -back else ()
            # A shared operand of that length would give each row its own function.
            if position not in op.rows and size and size != (1,) and op.per_row(size[0]) is None:
                return None
    return found
