"""One node while it is rewritten for another opset, with the nodes that it gains around it."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper

from onnxlint.index.graph import Node


class BlockedError(Exception):
    """The node cannot be converted with certainty. The message says why."""


class Rewrite:
    """Its questions are about the old node, and raise `BlockedError` if the answer is unknown."""

    def __init__(self, node: Node, free_names: Iterator[str]) -> None:
        self.node = node
        self.proto = deepcopy(node.proto)
        self.nodes = [self.proto]
        self._free_names = free_names

    def rank(self, position: int = 0) -> int:
        value = self.node.input(position)
        if not (value and value.type and value.type.shape is not None):
            raise BlockedError(f"the rank of its input {position} is unknown")
        return len(value.type.shape)

    def stored(self, position: int) -> NDArray[Any]:
        value = self.node.input(position)
        if not (value and value.constant) or value.constant.fault:
            raise BlockedError(f"its input {position} is not a constant")
        return value.constant.numpy()

    def set_attributes(self, **settings: object) -> None:
        """`None` removes one."""
        kept = [attribute for attribute in self.proto.attribute if attribute.name not in settings]
        added = [helper.make_attribute(*pair) for pair in settings.items() if pair[1] is not None]
        del self.proto.attribute[:]
        self.proto.attribute.extend([*kept, *added])

    def set_input(self, position: int, name: str) -> None:
        inputs = self.proto.input
        inputs.extend([""] * (position + 1 - len(inputs)))
        inputs[position] = name

    def constant(self, numbers: ArrayLike, dtype: str = "int64") -> str:
        with np.errstate(over="ignore"):  # A bound past float16's range is as good as infinite.
            return self.before("Constant", value=numpy_helper.from_array(np.array(numbers, dtype)))

    def before(self, op_type: str, *inputs: str, **attributes: Any) -> str:
        """Adds a node, and names its result."""
        result = next(self._free_names)
        position = self.nodes.index(self.proto)
        self.nodes.insert(position, helper.make_node(op_type, inputs, [result], **attributes))
        return result

    def after(self, op_type: str, *inputs: str, **attributes: Any) -> None:
        """Passes the result so far through another node, which takes `inputs` after it."""
        last = self.nodes[-1]
        result, inner = last.output[0], next(self._free_names)
        last.output[0] = inner
        self.nodes.append(helper.make_node(op_type, [inner, *inputs], [result], **attributes))
