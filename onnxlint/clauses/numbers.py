"""Clauses on the numbers in attributes and inputs: ranges, axes and indices."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

from onnxlint.clauses.attributes import fault_for
from onnxlint.inference.context import InferenceContext
from onnxlint.inference.known import Extremes
from onnxlint.observations import Fault, IndexFault
from onnxlint.phrases import written
from onnxlint.symbolic.size import UNKNOWN, Dim, Size


class Interval(NamedTuple):
    """The numbers from `low` to `high`, both included."""

    low: float | Size
    high: float | Size = math.inf
    words: str = ""

    def __str__(self) -> str:
        is_open = self.high in (math.inf, UNKNOWN)
        return self.words or (
            f"at least {self.low}" if is_open else f"from {self.low} to {self.high}"
        )


POSITIVE = Interval(math.ulp(0), words="positive")

NON_NEGATIVE = Interval(0)

FLAG = Interval(0, 1, "0 or 1")


def first_outside(
    op: InferenceContext,
    name: str,
    interval: Interval,
    ignored: int | None = None,
    because: str = "",
) -> Any:
    """An element of an attribute or input that cannot be in `interval`, or `None`.

    Where that depends on the model's inputs, it becomes a requirement.
    """
    position = op.position(name)
    is_index = position is not None and op.dtype(position) in ("int32", "int64")
    if is_index and ignored is None and op.require_within(position or 0, *interval[:2], because):
        return None
    low = -math.inf if isinstance(interval.low, Size) else interval.low
    high = math.inf if isinstance(interval.high, Size) else interval.high
    for known in op.chunks(name):
        if known.dtype.kind not in "iu":
            known = known.astype(float)  # Or the bounds would be rounded to a narrow type.
        outside = known[(known < low) | (known > high)]
        if ignored is not None:
            outside = outside[outside != ignored]
        if outside.size:
            return outside[0].item()
    if position is None or not is_index:
        return None
    if contents := op.constant(position):
        found = [Extremes(each, each) for each in dict.fromkeys(contents) if each != ignored]
    elif ignored is not None:
        return None
    else:
        found = [op.extremes(position) or Extremes(UNKNOWN, UNKNOWN)]
    ends = (end_outside(op, position, each, interval, because) for each in found)
    return next((end for end in ends if end is not None), None)


def end_outside(
    op: InferenceContext, position: int, extremes: Extremes, interval: Interval, because: str
) -> Dim | None:
    """Requires the extremes of an input to be in `interval`, and gives one that cannot be."""
    has_elements: Dim = True
    shape = op.shape(position)
    for size in (UNKNOWN,) if shape is None else shape:
        has_elements &= Size.at_most(1, size)
    for end, bound, sign in ((extremes.low, interval.low, -1), (extremes.high, interval.high, 1)):
        if isinstance(bound, Size) or math.isfinite(bound):
            limit = bound * sign if isinstance(bound, Size) else math.floor(bound * sign)
            if not op.require_at_most(
                end * sign, limit, when=has_elements, because=because, unpadded=extremes.unpadded
            ):
                return end
    return None


class Bounds:
    """The range of each element of an attribute or an input: `Bounds(group=POSITIVE)`."""

    def __init__(self, **intervals: Interval) -> None:
        self.names = intervals

    def __call__(self, op: InferenceContext) -> None:
        for name, interval in self.names.items():
            if (number := first_outside(op, name, interval)) is not None:
                single = isinstance(op.attr(name), int | float)
                where = "" if single else f"{written(number)} in "
                message = f"has {where}{op.label(name)}, which must be {interval}"
                raise fault_for(op, name)(message, f"correct {name}", key=name)


class Axes:
    """An attribute or input that names axes of the first input, with `extra` new ones."""

    def __init__(self, name: str, extra: int = 0, distinct: bool = False) -> None:
        self.names = (name,)
        self.extra = extra
        self.distinct = distinct

    def __call__(self, op: InferenceContext) -> None:
        check_axes(op, self.names[0], self.extra, self.distinct)


def check_axes(
    op: InferenceContext, name: str, extra: int = 0, distinct: bool = False
) -> list[int]:
    """The known ones, counted from the front."""
    if op.shape(0) is None:
        return []
    axes = [op.axis(a, 0, extra) for a in op.elements(name) or () if isinstance(a, int)]
    if distinct and len(set(axes)) < len(axes):
        twice = next(a for a, b in pairwise(sorted(axes)) if a == b)
        message = f"names axis {twice} twice in {op.label(name)}"
        raise IndexFault(message, "name each axis once")
    return axes


def check_indices(
    op: InferenceContext,
    name: str,
    axis: int,
    of: int = 0,
    from_end: bool = True,
    ignored: int | None = None,
) -> None:
    """Holds indices to one axis of the input at `of`. Negative ones count `from_end`."""
    if (shape := op.shape(of)) and op.position(name) is not None:
        interval = Interval(-shape[axis] if from_end else 0, shape[axis] - 1)
        if (index := first_outside(op, name, interval, ignored, along(axis, of))) is not None:
            raise index_fault(op, name, index, axis, of, interval)


def along(axis: int, of: int) -> str:
    """Why an index has its limit."""
    return f"for axis {axis} of {{{of}}}" if axis else f"for the rows of {{{of}}}"


def index_fault(
    op: InferenceContext, name: str, index: Dim, axis: int, of: int, interval: Interval
) -> Fault:
    position = op.position(name)
    found = None if position is None else op.extremes(position)
    when = " for an input without padding" * bool(found and found.unpadded)
    return IndexFault(
        f"has {index} in {op.label(name)}{when}, but axis {axis} of {op.describe(of)} has size "
        f"{interval.high + 1}",
        f"use indices {interval}" if interval.high != -1 else "an empty axis has nothing to index",
        disputed=[UNKNOWN],  # No size is in doubt.
    )
