"""The operators that make and read sequences. One of known length is followed tensor by tensor."""

from collections.abc import Sequence

from onnxlint import (
    Fault,
    IndexFault,
    InferenceContext,
    Operator,
    RankFault,
    limits,
)
from onnxlint.clauses import (
    FLAG,
    NON_NEGATIVE,
    POSITIVE,
    Axes,
    Bounds,
    Operands,
    Scalars,
    Tolerated,
    When,
    among,
    between,
)
from onnxlint.operators.kit.operands import UNKNOWN, Dim, whole
from onnxlint.operators.kit.results import ceil_divide, replaced
from onnxlint.phrases import counted, written


def _position(op: InferenceContext, at: int) -> int | None:
    """The index in input `at`, from the front. It is the last by default; `None` if unknown."""
    length = op.length(0)
    last = length - (op.node.op_type != "SequenceInsert")
    index = whole(op, at) if op.has(at) else last
    because = "for the tensors in {0}"
    if not (
        op.require_at_most(-length, index, because=because)
        and op.require_at_most(index, last, because=because)
    ):
        given = f"{index} in {op.label('position')}" if op.has(at) else "no position"
        held = counted(length, "tensor") if isinstance(length, int) else f"{length} tensors"
        raise IndexFault(
            f"has {given}, but {op.describe(0)} holds {held}",
            "insert one first" if last == -1 else f"use a position from {-length} to {last}",
        )
    if isinstance(index, int) and isinstance(length, int):
        return index + length * (index < 0)
    return None


def _read(op: InferenceContext) -> None:
    if (index := _position(op, 1)) is not None and (items := op.items(0)):
        op.output(0, None, items[index])


def _insert(op: InferenceContext) -> None:
    if (index := _position(op, 2)) is not None and (items := op.items(0)) is not None:
        op.output_items(0, [*items[:index], op.shape(1), *items[index:]])
    else:
        op.output_items(0, op.length(0) + 1)


def _erase(op: InferenceContext) -> None:
    if (index := _position(op, 1)) is not None and (items := op.items(0)):
        op.output_items(0, [*items[:index], *items[index + 1 :]])
    else:
        op.output_items(0, op.length(0) - 1)


def _joinable(op: InferenceContext) -> None:
    if not op.require_at_most(1, op.length(0), because="for {0} to hold a tensor"):
        raise Fault(f"has nothing to join: {op.describe(0)} is empty", "insert a tensor first")
    shapes = [shape for shape in op.items(0) or () if shape is not None]
    for shape in shapes:
        if len(shape) != len(shapes[0]):
            raise RankFault(
                f"needs one rank, but {op.describe(0)} holds {written(shapes[0])} and "
                f"{written(shape)}",
                "give an empty tensor the rank of the others, or leave it out",
            )
    for shape in shapes[:1]:
        room = len(shape) + bool(op.attr("new_axis"))
        if not -room <= (axis := op.attr("axis")) < room:
            message = f"uses axis {axis}, but {op.describe(0)} holds tensors of rank {len(shape)}"
            raise IndexFault(message, f"use an axis from {-room} to {room - 1}" * bool(room))


def _join(op: InferenceContext) -> None:
    items, is_stacked = op.items(0), bool(op.attr("new_axis"))
    if not (shapes := [shape for shape in items or () if shape is not None]):
        if is_stacked and (result := op.inferred(0)):
            op.output(0, None, replaced(result, op.attr("axis") % len(result), op.length(0)))
        return
    axis = op.attr("axis") % (len(shapes[0]) + is_stacked)
    if is_stacked:
        shapes = [(*shape[:axis], 1, *shape[axis:]) for shape in shapes]
    first, *others = [shape for shape in shapes if 0 not in shape] or shapes[:1]
    for shape in others:  # Runtimes skip the empty ones.
        for at, (a, b) in enumerate(zip(first, shape, strict=True)):
            if at != axis and not op.require_equal(a, b, 0, because="to join {0}"):
                raise Fault(
                    f"joins along axis {axis}, but axis {at - (is_stacked and at > axis)} has {a} "
                    f"in one tensor of {op.describe(0)} and {b} in another",
                    "the tensors must agree on every other axis: pad or crop one, or correct axis",
                )
    total = sum(shape[axis] for shape in shapes) if len(shapes) == len(items or ()) else UNKNOWN
    op.output(0, None, replaced(first, axis, total))


def _parts_add_up(op: InferenceContext) -> None:
    shape, total = op.shape(0), sum(op.elements(1) or [UNKNOWN])
    if shape and op.rank(1) == 1:
        axis = op.axis(op.attr("axis"))
        if not op.require_equal(shape[axis], total, 0, 1):
            raise Fault(
                f"has parts that add up to {total} in {op.label('split')}, but axis "
                f"{axis} of {op.describe(0)} has size {shape[axis]}",
                "make the parts add up to that size",
            )


def _split(op: InferenceContext) -> None:
    if not (shape := op.shape(0)):
        return
    axis, keeps = op.axis(op.attr("axis")), op.attr("keepdims")
    size, each = shape[axis], whole(op, 1) if op.has(1) else 1
    parts: Sequence[Dim] | None = op.elements(1) if op.rank(1) == 1 else None
    # With one number in split, ONNX Runtime heeds keepdims, and the specification does not.
    is_even = not op.has(1) or (op.rank(1) == 0 and keeps)
    if is_even and isinstance(size, int) and isinstance(each, int):
        starts = range(0, size, each)
        if len(starts) <= limits.FOLDED_ELEMENTS:
            parts = [min(each, size - start) for start in starts]
    if parts is not None and (keeps or op.has(1)):
        op.output_items(0, [replaced(shape, axis, part) for part in parts])
    elif parts is not None:
        op.output_items(0, [(*shape[:axis], *shape[axis + 1 :])] * len(parts))
    elif is_even and isinstance(each, int):
        op.output_items(0, ceil_divide(size, each))


_POSITION = Tolerated(Scalars("position"))

empty = Operator("SequenceEmpty", result=lambda op: op.output_items(0, ()), values=between(0, 0))
construct = Operator(
    "SequenceConstruct",
    result=lambda op: op.output_items(0, list(map(op.shape, op.given))),
    roles={"joined": range(2**31)},
    values=among(),
)
length = Operator("SequenceLength", fold=lambda op, *_: op.length(0))
read = Operator("SequenceAt", _POSITION, result=_read, roles={"picked": [0]}, values=among(0))
insert = Operator(
    "SequenceInsert", _POSITION, result=_insert, roles={"joined": [0, 1]}, values=among(0, 1)
)
erase = Operator("SequenceErase", _POSITION, result=_erase, values=among(0))
join = Operator(
    "ConcatFromSequence",
    Bounds(new_axis=FLAG),
    _joinable,
    result=_join,
    roles={"picked": [0]},
    values=among(0),
)
split = Operator(
    "SplitToSequence",
    Axes("axis"),
    Tolerated(Operands(split="| parts")),
    Bounds(split=NON_NEGATIVE),
    When(lambda op: op.shape(1) == (), Bounds(split=POSITIVE)),
    _parts_add_up,
    result=_split,
    roles={"picked": [0]},
    values=among(0),
)
optional = Operator("Optional", roles={"picked": [0]}, values=among(zero=True))
optional_element = Operator("OptionalGetElement", roles={"picked": [0]}, values=among(0))
optional_test = Operator("OptionalHasElement")
