"""The operators that join tensors along an axis, split one, or pad it."""

from collections.abc import Iterable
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
    limits,
)
from onnxlint.clauses import (
    NON_NEGATIVE,
    Axes,
    Before,
    Bounds,
    Choices,
    Count,
    Lengths,
    OneOf,
    Operands,
    Rows,
    RowsContext,
    Scalars,
    Since,
    TakenAs,
    Tolerated,
    When,
    among,
    fault_for,
    joined,
    no_gaps,
    per_axis,
)
from onnxlint.operators.kit import rows
from onnxlint.operators.kit.elements import is_not
from onnxlint.operators.kit.folding import on_arrays
from onnxlint.operators.kit.operands import UNKNOWN, Dim, Shape, ints, numbers
from onnxlint.operators.kit.results import ceil_divide, replaced
from onnxlint.phrases import counted


def _none_is_cut_away(shapes: list[Shape], joined: int) -> Dim:
    """An input that is sliced along another axis than the rest is skipped while that empties it."""
    filled: Dim = True
    for axis, sizes in enumerate(zip(*shapes, strict=False)):
        for size in sizes if axis != joined and len(set(sizes)) > 1 else ():
            if isinstance(size, Size) and size.is_clamped:
                filled &= Size.at_most(1, size)
    return filled


def _joinable(op: InferenceContext, positions: Iterable[int]) -> None:
    shapes = [(p, shape) for p in positions if (shape := op.shape(p)) is not None]
    if not shapes:
        return
    first, first_shape = shapes[0]
    joined = op.axis(op.attr("axis", 1), first)
    sizes: dict[int, tuple[Dim, int]] = {}
    filled = _none_is_cut_away([shape for _, shape in shapes], joined)
    for position, shape in shapes:
        if len(shape) != len(first_shape):
            message = f"needs one rank for {op.describe(first, position)}"
            raise RankFault(message, "add the missing axes with Unsqueeze")
        for axis, dim in enumerate(shape):
            if axis == joined or dim is UNKNOWN or 0 in shape:  # Runtimes skip an empty input.
                continue
            other, source = sizes.setdefault(axis, (dim, position))
            because = f"to join {{{source}}} and {{{position}}}"
            if not op.require_equal(other, dim, source, position, when=filled, because=because):
                raise Fault(
                    f"joins along axis {joined}, but axis {axis} has {other} in "
                    f"{op.describe(source)} and {dim} in {op.describe(position)}",
                    "if a size was halved and doubled, feed a multiple of the strides; "
                    "or pad or crop one"
                    if axis > 1 and other - dim in (1, -1)
                    else "the inputs must agree on every other axis: pad or crop one, "
                    "or correct axis",
                    disputed={other, dim},
                )
            if isinstance(dim, int):
                sizes[axis] = dim, position


def _join(op: InferenceContext, positions: Iterable[int]) -> None:
    shapes = list(map(op.shape, positions))
    known = [shape for shape in shapes if shape]
    if not known or len(set(map(len, known))) > 1:
        return
    axis = op.attr("axis", 1) % len(known[0])
    filled = [shape for shape in known if 0 not in shape] or known  # Runtimes skip the others.
    dims = [
        next((d for d in column if d is not UNKNOWN), UNKNOWN)
        for column in zip(*filled, strict=True)
    ]
    dims[axis] = sum(shape[axis] if shape else UNKNOWN for shape in shapes)
    op.output(0, None, dims)


def _joined_extremes(op: InferenceContext) -> Extremes | None:
    """Of coordinates, for which each input gives one column."""
    shape = op.inferred(0)
    if not shape or op.attr("axis", 1) not in (-1, len(shape) - 1) or len(op.given) > limits.RANK:
        return None
    is_columns = all(op.size(at, -1) == 1 for at in op.given)
    return (
        Extremes(UNKNOWN, UNKNOWN, columns=tuple(map(op.extremes, op.given)))
        if is_columns
        else None
    )


def _quantized_parts(op: InferenceContext) -> range:
    return range(2, len(op.node.inputs), 3)


def _outputs(op: InferenceContext) -> Count:
    return len(op.node.outputs), "one for each output"


def _splittable(op: InferenceContext) -> None:
    count, parts = len(op.node.outputs), op.attr("num_outputs")
    if parts not in (None, count):
        message = f"has num_outputs = {parts}, but {counted(count, 'output')}"
        raise AttributeFault(message, f"set num_outputs to {count}")
    if not (shape := op.shape(0)):
        return
    axis, because = op.axis(op.attr("axis") or 0), "to split {0}"
    size = shape[axis]
    whole = f"axis {axis} of {op.describe(0)} has size {size}"
    if op.has("split"):
        total = sum(op.elements("split") or [UNKNOWN])
        if isinstance(total, int | Size) and not op.require_equal(size, total, 0, because=because):
            message = f"has parts that add up to {total} in {op.label('split')}, but {whole}"
            raise fault_for(op, "split")(message, "make the parts add up to that size")
    elif not (
        op.require_at_most(ceil_divide(size, count) * (count - 1), size, because=because)
        if parts
        else op.require_equal(size % count, 0, 0, because=because)
    ):
        raise Fault(
            f"cannot make {count} even parts: {whole}", "give the size of each part in split"
        )


def _split(op: InferenceContext) -> None:
    shape, sizes, count = op.shape(0), numbers(op, "split", 1), len(op.node.outputs)
    if shape is None:
        return
    axis = op.axis(op.attr("axis", 0))
    if sizes == ():
        each = ceil_divide(shape[axis], count) if op.version >= 18 else shape[axis] // count
        sizes = (each,) * (count - 1) + (
            shape[axis] - each * (count - 1) if op.version >= 18 else each,
        )
    # At opset 1 it takes them as an attribute or as an input of the data's type.
    if sizes is None or len(sizes) != count or (op.version < 2 and op.has(1)):
        sizes = (UNKNOWN,) * count
    for position, size in enumerate(sizes):
        op.output(position, None, replaced(shape, axis, size))


def _part(op: InferenceContext, position: int, shape: tuple[int, ...]) -> Any:
    axis = op.attr("axis", 0)
    start = sum((op.inferred(each) or shape)[axis] for each in range(position))
    if not isinstance(start, int):
        return None
    taken = range(start, start + shape[axis])
    return on_arrays(lambda op, _, data: data.take(taken, axis), 1)(op, position, shape)


def _paddings(op: InferenceContext) -> list[tuple[int, Dim, Dim]] | None:
    """Each padded axis, with what is added before and after it."""
    shape, pads = op.shape(0), numbers(op, "pads" if op.version > 1 else "paddings", 1)
    axes = ints(op, 3) if op.has(3) else range(len(shape or ()))
    if shape is None or axes is None or pads is None or len(pads) != 2 * len(axes):
        return None
    return list(zip(map(op.axis, axes), pads, pads[len(axes) :], strict=False))


def _paddable(op: InferenceContext) -> None:
    mode = op.attr("mode")
    for axis, before, after in _paddings(op) or ():
        size = op.size(0, axis)
        if not op.require_at_most(0, size + before + after, because="to crop {0}"):
            raise Fault(
                f"cuts {-before - after} off axis {axis} of {op.describe(0)}, which has {size}",
                "correct the negative pads",
            )
        # An input that is empty has nothing to repeat, and needs nothing but on its empty axes.
        if mode == "constant" or (size != 0 and op.element_count(0) == 0):
            continue
        kept = size + Size.minimum(before, 0) + Size.minimum(after, 0)
        for added in (before, after) if mode == "reflect" else ():
            if not op.require_at_most(
                added + 1, kept, when=Size.at_most(1, added), because="to reflect {0}"
            ):
                raise Fault(
                    f"reflects {added} elements on axis {axis}, but {op.describe(0)} has only "
                    f"{kept}, and the edge is not repeated",
                    "feed a larger input, or pad less or in another mode",
                )
        is_read = mode == "wrap" or is_not(Size.equal(before, 0) & Size.equal(after, 0))
        if not op.require_at_most(1, kept, when=is_read, because="for {0} not to be empty"):
            message = f"has nothing to repeat: axis {axis} of {op.describe(0)} is left empty"
            raise Fault(message, "feed a larger input, or pad with a constant")


def _pad(op: InferenceContext) -> None:
    shape, found = op.shape(0), _paddings(op)
    if shape is None:
        pads = numbers(op, "pads" if op.version > 1 else "paddings", 1)
        op.output(0, None, [UNKNOWN] * (len(pads) // 2) if pads and not op.has(3) else None)
        return
    dims: list[Dim] = [UNKNOWN] * len(shape) if found is None else list(shape)
    for axis, before, after in found or ():
        dims[axis] = shape[axis] + before + after
    op.output(0, None, dims)


def _center_crop_pad(op: InferenceContext) -> None:
    shape, sizes = op.shape(0), op.elements(1)
    if shape is None:
        return
    axes = [op.axis(axis) for axis in op.attr("axes") or range(len(shape))]
    wanted = dict(zip(axes, sizes or [UNKNOWN] * len(axes), strict=False))
    op.output(0, None, [wanted.get(axis, dim) for axis, dim in enumerate(shape)])


def _padded(op: RangeContext) -> Range:
    filler = op.range(2, Range.of(op.attr("value", 0)))
    return op.range(0) | (filler if op.attr("mode") == "constant" else op.range(0))


def _rows_kept(op: RowsContext) -> Rows | None:
    """A pad on one side and a crop on the other would shift the rows."""
    pads = op.elements(1) if op.node.input(1) else op.attr("pads", None)
    axes = rows.listed_axes(op, position=3)
    if pads is None or axes is None:
        return None
    named = [axis % len(op.result) for axis in axes or range(len(op.result))]
    shifted = {axis for axis, before in zip(named, pads, strict=False) if before != 0}
    return joined(op, lambda at, axis: None if at or axis in shifted else axis)


concat = Operator(
    "Concat",
    no_gaps,
    lambda op: _joinable(op, op.given),
    TakenAs(lambda shape: None if 0 in shape else shape),
    result=lambda op: _join(op, op.given),
    fold=on_arrays(lambda op, _, *parts: np.concatenate(parts, op.attr("axis", 1))),
    extremes=_joined_extremes,
    roles={"partitioned": range(2**31), "joined": range(2**31)},
    values=among(),
    axes=rows.concatenated,
)
quantized_concat = Operator(
    "com.microsoft::QLinearConcat",
    lambda op: _joinable(op, _quantized_parts(op)),
    result=lambda op: _join(op, _quantized_parts(op)),
    roles={"scale": range(0, 2**31, 3)},
)
split = Operator(
    "Split",
    Axes("axis"),
    Since(18, OneOf("split", "num_outputs")),
    Operands(split="outputs"),
    When(lambda op: op.list_length("split"), Lengths(split=_outputs)),
    Bounds(split=NON_NEGATIVE),
    _splittable,
    result=_split,
    fold=_part,
    roles={"partitioned": [0], "picked": [0]},
    values=lambda op: op.range(0)._replace(relation=None),
    axes=rows.split,
)
pad = Operator(
    "Pad",
    Choices(mode="constant reflect edge wrap"),
    Tolerated(Before(19, Choices(mode="constant reflect edge"))),
    Operands(pads="count", axes="axes"),
    Axes("axes", distinct=True),
    Lengths(pads=per_axis(2), paddings=per_axis(2)),
    Scalars("constant_value"),
    _paddable,
    When(lambda op: op.dtype(3) == "int32", TakenAs(tuple, 3, dtype="int64")),
    result=_pad,
    roles={"merged": [0, 2]},
    values=_padded,
    axes=_rows_kept,
)
center_crop_pad = Operator(
    "CenterCropPad",
    Axes("axes", distinct=True),
    Operands(shape="count"),
    Lengths(shape=per_axis()),
    Tolerated(Bounds(shape=NON_NEGATIVE)),
    result=_center_crop_pad,
    values=among(0, zero=True),
)
runtime_pad = Operator("com.microsoft::Pad", partial=True)
