"""What a verdict on a node depends on, so that nodes that are alike in it are judged once."""

from collections.abc import Callable, Collection, Hashable, Sequence
from functools import partial
from operator import attrgetter

from onnxlint import Node, Value
from onnxlint.targets import expressions, operands
from onnxlint.targets.format import ELEMENT_TESTS, OPERAND_TESTS, Limit

Aspect = Callable[[Value], Hashable]


def signature(node: Node) -> Hashable:
    return (
        node.schema or node.operator,
        node.opset,
        len(node.inputs),
        *[attribute.SerializeToString() for attribute in node.proto.attribute],
        *[value and (value.type,) for value in node.inputs + node.outputs],
    )


def aspects(limits: Sequence[Limit]) -> list[Aspect]:
    """What these limits ask of operands, beyond the signature."""
    texts = [text for limit in limits for text in limit.expressions]
    written = " ".join(texts)
    tests = {test for limit in limits if not limit.attribute for test in limit.given(OPERAND_TESTS)}
    constants = {limit.constant for limit in limits}
    beside = {name for text in texts for name in expressions.neighbours(text)}
    asked: dict[Aspect, object] = {
        _elements: "values" in written or tests.intersection(ELEMENT_TESTS),
        operands.varies: "foldable" in constants,
        operands.depends_on_data: "sizes" in constants,
        operands.may_be_stored: True in constants or "stored" in written,
        attrgetter("name"): "name(" in written,
        attrgetter("graph"): "several(" in written,
        _neighbours: tests & {"producers", "consumers"},
        partial(_link, beside): beside,
    }
    return [aspect for aspect, is_asked in asked.items() if is_asked]


def _elements(value: Value) -> Hashable:
    """A constant of more than a few elements stands for itself."""
    return value if value.constant and value.constant.size > 64 else operands.elements(value)


def _link(operators: Collection[str], value: Value) -> Hashable:
    """A value that leads to one of these operators stands for itself."""
    nodes = (value.producer, operands.consumer(value))
    return value if any(node and node.operator in operators for node in nodes) else None


def _neighbours(value: Value) -> Hashable:
    # A value with many readers stands for itself, or each of them would list them all.
    readers = tuple(node.operator for node in value.uses) if len(value.uses) < 16 else value
    return value.producer and value.producer.operator, value.is_output, readers
