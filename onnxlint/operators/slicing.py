"""Slice, which takes a part of some axes."""

from typing import Any, NamedTuple

import numpy as np

from onnxlint import Extremes, Fault, InferenceContext, Operator, Size
from onnxlint.clauses import (
    Axes,
    Before,
    Lengths,
    Operands,
    among,
)
from onnxlint.operators.kit import rows
from onnxlint.operators.kit.folding import Array, on_arrays
from onnxlint.operators.kit.operands import UNKNOWN, Dim, depends_on_data, numbers
from onnxlint.operators.kit.results import ceil_divide, surely

FAR = 2**31 - 1  # Exporters write this or more for "to the end".
_LONGEST_TABLE = 2**20


class Cut(NamedTuple):
    axis: int
    start: Dim
    end: Dim
    step: Dim

    @property
    def is_disputed(self) -> bool:
        """Backwards to `FAR` is empty by the specification, and the whole axis in ONNX Runtime."""
        return surely(self.step, -1) and self.end in (FAR, 2**63 - 1)


def _no_zero_step(op: InferenceContext) -> None:
    if 0 in (op.constant(4) or ()):
        raise Fault(f"has 0 in {op.label('steps')}", "a step of 1 takes all")


def cuts(op: InferenceContext) -> list[Cut] | None:
    """What a Slice does to each axis that it names, if its input's rank and the axes are known."""
    starts, ends = numbers(op, "starts", 1), numbers(op, "ends", 2)
    axes, steps = numbers(op, "axes", 3), numbers(op, "steps", 4)
    if op.shape(0) is None or starts is None or ends is None or axes is None or steps is None:
        return None
    axes, steps = axes or tuple(range(len(starts))), steps or (1,) * len(starts)
    if not all(isinstance(axis, int) for axis in axes):
        return None
    if not len(starts) == len(ends) == len(axes) == len(steps):
        return None
    return list(map(Cut, map(op.axis, axes), starts, ends, steps))


def _as_python(cut: Cut, size: int) -> slice | None:
    _, start, end, step = cut
    if isinstance(start, int) and isinstance(end, int) and step and isinstance(step, int):
        # Python finds nothing when it walks back from before the axis; ONNX starts at its first.
        return None if cut.is_disputed else slice(max(start, -size), end, step)
    return None


def _slice(op: InferenceContext) -> None:
    shape, found = op.shape(0), cuts(op)
    if shape is None:
        return
    dims: list[Dim] = [UNKNOWN] * len(shape) if found is None else list(shape)
    for cut in found or ():
        dims[cut.axis] = length = _length(cut, shape[cut.axis])
        if length == 1 or surely(cut.step, -1):
            op.rely_on(Size.at_most(1, shape[cut.axis]))
    op.output(0, None, dims)
    op.dispute([cut.axis for cut in found or () if cut.is_disputed])


def _length(cut: Cut, size: Dim) -> Dim:
    if isinstance(size, int) and (exact := _as_python(cut, size)):
        return len(range(*exact.indices(size)))
    _, start, end, step = cut
    if not isinstance(step, int) or not step:
        return UNKNOWN
    if step < 0:
        end = -FAR if cut.is_disputed else end
        is_whole = (start == -1 or surely(FAR, start)) and surely(end, -FAR)
        if is_whole:
            return ceil_divide(size, -step)
        first = Size.minimum(_clamped(start, size), size - 1)
        last = Size.where(Size.at_most(0, end), end, Size.maximum(size + end, -1))
        return ceil_divide(Size.maximum(first - (-1 if surely(end, -FAR) else last), 0), -step)
    to_the_end = surely(FAR, end)
    if (start, end) == (0, 1) or (start == -1 and to_the_end):
        # Taking the first or the last element: an input's axis is assumed to have one.
        return Size.minimum(size, 1) if depends_on_data(size) else 1
    if to_the_end and surely(start, -1):
        return ceil_divide(Size.minimum(-start, size), step)
    # A start past the end needs no clamping: the span is then negative.
    first = start if surely(0, start) else _clamped(start, size)
    return ceil_divide(Size.maximum(_clamped(end, size) - first, 0), step)


def _clamped(index: Dim, size: Dim) -> Dim:
    if (index == size and size is not UNKNOWN) or surely(FAR, index):
        return size
    if index == 0 or index + size == 0 or surely(index, -FAR):
        return 0
    from_the_end = Size.maximum(size + index, 0)
    return Size.where(Size.at_most(0, index), Size.minimum(index, size), from_the_end)


def _sliced(op: InferenceContext, shape: tuple[int, ...], data: Array) -> Any:
    slices = [slice(None)] * data.ndim
    for cut in (found := cuts(op)) or ():
        if (exact := _as_python(cut, data.shape[cut.axis])) is None:
            return None
        slices[cut.axis] = exact
    return None if found is None else data[tuple(slices)]


def _counts_up(op: InferenceContext) -> bool:
    """Whether a stored input is a table of positions."""
    table, shape = op.stored(0), op.shape(0)
    if table is None or not shape or table.size != shape[-1] or table.size > _LONGEST_TABLE:
        return False
    return bool((np.diff(table.numpy().reshape(-1)) == 1).all())


def _sliced_extremes(op: InferenceContext) -> Extremes | None:
    found, shape, result = op.extremes(0), op.shape(0), op.inferred(0)
    if not (found and shape and result and (every := cuts(op)) is not None):
        return None
    last = [cut for cut in every if cut.axis == len(shape) - 1]
    is_whole = UNKNOWN not in shape and shape == result and all(cut.step == 1 for cut in every)
    if is_whole or found.low == found.high or (found.counts and not last):
        return found
    if not (last and last[0].step == 1 and (found.counts or _counts_up(op))):
        return None
    first = found.low + _clamped(last[0].start, shape[-1])
    return Extremes(first, first + result[-1] - 1, counts=True, unpadded=found.unpadded)


slicing = Operator(
    "Slice",
    Operands(starts="count", ends="count", axes="count", steps="count"),
    Before(10, Lengths(ends="starts", axes="starts")),
    Axes("axes", distinct=True),
    _no_zero_step,
    result=_slice,
    fold=on_arrays(_sliced, 1),
    extremes=_sliced_extremes,
    roles={"unchecked": [1, 2], "picked": [0]},
    values=among(0),
    axes=rows.sliced,
)
