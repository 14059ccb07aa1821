"""How much of a value a runtime knows before the model is fed."""

from collections.abc import Mapping

from onnxlint import Flow, Node, Value
from onnxlint.analysis.folding import Foldable


class Constancy(Foldable):
    def __init__(self) -> None:
        super().__init__()
        self._from_data = Flow(_is_fed, follows=_elements_read)

    def depends_on_data(self, value: Value) -> bool:
        """On the elements of the model's inputs, and not only on their sizes."""
        return self._from_data[value]


def _is_fed(value: Value, sources: Mapping[Value, bool]) -> bool:
    is_input = value.is_input and value.graph.kind == "main" and not value.initializer
    return value.constant is None and (is_input or any(sources.values()))


def _elements_read(node: Node) -> list[Value]:
    if node.operator in ("Shape", "Size"):
        return []
    return node.reads[:1] if node.operator == "CastLike" else node.reads
