"""The `axes` of the operators that move the rows of a batch, or pick from them."""

import math
from collections.abc import Collection

from onnxlint import Ranges, Size, Value
from onnxlint.clauses import (
    Mixes,
    Placement,
    Rows,
    RowsContext,
    across,
    elementwise,
    joined,
    miscut,
)
from onnxlint.operators.kit.operands import Dim
from onnxlint.operators.kit.results import surely

_FIXED_ROW = "index each row by its own number; a loop over the batch is traced only for one size"


def listed_axes(op: RowsContext, name: str = "axes", position: int = 1) -> Collection[int] | None:
    """An attribute in older opsets and an input in newer; empty if left out."""
    given = op.elements(position) if op.node.input(position) else op.attr(name, None) or ()
    numbers = [axis for axis in given or () if isinstance(axis, int)]
    return numbers if given is not None and len(numbers) == len(given) else None


def _reduced(op: RowsContext) -> Collection[int] | None:
    given = listed_axes(op)
    is_all = given is not None and not given and not op.attr("noop_with_empty_axes", 0)
    return range(len(op.shape(0))) if is_all else given


def _from_axis(op: RowsContext) -> Collection[int]:
    rank = len(op.shape(0))
    return range(op.attr("axis", -1) % rank, rank) if rank else ()


def _softmax_axes(op: RowsContext) -> Collection[int]:
    is_flat = op.node.schema and op.node.schema.since_version < 13
    return _from_axis(op) if is_flat else [op.attr("axis")]


REDUCED, FROM_AXIS, SOFTMAX = across(_reduced), across(_from_axis), across(_softmax_axes)


def reshaped(op: RowsContext) -> Rows | None:
    """In the flat order, the batch goes by as often as it did."""
    if op.rows.keys() != {0}:
        return None
    rows = op.rows[0]
    given, total = op.shape(0), math.prod(op.shape(0))
    outer = rows.outer if rows.cut else math.prod(given[: rows.axis], start=rows.outer)
    stretch = op.per_row(total, outer)
    for axis, size in enumerate(op.result):
        # The counts of elements are equal, so it is enough that what comes before fits, or after.
        own = op.per_row(op.batch * outer, math.prod(op.result[:axis]))
        if own is None or op.per_row(size, own) is None:
            after = math.prod(op.result[axis + 1 :])
            inner = None if stretch is None else op.per_row(op.batch * stretch, after)
            own = None if inner is None else op.per_row(size, inner)
        if own is not None:
            is_kept = not rows.is_column or op.result[-1] == given[-1]
            return rows._replace(axis=axis, outer=own, cut=None) if is_kept else None
    holding = [axis for axis, size in enumerate(op.result) if op.per_row(size) is not None]
    is_sure = total == math.prod(op.result) and total is not Size.UNKNOWN and holding
    if rows.is_blank or rows.offset != 0 or not is_sure:
        return None
    return Rows(holding[0], outer, cut=rows.cut or op.node)


def transposed(op: RowsContext) -> Rows | None:
    order = op.attr("perm", None) or range(len(op.result))[::-1]
    return joined(op, lambda _, axis: order.index(axis))


def _created(op: RowsContext) -> Rows | None:
    """For what is the same along a new axis of the batch's length."""
    holding = [axis for axis, size in enumerate(op.result) if op.per_row(size) is not None]
    return Rows(holding[0], is_blank=True) if len(holding) == 1 else None


def expanded(op: RowsContext) -> Rows | None:
    if not (rows := op.rows.get(0)):
        return _created(op)
    if rows.cut:
        raise miscut(rows.cut)
    return rows._replace(axis=rows.axis + len(op.result) - len(op.shape(0)))


def tiled(op: RowsContext) -> Rows | None:
    if not (rows := op.rows.get(0)):
        found = _created(op)
        return found if found and op.shape(0)[found.axis] == 1 else None
    times = (op.elements(1) or [Size.UNKNOWN] * len(op.result))[rows.axis]
    return None if rows.cut or rows.is_column else rows._replace(outer=rows.outer * times)


def counted(op: RowsContext) -> Rows | None:
    """The number of each row, times the step."""
    start, step = op.elements(0), op.elements(2)
    is_numbering = start == (0,) and step and op.result == (op.batch,)
    return Rows(0, offset=step[0]) if is_numbering and step else None


def multiplied(op: RowsContext) -> Rows | None:
    numbered = [(at, rows) for at, rows in op.rows.items() if rows.offset != 0]
    if not numbered:
        return elementwise(op)
    [(at, rows), *_] = numbered
    factor = op.elements(1 - at) or ()
    if len(factor) != 1 or len(op.rows) > 1 or rows.offset != 1 or rows.is_column:
        return None
    return rows._replace(axis=rows.axis + len(op.result) - len(op.shape(at)), offset=factor[0])


def _is_unsigned(op: RowsContext, value: Value, position: int) -> bool:
    ends = op.extremes(position)
    return surely(0, ends.low) if ends else Ranges.nearby(value).low >= 0


def added(op: RowsContext) -> Rows | None:
    """What is added to a row's offset must stay inside that row."""
    numbered = [at for at, rows in op.rows.items() if rows.offset != 0]
    if len(numbered) != 1:
        return elementwise(op)
    rows, other = op.rows[numbered[0]], op.node.input(1 - numbered[0])
    if rows.is_column or other is None or not _is_unsigned(op, other, 1 - numbered[0]):
        return None
    # What all rows share would leave the table in the last row, if it left its row at all.
    if len(op.rows) > 1:
        source = other.producer
        ranked = source and source.positions("ranked") and source.inputs[0]
        axes = (ranked.type and ranked.type.shape) or () if ranked else ()
        if not (source and axes and str(axes[source.attr("axis")]) == str(rows.offset)):
            return None
    op.rows = {at: each._replace(offset=0) for at, each in op.rows.items()}
    found = elementwise(op)
    return found and found._replace(offset=rows.offset)


def converted(op: RowsContext) -> Rows | None:
    return op.rows.get(0)


def concatenated(op: RowsContext) -> Rows | None:
    axis, first = op.attr("axis", 1) % len(op.result), op.rows.get(0)
    if first and first.offset == 1 and axis == len(op.result) - 1 and op.shape(0)[-1] == 1:
        op.rows = {**op.rows, 0: first._replace(offset=0)}
        found = joined(op, lambda _, place: place)
        return found and found._replace(offset=1, is_column=True)
    if all(rows.axis != axis for rows in op.rows.values()):
        return joined(op, lambda _, place: place)
    parts = [op.rows.get(at) for at in range(len(op.node.inputs))]
    plain = [r for r in parts if r and r.axis == axis and r.offset == 0 and not r.cut]
    stretches = {op.per_row(op.shape(at)[axis], rows.outer) for at, rows in op.rows.items()}
    if len(plain) < len(parts) or len(stretches) > 1:
        return None
    return Rows(axis, sum(rows.outer for rows in plain))


def _part(op: RowsContext, start: Dim) -> Rows | None:
    """Of several copies of the batch along one axis, some."""
    rows = op.rows[0]
    stretch = op.per_row(op.shape(0)[rows.axis], rows.outer)
    if stretch is None or rows.cut or (start != 0 and op.per_row(start, stretch) is None):
        return None
    outer = op.per_row(op.result[rows.axis], stretch)
    return None if outer is None else rows._replace(outer=outer)


def split(op: RowsContext) -> Rows | None:
    if (rows := op.rows.get(0)) is None or rows.axis != op.attr("axis", 0) % len(op.result):
        return joined(op, lambda at, axis: None if at else axis)
    whole = op.shape(0)[rows.axis]
    is_even = op.result[rows.axis] * len(op.node.outputs) == whole
    return _part(op, 0) if is_even else None


def sliced(op: RowsContext) -> Rows | None:
    starts = op.elements(1) if op.node.input(1) else op.attr("starts", None)
    axes, steps = listed_axes(op, position=3), op.elements(4) if op.node.input(4) else ()
    if op.rows.keys() != {0} or starts is None or axes is None or steps is None:
        return None
    rows = op.rows[0]
    named = [axis % len(op.result) for axis in axes or range(len(starts))]
    if rows.axis not in named:
        return joined(op, lambda _, axis: axis)
    start, step = starts[named.index(rows.axis)], steps[named.index(rows.axis)] if steps else 1
    if rows.is_blank:
        return rows if op.per_row(op.result[rows.axis]) is not None else None
    if isinstance(step, int) and step < 0:
        raise Mixes("reverses the order of the batch", "flip another axis, such as the last")
    if step == 1 and op.result[rows.axis] == 1:
        raise Mixes("takes one fixed row of the batch", _FIXED_ROW, rows.cut)
    return _part(op, start) if step == 1 else None


def _picked(op: RowsContext, data: Rows, index: Rows | None, first: int) -> Rows | None:
    """The index goes along the axis that has the rows. Its axes come from `first` on."""
    stretch = op.per_row(op.shape(0)[data.axis], data.outer)
    if index and index.offset != 0:
        is_own = data.outer == 1 and index.offset == stretch and not data.cut
        return Rows(first + index.axis, index.outer) if is_own else None
    if data.is_blank or (index is None and op.per_row(math.prod(op.shape(1))) is not None):
        return None
    hint = "add each row's offset to its index" if index else _FIXED_ROW
    raise Mixes("picks from the batch by an index that does not follow the row", hint, data.cut)


def gathered(op: RowsContext) -> Rows | None:
    data, index, added = op.rows.get(0), op.rows.get(1), len(op.shape(1)) - 1
    axis = op.attr("axis", 0) % max(len(op.shape(0)), 1)
    if data and data.axis == axis:
        return None if index and index.is_column else _picked(op, data, index, axis)
    return joined(op, lambda at, place: place + axis if at else place + added * (place > axis))


def gathered_by_coordinates(op: RowsContext) -> Rows | None:
    data, index, shared = op.rows.get(0), op.rows.get(1), op.attr("batch_dims", 0)
    width, leading = op.shape(1)[-1], len(op.shape(1)) - 1
    if not isinstance(width, int) or (index and index.axis == leading):
        return None
    if data and shared <= data.axis < shared + width:
        is_first = data.axis == shared and (width == 1 or not index or index.is_column)
        return _picked(op, data, index, 0) if is_first else None
    shift = leading - shared - width
    return joined(op, lambda at, axis: axis if at or axis < shared else axis + shift)


def scattered_by_coordinates(op: RowsContext) -> Rows | None:
    index, updates = op.rows.get(1), op.rows.get(2)
    is_own = index and (index.offset, index.outer) == (1, 1) and op.result[:1] == (op.batch,)
    if not (index and is_own and (index.is_column or op.shape(1)[-1] == 1)):
        return None
    agree = op.rows.get(0, Rows(0))[:2] == (0, 1) and (not updates or updates[:2] == index[:2])
    return Rows(0) if agree and not any(rows.cut for rows in op.rows.values()) else None


def by_elements(op: RowsContext) -> Rows | None:
    """The operands line up along each axis but the one that is indexed."""
    indexed = op.attr("axis") % len(op.result)
    return joined(op, lambda at, axis: None if axis == indexed else axis)


def product(right: int, more: Collection[int] = ()) -> Placement:
    """Of two matrices, or stacks of them, which may be transposed. `more` are broadcast onto it."""

    def follow(op: RowsContext) -> Rows | None:
        def place(position: int, axis: int) -> int | None:
            back = axis - len(op.shape(position))
            if position in more:
                return len(op.result) + back
            is_vector = len(op.shape(right)) == 1
            if position not in (0, right) or (len(op.shape(0)) == 1 and position):
                return None
            if op.attr("transB" if position else "transA", 0) and back >= -2:
                back = -3 - back
            if back == (-2 if position and not is_vector else -1):
                hint = "transpose the operand, so that the product sums within one sample"
                raise Mixes("sums over the batch", hint, op.rows[position].cut)
            return len(op.result) + back + is_vector

        is_turned = op.attr("transBatchA", 0) or op.attr("transBatchB", 0)
        return None if is_turned else joined(op, place)

    return follow


def along_last_axis(op: RowsContext) -> Rows | None:
    """A layer whose weights are in a form of its own."""
    last = len(op.shape(0)) - 1
    return joined(op, lambda at, axis: None if at or axis == last else axis)


def unless_changed(op: RowsContext) -> Rows | None:
    """For an operator that leaves an axis alone if it leaves its length, as Resize does."""
    return joined(op, lambda at, axis: None if at else axis)


def recurrent(op: RowsContext) -> Rows | None:
    is_batch_first = bool(op.attr("layout", 0))
    batch = 0 if is_batch_first else 1

    def place(position: int, axis: int) -> int | None:
        if position == 0 and axis == 1 - batch:
            hint = "the layer reads its first axis as time: set batch_first=True"
            raise Mixes("steps through the batch as if it were time", hint, op.rows[0].cut)
        if (position, axis) not in ((0, batch), (4, 0), (5, batch), (6, batch)):
            return None
        return 0 if is_batch_first else 1 if op.position else 2

    return joined(op, place)


def with_shared_scale(axes: Placement) -> Placement:
    def follow(op: RowsContext) -> Rows | None:
        op.shares_scale = any(not rows.is_blank for rows in op.rows.values())
        return axes(op)

    return follow
