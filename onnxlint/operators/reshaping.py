"""The operators that show a tensor's elements with other axes, or repeat them."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from onnxlint import Fault, InferenceContext, Operator, Size, limits
from onnxlint.clauses import (
    FLAG,
    NON_NEGATIVE,
    POSITIVE,
    Advised,
    Axes,
    Bounds,
    Choices,
    Lengths,
    Operands,
    Placement,
    Tolerated,
    Values,
    among,
    check_axes,
    leading,
    per_axis,
    require_broadcast,
)
from onnxlint.observations import DroppedAxis
from onnxlint.operators.kit import arithmetic, rows
from onnxlint.operators.kit.extremes import shown_extremes
from onnxlint.operators.kit.folding import SAME_ELEMENTS, Array, Fold, on_arrays
from onnxlint.operators.kit.operands import (
    UNKNOWN,
    Dim,
    Shape,
    Step,
    depends_on_data,
    ints,
    numbers,
    requested_shape,
)
from onnxlint.operators.kit.results import broadcast_shapes, change_rank_by_axes
from onnxlint.phrases import quoted, written


def _rest_is_determined(op: InferenceContext) -> None:
    if op.attr("allowzero") and (target := numbers(op, "shape", 1)) and {0, -1} <= set(target):
        message = f"has allowzero = 1, so the 0 in {_target(op, target)} leaves the -1 open"
        raise Fault(message, "set allowzero to 0 to copy that size, or write out the -1")


def _copies_a_size(op: InferenceContext) -> None:
    axes, target = op.rank(0), numbers(op, "shape", 1) or ()
    if axes is not None and 0 in target[axes:] and not op.attr("allowzero"):
        raise Fault(
            f"has a 0 at position {target.index(0, axes)} of {_target(op, target)}, which means to "
            f"copy that size, but {op.describe(0)} has rank {axes}",
            "write out the size; if 0 itself is meant, set allowzero to 1",
        )


def _reshape(op: InferenceContext) -> None:
    shape, target = op.shape(0), numbers(op, "shape", 1)
    if target is None or len(target) > limits.RANK or (op.version < 5 and not target):
        return
    copied = {axis for axis, dim in enumerate(target) if dim == 0 and not op.attr("allowzero")}
    dims = [
        op.size(0, axis) if axis in copied else _as_length(dim) for axis, dim in enumerate(target)
    ]
    if dims.count(-1) > 1 or any(isinstance(dim, int) and dim < -1 for dim in dims):
        raise Fault(
            f"has the target shape {_target(op, target)}",
            "one size may be -1, and no other may be negative",
        )
    rest: Dim = UNKNOWN
    if shape is not None:
        # A copied axis is on both sides, so it cancels even if its size is unknown.
        have = Counter(dim for axis, dim in enumerate(shape) if axis not in copied)
        want = Counter(dim for axis, dim in enumerate(dims) if axis not in copied and dim != -1)
        shared = Counter({d: n for d, n in (have & want).items() if d not in (0, UNKNOWN)})
        given, wanted = (math.prod((each - shared).elements()) for each in (have, want))
        because = "to reshape {0}"
        if -1 in dims and 0 in dims:
            raise Fault(
                f"cannot work out the -1 in {_target(op, target)}: another of those sizes is 0 "
                f"for {op.describe(0)}",
                "write out the size in place of the -1",
            )
        if -1 in dims:
            if not op.require_equal(given % wanted, 0, 0, 1, because=because):
                raise _count_fault(op, target, f"a multiple of {_count(dims)}", shape)
            rest = given // wanted
        elif not (0 in shape and 0 in dims) and not op.require_equal(
            given, wanted, 0, 1, because=because
        ):
            raise _count_fault(op, target, _count(dims), shape)
        _zero_is_no_size(op, shape, tuple(dims))
    op.output(0, None, [rest if dim == -1 else dim for dim in dims])


def _zero_is_no_size(op: InferenceContext, shape: Shape, dims: Shape) -> None:
    """A size that comes to 0 copies the input's size there, and leaves a -1 open if that is 0."""
    is_one_count = sum(map(depends_on_data, dims)) == 1
    for axis, dim in enumerate(dims):
        copied = dim if op.attr("allowzero") else shape[axis] if axis < len(shape) else None
        if not isinstance(dim, Size) or (copied == dim and -1 not in dims):
            continue
        fails = copied in (None, dim) or (-1 not in dims and isinstance(copied, int) and copied)
        if fails and (is_one_count if dim.depends_on_data else not dim.is_variable):
            because = "leaves the -1 open" if copied == dim else "means to copy a size of {0}"
            op.require_at_most(1, dim, because=f"as a 0 in its target shape {because}")
        else:
            op.rely_on(Size.at_most(1, dim))


def _as_length(dim: Dim) -> Dim:
    """A size that may well be -1 says nothing."""
    return dim if isinstance(dim, int) or dim.is_usually_positive else UNKNOWN


def _count(dims: Sequence[Dim]) -> str:
    count = math.prod(dim for dim in dims if dim != -1)
    return "a dynamic size" if count is UNKNOWN else str(count)


def _target(op: InferenceContext, target: Shape) -> str:
    value = op.node.input(1)
    return f"{quoted(value.name)} = {written(target)}" if value else written(target)


def _count_fault(op: InferenceContext, target: Shape, wanted: str, shape: Shape) -> Fault:
    return Fault(
        f"gets {_count(shape)} elements from {op.describe(0)}, but its target shape "
        f"{_target(op, target)} holds {wanted}",
        "correct the target shape; if the input size was changed, export again at that size",
    )


def _flatten(op: InferenceContext) -> None:
    shape, axis = op.shape(0), op.attr("axis")
    if shape is None:
        op.output(0, None, [UNKNOWN, UNKNOWN])
    else:
        op.output(0, None, [math.prod(shape[:axis]), math.prod(shape[axis:])])


def _flatten_axis(op: InferenceContext) -> None:
    if op.attr("axis") != op.rank():
        check_axes(op, "axis")


def _expand(op: InferenceContext) -> None:
    shape, target = op.shape(0) or (), op.elements(1) or ()
    for back, (dim, goal) in enumerate(zip(shape[::-1], target[::-1], strict=False), start=1):
        if not require_broadcast(op, dim, goal, 0, 1):
            raise Fault(
                f"cannot expand {op.describe(0)} by {op.label('shape')}: axis {-back} has "
                f"{dim}, and is asked to have {goal}",
                "only an axis of size 1 can grow; Tile repeats a longer one",
            )


def _squeezable(op: InferenceContext) -> None:
    shape = op.shape(0) or ()
    for axis in check_axes(op, "axes"):
        if not op.require_equal(shape[axis], 1, 0, because="to squeeze {0}"):
            raise Fault(
                f"removes axis {axis} of {op.describe(0)}, which has size {shape[axis]}",
                "only an axis of size 1 can be removed",
            )


def _squeeze(op: InferenceContext) -> None:
    shape = op.shape(0)
    if shape and op.version < 11 and op.attr("axes"):  # There ONNX takes them to be sorted.
        gone = set(map(op.axis, op.attr("axes")))
        op.output(0, None, [dim for axis, dim in enumerate(shape) if axis not in gone], exact=True)
    if shape is None or op.has(1) or op.attr("axes", None) is not None:
        change_rank_by_axes(op, -1)
        return
    dynamic = (at for at, dim in enumerate(shape) if isinstance(dim, Size) and dim.is_variable)
    if (axis := next(dynamic, None)) is not None and (value := op.node.input(0)):
        op.observe(DroppedAxis(value, axis), about=shape[axis])


def _unsqueeze(op: InferenceContext) -> None:
    check_axes(op, "axes", extra=len(op.elements("axes") or ()), distinct=True)


def _transpose(op: InferenceContext) -> None:
    if op.shape(0) is None and (perm := op.attr("perm")):
        op.output(0, None, [UNKNOWN] * len(perm))


def _depth_to_space(op: InferenceContext) -> None:
    shape, block = op.shape(0), op.attr("blocksize")
    if shape and len(shape) == 4:
        spatial = [dim * block for dim in shape[2:]]
        op.output(0, None, [shape[0], shape[1] // (block * block), *spatial])


def _space_to_depth(op: InferenceContext) -> None:
    shape, block = op.shape(0), op.attr("blocksize")
    if shape and len(shape) == 4:
        spatial = [dim // block for dim in shape[2:]]
        op.output(0, None, [shape[0], shape[1] * (block * block), *spatial])


def _expanded(op: InferenceContext) -> None:
    op.output(0, None, broadcast_shapes([op.shape(0), requested_shape(op, 1)]))


def _tile(op: InferenceContext) -> None:
    shape, repeats = op.shape(0), requested_shape(op, 1)
    if op.version >= 6 and repeats is not None:
        sizes = (UNKNOWN,) * len(repeats) if shape is None else shape
        op.output(0, None, [size * times for size, times in zip(sizes, repeats, strict=False)])


def _tiled(op: InferenceContext, shape: tuple[int, ...], data: Array) -> Any:
    repeats = ints(op, 1)
    return None if repeats is None or op.version < 6 else np.tile(data, repeats)


def _view(
    name: str,
    *demands: Step,
    result: Step,
    fold: Fold = SAME_ELEMENTS,
    values: Values = arithmetic.regrouped,
    axes: Placement = rows.reshaped,
    **roles: list[int],
) -> Operator:
    """Its result has every element of its first input, and no other."""
    return Operator(
        name,
        *demands,
        result=result,
        fold=fold,
        extremes=shown_extremes,
        roles={"shown": [0], **roles},
        axes=axes,
        values=values,
    )


_MODE = Choices(mode="DCR CRD")

identity = _view(
    "Identity",
    result=lambda op: op.output_items(0, op.items(0) or op.length(0)),
    values=arithmetic.unchanged,
)
reshape = _view(
    "Reshape",
    Operands(shape="rank"),
    Tolerated(Bounds(allowzero=FLAG)),
    _rest_is_determined,
    _copies_a_size,
    result=_reshape,
    partitioned=[0],
    reshaped=[0],
)
flatten = _view("Flatten", _flatten_axis, result=_flatten, reshaped=[0])
squeeze = _view("Squeeze", Operands(axes="count"), _squeezable, result=_squeeze)
unsqueeze = _view(
    "Unsqueeze", Operands(axes="| count"), _unsqueeze, result=lambda op: change_rank_by_axes(op, +1)
)
transpose = _view(
    "Transpose",
    Bounds(perm=NON_NEGATIVE),
    Lengths(perm=per_axis()),
    Axes("perm", distinct=True),
    result=_transpose,
    fold=on_arrays(lambda op, _, data: data.transpose(op.attr("perm") or None)),
    values=among(0),
    axes=rows.transposed,
)
expand = _view(
    "Expand",
    Advised("use 1 to keep a size, where PyTorch has -1", Bounds(shape=NON_NEGATIVE)),
    _expand,
    Tolerated(Operands(shape="rank")),
    result=_expanded,
    fold=on_arrays(lambda op, shape, data: np.broadcast_to(data, shape), 1),
    values=arithmetic.unchanged,
    axes=rows.expanded,
)
tile = _view(
    "Tile",
    Operands(repeats="rank"),
    Lengths(repeats=per_axis()),
    Bounds(repeats=NON_NEGATIVE),
    result=_tile,
    fold=on_arrays(_tiled, 1),
    values=among(0),
    axes=rows.tiled,
)
depth_to_space = Operator(
    "DepthToSpace",
    _MODE,
    Bounds(blocksize=POSITIVE),
    Operands(input="batch channels*blocksize*blocksize height width"),
    result=_depth_to_space,
    values=among(0),
    axes=leading(),
)
space_to_depth = Operator(
    "SpaceToDepth",
    _MODE,
    Bounds(blocksize=POSITIVE),
    Operands(input="batch channels rows*blocksize columns*blocksize"),
    result=_space_to_depth,
    values=among(0),
    axes=leading(),
)
runtime_unsqueeze = Operator("com.microsoft::ExpandDims", partial=True, values=among(0))
