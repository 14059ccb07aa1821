"""What each value depends on: which inputs, their elements or only their sizes, or chance."""

from collections.abc import Iterable, Mapping

from onnxlint.analysis.flow import Flow
from onnxlint.index.graph import Node, Value
from onnxlint.index.model import Model

# A fact is a set of bits: these two, then one for each fed input, then one for its elements.
_RANDOM = 1
_UNKNOWN = 2  # It follows from a custom operator, or from a weight that a caller may replace.


class Dependence:
    """Get it with `model.cached(Dependence)`. It works out only what it is asked."""

    def __init__(self, model: Model) -> None:
        fed = model.fed_inputs
        self._bit = {value: 4 << position for position, value in enumerate(fed)}
        self._to_elements = len(fed)  # How far an input's bit lies from that of its elements.
        self._without_elements = (4 << len(fed)) - 1
        self._overridable = set(model.overridable_weights)
        self._needs = Flow(self._needed, into_bodies=True)
        # A runtime folds a node as a whole or not at all, so this stays outside the bodies.
        self._varies = Flow(_varies)
        # One way back to an input shows that a value is not fixed, and is far shorter than all.
        self._is_fed = Flow(self._has_fed_source, follows=_first_varying, from_callers=False)

    def inputs(self, values: Iterable[Value]) -> list[Value]:
        """The fed inputs that any of these values needs, if only for their sizes."""
        needed = 0
        for value in values:
            needed |= self._needs[value]
        return [fed for fed, bit in self._bit.items() if needed & bit]

    def reads(self, value: Value, source: Value | None = None) -> bool:
        """Whether the elements of a fed input reach it: those of `source`, or else of any."""
        node = value.producer
        if source in self._bit and node and source in node.inputs and not value.constant:
            is_plain = not (node.body or node.subgraphs or node.positions("shape"))
            if is_plain:  # As a cache is joined with new keys. All before it can stay unvisited.
                return True
        elements = (self._needs[value] & ~self._without_elements) >> self._to_elements
        return bool(elements & self._bit.get(source, 0) if source else elements)

    def is_random(self, value: Value) -> bool:
        return bool(self._needs[value] & _RANDOM)

    def is_fixed(self, value: Value) -> bool:
        """Whether it needs no input, and is sure to be the same on every run."""
        return not (self._is_fed[value] or self._needs[value])

    def folds(self, value: Value) -> bool:
        """Whether a runtime can compute it once, when it loads the model."""
        return not self._varies[value]

    def _has_fed_source(self, value: Value, sources: Mapping[Value, bool]) -> bool:
        return value in self._bit or any(sources.values())

    def _needed(self, value: Value, sources: Mapping[Value, int]) -> int:
        node, fact = value.producer, 0
        for source in sources.values():
            fact |= source
        if node is None:
            bit = self._bit.get(value, 0)
            return fact | bit | bit << self._to_elements | _UNKNOWN * (value in self._overridable)
        if measured := node.positions("shape"):
            fact &= self._without_elements
            for position, operand in enumerate(node.inputs):
                if operand and position not in measured:
                    fact |= sources.get(operand, 0)
        if value.constant is not None:
            fact &= self._without_elements
        return fact | _RANDOM * _is_random(node) | _UNKNOWN * (not (node.schema or node.body))


def _first_varying(node: Node) -> list[Value]:
    if node.body or node.subgraphs:
        return []
    return [value for value in node.inputs if value and not value.constant][:1]


def _varies(value: Value, sources: Mapping[Value, bool]) -> bool:
    """A function's input varies only if one of its calls is known to pass what does."""
    if value.constant is not None:
        return False
    if value.producer:
        return any(sources.values()) or _is_random(value.producer)
    return any(sources.values()) if value.graph.kind == "function" else value.is_input


def _is_random(node: Node) -> bool:
    return bool(node.record and node.record.random and node.record.random(node))
