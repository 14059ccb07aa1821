"""The steps that exported models often need, and that onnx's converter lacks or gets wrong.

Each gives the nodes that replace one, or nothing where it cannot be sure of the same result.
"""

from collections.abc import Callable, Iterator
from copy import deepcopy

import numpy as np
from onnx import NodeProto, helper, numpy_helper

from onnxlint.index.graph import Node
from onnxlint.inference.known import known_of
from onnxlint.symbolic.size import low

Names = Iterator[str]  # Those that no value has yet.


def edited(node: Node, *dropped: str, **settings: object) -> NodeProto:
    """A copy without some attributes, and with others."""
    proto, gone = deepcopy(node.proto), (*dropped, *settings)
    del proto.attribute[:]
    proto.attribute.extend(each for each in node.proto.attribute if each.name not in gone)
    proto.attribute.extend(helper.make_attribute(name, each) for name, each in settings.items())
    return proto


def _constant(name: str, numbers: list[int], dtype: str = "int64") -> NodeProto:
    return helper.make_node(
        "Constant", [], [name], value=numpy_helper.from_array(np.array(numbers, dtype))
    )


def _grid_sample(modes: dict[str, str]) -> Callable[[Node, Names], list[NodeProto]]:
    def adapt(node: Node, names: Names) -> list[NodeProto]:
        image = node.input(0)
        is_flat = image and image.type and len(image.type.shape or ()) == 4
        mode = node.attr("mode")
        return [edited(node, mode=modes.get(mode, mode))] if is_flat or node.opset == 19 else []

    return adapt


def _reshape_without_allowzero(node: Node, names: Names) -> list[NodeProto]:
    """It decides what a size of 0 means, so it is idle where none can be."""
    sizes = known_of(node.input(1)).contents
    is_idle = not node.attr("allowzero") or (
        sizes is not None and all(each == -1 or low(each) > 0 for each in sizes)
    )
    return [edited(node, "allowzero")] if is_idle else []


def _resize_as_before(node: Node, names: Names) -> list[NodeProto]:
    """At opset 10, ONNX Runtime's nearest pixel is the one before, but to shrink the next."""
    proto, empty = edited(node, coordinate_transformation_mode="asymmetric"), next(names)
    if node.attr("mode") == "nearest":
        scales = node.input(1)
        stored = scales.constant if scales else None
        known = (
            stored.numpy().tolist() if stored and not stored.fault else known_of(scales).contents
        )
        numbers = [each for each in known or () if isinstance(each, int | float)]
        if not known or len(numbers) < len(known) or min(numbers) < 1 < max(numbers):
            return []
        rounding = "ceil" if min(numbers) < 1 else "floor"
        proto.attribute.append(helper.make_attribute("nearest_mode", rounding))
    proto.input.insert(1, empty)
    return [_constant(empty, [], "float32"), proto]


def _resize_with_empty_inputs(node: Node, names: Names) -> list[NodeProto]:
    proto, empty = deepcopy(node.proto), next(names)
    proto.input[1:3] = [each or empty for each in [*node.proto.input, "", ""][1:3]]
    return [_constant(empty, [], "float32"), proto]


def _shape_and_slice(node: Node, names: Names) -> list[NodeProto]:
    proto = edited(node, "start", "end")
    if not node.attr("start") and node.attr("end") is None:
        return [proto]
    whole, start, end = next(names), next(names), next(names)
    proto.output[0] = whole
    return [
        proto,
        _constant(start, [node.attr("start")]),
        _constant(end, [node.attr("end", 2**63 - 1)]),
        helper.make_node("Slice", [whole, start, end], node.proto.output),
    ]


def _split_by_sizes(node: Node, names: Names) -> list[NodeProto]:
    """With `num_outputs` the last part may be shorter, and before it could not."""
    whole, parts = known_of(node.input(0)).type, len(node.outputs)
    if not (whole and whole.shape) or (size := whole.shape[node.attr("axis")]) is None:
        return []
    proto = edited(node, "num_outputs")
    if size % parts == 0:
        return [proto]
    if not isinstance(size, int):
        return []
    each = -(-size // parts)
    proto.input[1:] = [sizes := next(names)]
    return [_constant(sizes, [each] * (parts - 1) + [size - each * (parts - 1)]), proto]


# By operator, and the opsets from and to.
ADAPTERS: dict[tuple[str, int | None, int], Callable[[Node, Names], list[NodeProto]]] = {
    ("GridSample", 19, 20): _grid_sample({"bilinear": "linear", "bicubic": "cubic"}),
    ("GridSample", 20, 19): _grid_sample({"linear": "bilinear", "cubic": "bicubic"}),
    ("Reshape", 14, 13): _reshape_without_allowzero,
    ("Resize", 10, 11): _resize_as_before,
    ("Resize", 13, 12): _resize_with_empty_inputs,
    ("Shape", 15, 14): _shape_and_slice,
    ("Split", 18, 17): _split_by_sizes,
}
