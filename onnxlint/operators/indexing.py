"""The operators that read or write by index."""

import math
from typing import Any

import numpy as np

from onnxlint import (
    AttributeFault,
    Extremes,
    Fault,
    InferenceContext,
    Operator,
    Range,
    RangeContext,
    RankFault,
    Size,
)
from onnxlint.clauses import (
    NON_NEGATIVE,
    UNBOUNDED,
    Axes,
    Before,
    Bounds,
    Choices,
    Interval,
    Operands,
    Rows,
    RowsContext,
    Tolerated,
    When,
    along,
    among,
    check_indices,
    end_outside,
    index_fault,
    joined,
    require_same,
)
from onnxlint.operators.kit import rows, sums
from onnxlint.operators.kit.folding import Array, on_arrays
from onnxlint.operators.kit.operands import UNKNOWN, Dim, Step, ints
from onnxlint.operators.kit.results import replaced
from onnxlint.phrases import written


def _indices_on_axis(op: InferenceContext) -> None:
    if op.shape(0) is not None:
        check_indices(op, "indices", op.axis(op.attr("axis")))


def _indices_within_data(op: InferenceContext) -> None:
    """Along the other axes, an index tensor stands for its own coordinates."""
    data, indices = op.shape(0), op.shape(1)
    if data is None or indices is None:
        return
    if len(data) != len(indices):
        raise RankFault(
            f"needs one rank for {op.describe(0, 1)}",
            "give indices an axis for each axis of the data",
        )
    for axis, (room, size) in enumerate(zip(data, indices, strict=True)):
        if axis != op.axis(op.attr("axis")) and not op.require_at_most(
            size, room, because=along(axis, 0)
        ):
            raise Fault(
                f"has {size} on axis {axis} of {op.describe(1)}, but {op.describe(0)} has "
                f"only {room}",
                "indices may be larger than the data only along the indexed axis",
                disputed={size, room},
            )


def _coordinates(op: InferenceContext) -> None:
    """The last axis of the indices holds coordinates in the data, after its batch axes."""
    data, indices, batch = op.shape(0), op.shape(1), op.attr("batch_dims", 0)
    if not data or not indices:
        return
    if batch >= min(len(data), len(indices)):
        message = f"has batch_dims = {batch}, which leaves no axis of {op.describe(0, 1)}"
        raise AttributeFault(message, "make batch_dims less than both ranks")
    if (width := op.number(indices[-1])) is None or 0 in data:
        return
    if width > len(data) - batch:
        raise Fault(
            f"has coordinates of length {width} in {op.describe(1)}, but {op.describe(0)} has "
            f"only {len(data) - batch} to index",
            "the last axis of indices holds one index for each indexed axis",
        )
    stored = op.stored(1) if op.constant(1) is None else None
    in_order = not stored.is_sparse if stored else ints(op, 1) is not None
    done = 0
    for numbers in op.chunks("indices") if in_order and width else ():
        for column, size in enumerate(data[batch : batch + width]):
            each = numbers[(column - done) % width :: width]
            if not each.size:
                continue
            held, span = Extremes(int(each.min()), int(each.max())), Interval(-size, size - 1)
            if (index := end_outside(op, 1, held, span, along(batch + column, 0))) is not None:
                raise index_fault(op, "indices", index, batch + column, 0, span)
        done += numbers.size
    found = op.extremes(1)
    columns = (found.columns or [found] * (width == 1)) if found else ()
    for axis, ends in enumerate(columns or [None], start=batch) if width and not done else ():
        interval = Interval(-data[axis], data[axis] - 1)
        index = end_outside(op, 1, ends or Extremes(UNKNOWN, UNKNOWN), interval, along(axis, 0))
        if index is not None:
            raise index_fault(op, "indices", index, axis, 0, interval)


def _batches_are_uneven(op: InferenceContext) -> bool:
    """Runtimes only deal the coordinates out evenly over the data's batch."""
    data, indices = op.shape(0), op.shape(1)
    batches = math.prod((data or ())[: op.attr("batch_dims", 0)])
    slices = math.prod(indices[:-1]) if indices else None
    return slices is not None and batches != 0 and slices % batches != 0


def _shared_batch(op: InferenceContext) -> None:
    data, indices = op.shape(0) or (), op.shape(1) or ()
    for axis, (a, b) in enumerate(zip(data[: op.attr("batch_dims", 0)], indices, strict=False)):
        if not op.require_equal(a, b, 0, 1):
            raise Fault(
                f"has {a} on batch axis {axis} of {op.describe(0)}, but {b} in {op.describe(1)}",
                "give the data and the indices the same batch axes",
            )


def _updates_fill_slices(op: InferenceContext) -> None:
    data, indices, updates = map(op.shape, range(3))
    if not data or not indices or updates is None or not isinstance(indices[-1], int):
        return
    needed = indices[:-1] + data[indices[-1] :]
    if not require_same(op, needed, updates, 0, 1, 2):
        raise Fault(
            f"needs updates of shape {written(needed)} for {op.describe(0, 1)}, but gets "
            f"{op.describe(2)}",
            "updates has the axes of indices but the last, then those of the data not indexed",
        )


def _compress(op: InferenceContext) -> None:
    shape, axis = op.shape(0), op.attr("axis")
    if axis is None:
        op.output(0, None, [_kept(op, op.element_count(0))])
    elif shape is not None:
        op.output(0, None, replaced(shape, op.axis(axis), _kept(op, shape[op.axis(axis)])))


def _kept(op: InferenceContext, size: Dim) -> Dim:
    flags = op.elements(1) if op.node.inputs[1] and op.node.inputs[1].constant else None
    if flags is None:
        return op.count(Size.minimum(size, op.element_count(1)))
    places = (at for at, flag in enumerate(flags) if flag)
    return sum(Size.minimum(Size.maximum(size - at, 0), 1) for at in places)


def _non_zero(op: InferenceContext) -> None:
    total = op.element_count(0)
    op.output(0, None, [UNKNOWN, total if op.range(0).low > 0 else op.count(total)])


def _gathered(op: InferenceContext, shape: tuple[int, ...], data: Array) -> Any:
    indices = ints(op, 1)
    return None if indices is None else np.take(data, np.array(indices, np.intp), op.attr("axis"))


def _scattered(op: RangeContext) -> Range | tuple[float, float] | None:
    if op.attr("reduction", "none") == "add":
        return sums.plus(sums.ends(op, 0), sums.times(sums.ends(op, 2), (0, op.count(2)[1])))
    return (UNBOUNDED if op.attr("reduction", "") == "mul" else among(0, 2))(op)


def _with_new_axis(op: RowsContext) -> Rows | None:
    new = op.attr("axis") % len(op.result)
    return joined(op, lambda at, axis: None if at else axis + (axis >= new))


_DATA = Operands(data="size ...")

_REDUCTION = Tolerated(
    Before(18, Choices(reduction="none add mul")),
    Before(29, Choices(reduction="none add mul max min")),
    Choices(reduction="none add mul max min mean"),
)

_SCATTER: list[Step] = [
    _DATA,
    Axes("axis"),
    _indices_within_data,
    Operands(indices="*shape", updates="*shape"),
    _indices_on_axis,
    _REDUCTION,
]


gather = Operator(
    "Gather",
    _DATA,
    Axes("axis"),
    _indices_on_axis,
    fold=on_arrays(_gathered, 1),
    roles={"parameter": [0], "data": [0], "table": [0], "picked": [0]},
    values=among(0),
    axes=rows.gathered,
)
gather_elements = Operator(
    "GatherElements",
    _DATA,
    Axes("axis"),
    _indices_within_data,
    _indices_on_axis,
    roles={"picked": [0]},
    values=among(0),
    axes=rows.by_elements,
)
gather_nd = Operator(
    "GatherND",
    Bounds(batch_dims=NON_NEGATIVE),
    Operands(data="size ...", indices="... coordinates"),
    _coordinates,
    When(_batches_are_uneven, _shared_batch),
    Tolerated(_shared_batch),
    roles={"picked": [0]},
    values=among(0),
    axes=rows.gathered_by_coordinates,
)
scatter = Operator(
    ["Scatter", "ScatterElements"],
    *_SCATTER,
    roles={"merged": [0, 2]},
    values=_scattered,
    axes=rows.by_elements,
)
scatter_nd = Operator(
    "ScatterND",
    Operands(data="size ...", indices="... coordinates"),
    _coordinates,
    _updates_fill_slices,
    _REDUCTION,
    roles={"merged": [0, 2]},
    values=_scattered,
    axes=rows.scattered_by_coordinates,
)
compress = Operator(
    "Compress",
    Axes("axis"),
    Tolerated(Operands(condition="length")),
    result=_compress,
    roles={"picked": [0]},
    values=among(0),
)
one_hot = Operator(
    "OneHot",
    Axes("axis", extra=1),
    Operands(depth="| 1", values="2"),
    Bounds(depth=Interval(1)),
    roles={"merged": [2]},
    values=among(2),
    axes=_with_new_axis,
)
non_zero = Operator(
    "NonZero",
    result=_non_zero,
    roles={"compared": [0], "searched": [0]},
    values=sums.coordinates(0),
)
runtime_gather_nd = Operator("com.microsoft::GatherND", partial=True, values=among(0))
