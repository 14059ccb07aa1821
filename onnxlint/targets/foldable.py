"""Which values a runtime can compute once, when it loads the model."""

from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.order import dependency_order
from onnxlint.opsets.categories import RANDOM


class Foldable:
    """Each scope is worked out when it is first asked about."""

    def __init__(self) -> None:
        """A function's input varies only if one of its `callers` is known to pass what does."""
        self._varying: dict[Graph, set[Value]] = {}

    def varies(self, value: Value) -> bool:
        """Whether it depends on what the model is fed."""
        if value.constant is not None:
            return False
        if value.producer is None and not self.is_parameter(value):
            return value.is_input
        if (varying := self._varying.get(value.graph)) is None:
            varying = self._varying[value.graph] = set()
            for call in value.graph.callers:
                passed = zip(value.graph.inputs, call.inputs, strict=False)
                varying.update(formal for formal, given in passed if given and self.varies(given))
            for node in dependency_order(value.graph):
                if not self.folds(node):
                    varying.update(filter(None, node.outputs))
        return value in varying

    def folds(self, node: Node) -> bool:
        if all(value.constant is not None for value in node.outputs if value):
            return True
        return node.op_type not in RANDOM and not any(map(self.varies, node.reads))

    @staticmethod
    def is_parameter(value: Value) -> bool:
        """A function's input, which may be an initializer for all that the body shows."""
        return value.is_input and value.graph.kind == "function"
