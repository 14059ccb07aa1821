"""The steps between opsets that do more than turn attributes into inputs, or back.

Each keeps the result for every input, or raises `BlockedError`.
"""

from collections.abc import Callable

from onnxlint.describe.schema_changes import normalizes_several_axes
from onnxlint.inference.known import known_of
from onnxlint.repair.conversion.rewrite import BlockedError, Rewrite
from onnxlint.symbolic.size import low

Adapter = Callable[[Rewrite], None]


def _set_attributes(**settings: object) -> Adapter:
    return lambda rewrite: rewrite.set_attributes(**settings)


def _rename(op_type: str) -> Adapter:
    return lambda rewrite: setattr(rewrite.proto, "op_type", op_type)


def _align_second_operand(rewrite: Rewrite) -> None:
    """Before opset 7 it starts at an axis of the first, which for a slope is the channels."""
    node = rewrite.node
    axis = 1 if node.op_type == "PRelu" else node.attr("axis") if node.attr("broadcast") else None
    rewrite.set_attributes(axis=None, broadcast=None)
    if axis is not None and (rank := rewrite.rank(1)):
        missing = rewrite.rank() - axis % rewrite.rank() - rank
        if axes := list(range(rank, rank + missing)):
            rewrite.set_input(1, rewrite.before("Unsqueeze", node.proto.input[1], axes=axes))


def _clip_with_ordered_bounds(rewrite: Rewrite) -> None:
    """If they cross, all becomes the upper one. ONNX Runtime refuses that of attributes."""
    node = rewrite.node
    if node.input(1) and node.input(2) and (rewrite.stored(1) > rewrite.stored(2)).any():
        raise BlockedError("its min is above its max")


def _count_axes_from_the_front(rewrite: Rewrite) -> None:
    node = rewrite.node
    if (axis := node.attr("axis", 0)) < 0:
        rewrite.set_attributes(axis=axis + rewrite.rank())
    if axes := node.attr("axes"):
        rank = rewrite.rank() + (len(axes) if node.op_type == "Unsqueeze" else 0)
        rewrite.set_attributes(axes=sorted(axis + rank if axis < 0 else axis for axis in axes))


def _dft_with_its_axis(rewrite: Rewrite) -> None:
    """The default differs."""
    if rewrite.node.opset == 19:
        rewrite.set_attributes(axis=rewrite.node.attr("axis"))
    elif rewrite.node.input(2) is None:
        rewrite.set_attributes(axis=-2)


def _for_inference_only(rewrite: Rewrite) -> None:
    node = rewrite.node
    if not node.attr("is_test") or (node.op_type != "Dropout" and any(node.outputs[1:])):
        raise BlockedError("it may be in training")
    rewrite.set_attributes(is_test=None)


def _grid_sample_mode(rewrite: Rewrite) -> None:
    if rewrite.node.opset == 20 and rewrite.rank() != 4:
        raise BlockedError("its input is no 2-D image")
    mode = rewrite.node.attr("mode")
    other = mode.removeprefix("bi") if mode.startswith(("bi", "nearest")) else f"bi{mode}"
    rewrite.set_attributes(mode=other)


def _reshape_without_allowzero(rewrite: Rewrite) -> None:
    """It decides what a size of 0 means, so it is idle where none can be."""
    sizes = known_of(rewrite.node.input(1)).contents
    if sizes is not None and all(size == -1 or low(size) > 0 for size in sizes):
        rewrite.set_attributes(allowzero=None)


def _resize_as_before(rewrite: Rewrite) -> None:
    """At opset 10, ONNX Runtime's nearest pixel is the one before, but to shrink the next."""
    rewrite.set_attributes(coordinate_transformation_mode="asymmetric")
    if rewrite.node.attr("mode") == "nearest":
        scales = rewrite.stored(1)
        if scales.min() < 1 < scales.max():
            raise BlockedError("it shrinks one axis and stretches another")
        rewrite.set_attributes(nearest_mode="ceil" if scales.min() < 1 else "floor")
    rewrite.proto.input.insert(1, rewrite.constant([], "float32"))


def _resize_with_empty_inputs(rewrite: Rewrite) -> None:
    empty = rewrite.constant([], "float32")
    for position in (1, 2):
        if rewrite.node.input(position) is None:
            rewrite.set_input(position, empty)


def _roi_align_unshifted(rewrite: Rewrite) -> None:
    if rewrite.node.attr("coordinate_transformation_mode") != "output_half_pixel":
        raise BlockedError("it shifts its coordinates")
    rewrite.set_attributes(coordinate_transformation_mode=None)


def _shape_and_slice(rewrite: Rewrite) -> None:
    start, end = rewrite.node.attr("start"), rewrite.node.attr("end", 2**63 - 1)
    rewrite.set_attributes(start=None, end=None)
    if start or "end" in rewrite.node.attributes:
        rewrite.after("Slice", rewrite.constant([start]), rewrite.constant([end]))


def _softmax_on_the_last_axis(rewrite: Rewrite) -> None:
    """Before opset 13 it takes the axes from `axis` on together. For the last, both agree."""
    node, axis, source = rewrite.node, rewrite.node.attr("axis"), rewrite.proto.input[0]
    if not normalizes_several_axes(node):
        rewrite.set_attributes(axis=axis)
    elif node.opset == 12:
        rewrite.set_input(0, rewrite.before("Flatten", source, axis=axis))
        rewrite.set_attributes(axis=1)
        _restore_shape(rewrite, rewrite.before("Shape", source), axis)
    else:
        order = list(range(rewrite.rank()))
        order[axis], order[-1] = order[-1], order[axis]
        rewrite.set_input(0, rewrite.before("Transpose", source, perm=order))
        rewrite.set_attributes(axis=len(order) - 1)
        rewrite.after("Transpose", perm=order)


def _restore_shape(rewrite: Rewrite, shape: str, axis: int) -> None:
    """To Reshape, a 0 means the size that the flattened tensor has there, and not an empty axis."""
    known = known_of(rewrite.node.input(0)).type
    sizes = known.shape if known else None
    # An empty first axis does no harm if it goes into the first of the two.
    if sizes and all(isinstance(n, int) and n for n in sizes[min(axis % len(sizes), 1) :]):
        rewrite.after("Reshape", shape)
        return
    # The emptiness moves to a new first axis, whose sum is then broadcast to the real sizes.
    filled = rewrite.before("Max", shape, rewrite.constant([1]))
    rewrite.after("Reshape", rewrite.before("Concat", rewrite.constant([-1]), filled, axis=0))
    rewrite.after("ReduceSum", rewrite.constant([0]), keepdims=0)
    rewrite.after("Expand", shape)


def _split_by_count(rewrite: Rewrite) -> None:
    rewrite.set_attributes(num_outputs=len(rewrite.node.outputs))


def _split_by_sizes(rewrite: Rewrite) -> None:
    """With `num_outputs` the last part may be shorter, and before it could not."""
    whole, parts = known_of(rewrite.node.input(0)).type, len(rewrite.node.outputs)
    size = whole.shape[rewrite.node.attr("axis")] if whole and whole.shape else None
    rewrite.set_attributes(num_outputs=None)
    if size is None or size % parts != 0:
        if not isinstance(size, int):
            raise BlockedError("its parts may be of unequal size")
        longest = -(-size // parts)
        last = size - longest * (parts - 1)
        rewrite.set_input(1, rewrite.constant([longest] * (parts - 1) + [last]))


_BINARY = "Add Sub Mul Div Pow And Or Xor Equal Greater Less"
_SOFTMAXES = "Softmax LogSoftmax Hardmax"
_REDUCTIONS = """ArgMax ArgMin ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean
    ReduceMin ReduceProd ReduceSum ReduceSumSquare"""
_ALONG_AXES = f"{_SOFTMAXES} {_REDUCTIONS} Compress Concat Flatten Split Squeeze TopK Unsqueeze"

# By operator, and the opsets from and to.
ADAPTERS: dict[tuple[str, int | None, int], Adapter] = {
    (op_type, start, end): adapter
    for op_types, start, end, adapter in (
        ("Concat", 3, 4, _set_attributes(axis=1)),
        (f"{_BINARY} PRelu", 6, 7, _align_second_operand),
        ("BatchNormalization Dropout", 6, 7, _for_inference_only),
        ("Upsample", 9, 10, _rename("Resize")),
        ("Scatter", 10, 11, _rename("ScatterElements")),
        ("Resize", 10, 11, _resize_as_before),
        ("Clip", 11, 10, _clip_with_ordered_bounds),
        (_ALONG_AXES, 11, 10, _count_axes_from_the_front),
        (_SOFTMAXES, 12, 13, _softmax_on_the_last_axis),
        (_SOFTMAXES, 13, 12, _softmax_on_the_last_axis),
        ("Resize", 13, 12, _resize_with_empty_inputs),
        ("Reshape", 14, 13, _reshape_without_allowzero),
        ("Shape", 15, 14, _shape_and_slice),
        ("RoiAlign", 15, 16, _set_attributes(coordinate_transformation_mode="output_half_pixel")),
        ("RoiAlign", 16, 15, _roi_align_unshifted),
        ("Split", 17, 18, _split_by_count),
        ("Split", 18, 17, _split_by_sizes),
        ("DFT", 19, 20, _dft_with_its_axis),
        ("DFT", 20, 19, _dft_with_its_axis),
        ("GridSample", 19, 20, _grid_sample_mode),
        ("GridSample", 20, 19, _grid_sample_mode),
        ("HammingWindow", 28, 29, _set_attributes(alpha=25 / 46, beta=21 / 46)),
    )
    for op_type in op_types.split()
}
