"""Contracts of the operators that read or write by index."""

import math

from onnxlint.inference import symbols
from onnxlint.inference.contracts.clauses import (
    FLAG,
    NON_NEGATIVE,
    Axes,
    Before,
    Bounds,
    Choices,
    Clause,
    Contracts,
    Lengths,
    Operands,
    Scalars,
    Tolerated,
    When,
)
from onnxlint.inference.contracts.clauses.named import known_numbers, label, shown
from onnxlint.inference.contracts.clauses.numbers import Span, check_indices, index_fault
from onnxlint.inference.contracts.clauses.patterns import can_match
from onnxlint.inference.contracts.recurrent import sequence_lengths
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site, show


def _indices_on_axis(site: Site) -> None:
    if site.shape(0) is not None:
        check_indices(site, "indices", site.axis(site.attr("axis")))


def _indices_within_data(site: Site) -> None:
    """Along the other axes, an index tensor stands for its own coordinates."""
    data, indices = site.shape(0), site.shape(1)
    if data is None or indices is None:
        return
    if len(data) != len(indices):
        message = f"needs one rank for {site.describe(0, 1)}"
        raise Fault(Kind.OPERAND, message, "give indices an axis for each axis of the data")
    for axis, (room, size) in enumerate(zip(data, indices, strict=True)):
        is_fixed = isinstance(room, int) and isinstance(size, int)
        if is_fixed and axis != site.axis(site.attr("axis")) and not symbols.at_most(size, room):
            raise Fault(
                Kind.OPERAND,
                f"has {size} on axis {axis} of {site.describe(1)}, but {site.describe(0)} has "
                f"only {room}",
                "indices may be larger than the data only along the indexed axis",
                disputed={size, room},
            )


def _coordinates(site: Site) -> None:
    """The last axis of the indices holds coordinates in the data, after its batch axes."""
    data, indices, batch = site.shape(0), site.shape(1), site.attr("batch_dims", 0)
    if not data or not indices:
        return
    if batch >= min(len(data), len(indices)):
        message = f"has batch_dims = {batch}, which leaves no axis of {site.describe(0, 1)}"
        raise Fault(Kind.ATTRIBUTE_VALUE, message, "make batch_dims less than both ranks")
    if not isinstance(width := indices[-1], int) or 0 in data:
        return
    if width > len(data) - batch:
        raise Fault(
            Kind.OPERAND,
            f"has coordinates of length {width} in {site.describe(1)}, but {site.describe(0)} has "
            f"only {len(data) - batch} to index",
            "the last axis of indices holds one index for each indexed axis",
        )
    stored = site.stored(1) if site.contents(1) is None else None
    in_order = not stored.is_sparse if stored else site.ints(1) is not None
    done = 0
    for numbers in known_numbers(site, "indices") if in_order and width else ():
        for column, size in enumerate(data[batch : batch + width]):
            each = numbers[(column - done) % width :: width]
            if isinstance(size, int) and (outside := each[(each < -size) | (each >= size)]).size:
                span = Span(-size, size - 1)
                raise index_fault(site, "indices", outside[0], batch + column, 0, span)
        done += numbers.size


def _batches_are_uneven(site: Site) -> bool:
    """Runtimes only deal the coordinates out evenly over the data's batch."""
    data, indices = site.shape(0), site.shape(1)
    batches = symbols.product((data or ())[: site.attr("batch_dims", 0)])
    slices = symbols.product(indices[:-1]) if indices else None
    return isinstance(batches, int) and isinstance(slices, int) and bool(slices % (batches or 1))


def _shared_batch(site: Site) -> None:
    data, indices = site.shape(0) or (), site.shape(1) or ()
    for axis, (a, b) in enumerate(zip(data[: site.attr("batch_dims", 0)], indices, strict=False)):
        if not site.can_equal(a, b, 0, 1):
            raise Fault(
                Kind.OPERAND,
                f"has {show(a)} on batch axis {axis} of {site.describe(0)}, but {show(b)} in "
                f"{site.describe(1)}",
                "give the data and the indices the same batch axes",
            )


def _updates_fill_slices(site: Site) -> None:
    data, indices, updates = map(site.shape, range(3))
    if not data or not indices or updates is None or not isinstance(indices[-1], int):
        return
    needed = indices[:-1] + data[indices[-1] :]
    if not can_match(site, needed, updates, 0, 1, 2):
        raise Fault(
            Kind.OPERAND,
            f"needs updates of shape {shown(needed)} for {site.describe(0, 1)}, but gets "
            f"{site.describe(2)}",
            "updates has the axes of indices but the last, then those of the data not indexed",
        )


def _no_zero_step(site: Site) -> None:
    if 0 in (site.contents(4) or ()):
        raise Fault(Kind.OPERAND, f"has 0 in {label(site, 'steps')}", "a step of 1 takes all")


def _two_axes_differ(site: Site) -> None:
    if site.attr("batch_axis") == site.attr("time_axis"):
        message = f"has {site.attr('time_axis')} as both batch_axis and time_axis"
        raise Fault(Kind.ATTRIBUTE_VALUE, message, "set one to 0 and the other to 1")


def _one_length_per_item(site: Site) -> None:
    batch_first = site.attr("time_axis") != 0
    (_BATCH_FIRST if batch_first else _TIME_FIRST)(site)
    sequence_lengths(site, time_axis=int(batch_first))


_BELOW_TWO = Span(-math.inf, 1, "0 or 1")
_BATCH_FIRST = Operands(input="batch time ...", sequence_lens="batch")
_TIME_FIRST = Operands(input="time batch ...", sequence_lens="batch")
_DATA = Operands(data="size ...")
_REDUCTION = Tolerated(
    Before(18, Choices(reduction="none add mul")),
    Before(29, Choices(reduction="none add mul max min")),
    Choices(reduction="none add mul max min mean"),
)
_SCATTER: list[Clause] = [
    _DATA,
    Axes("axis"),
    _indices_within_data,
    Operands(indices="*shape", updates="*shape"),
    _indices_on_axis,
    _REDUCTION,
]

CONTRACTS: Contracts = {
    "Compress": [Axes("axis"), Tolerated(Operands(condition="length"))],
    "Gather": [_DATA, Axes("axis"), _indices_on_axis],
    "GatherElements": [_DATA, Axes("axis"), _indices_within_data, _indices_on_axis],
    "GatherND": [
        Bounds(batch_dims=NON_NEGATIVE),
        Operands(data="size ...", indices="... coordinates"),
        _coordinates,
        When(_batches_are_uneven, _shared_batch),
        Tolerated(_shared_batch),
    ],
    "OneHot": [
        Axes("axis", extra=1),
        Operands(depth="| 1", values="2"),
        Bounds(depth=Span(1)),
    ],
    "ReverseSequence": [
        Bounds(batch_axis=_BELOW_TWO, time_axis=_BELOW_TWO),
        Tolerated(Bounds(batch_axis=FLAG, time_axis=FLAG)),
        _two_axes_differ,
        _one_length_per_item,
    ],
    "Scatter": _SCATTER,
    "ScatterElements": _SCATTER,
    "ScatterND": [
        Operands(data="size ...", indices="... coordinates"),
        _coordinates,
        _updates_fill_slices,
        _REDUCTION,
    ],
    "SequenceAt": [Tolerated(Scalars("position"))],
    "SequenceErase": [Tolerated(Scalars("position"))],
    "SequenceInsert": [Tolerated(Scalars("position"))],
    "Slice": [
        Operands(starts="count", ends="count", axes="count", steps="count"),
        Before(10, Lengths(ends="starts", axes="starts")),
        Axes("axes", distinct=True),
        _no_zero_step,
    ],
}
