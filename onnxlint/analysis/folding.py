"""Which values a runtime can compute once, when it loads the model."""

from collections.abc import Mapping

from onnxlint.analysis.flow import Flow
from onnxlint.index.graph import Node, Value
from onnxlint.opsets.categories import RANDOM


def _varies(value: Value, sources: Mapping[Value, bool]) -> bool:
    """A function's input varies only if one of its calls is known to pass what does."""
    if value.constant is not None:
        return False
    if value.producer:
        return value.producer.op_type in RANDOM or any(sources.values())
    return any(sources.values()) if Foldable.is_parameter(value) else value.is_input


class Foldable:
    def __init__(self) -> None:
        self._varying = Flow(_varies)

    def varies(self, value: Value) -> bool:
        """Whether it depends on what the model is fed."""
        return self._varying[value]

    def folds(self, node: Node) -> bool:
        return not any(self._varying[value] for value in node.outputs if value)

    @staticmethod
    def is_parameter(value: Value) -> bool:
        """A function's input, which may be an initializer for all that the body shows."""
        return value.is_input and value.graph.kind == "function"
