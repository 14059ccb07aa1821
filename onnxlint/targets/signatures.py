"""What a verdict on a node depends on, so that nodes that are alike in it are judged once."""

from collections.abc import Callable, Collection, Hashable, Sequence
from functools import partial

from onnxlint import Node, Value
from onnxlint.targets import expressions, operands
from onnxlint.targets.format import ELEMENT_TESTS, Limit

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
    askers: dict[Aspect, Callable[[Limit], object]] = {
        _elements: lambda limit: (
            (not limit.attribute and limit.given(ELEMENT_TESTS))
            or "values" in f"{limit.holds} {limit.when}"
        ),
        operands.varies: lambda limit: limit.constant == "foldable",
        operands.depends_on_data: lambda limit: limit.constant == "sizes",
        operands.may_be_stored: lambda limit: (
            limit.constant is True or "stored" in f"{limit.holds} {limit.when}"
        ),
        _itself: lambda limit: "name(" in f"{limit.holds} {limit.when}",
        _graph: lambda limit: "several(" in f"{limit.holds} {limit.when}",
        _neighbours: lambda limit: limit.given(("producers", "consumers")),
    }
    found = [aspect for aspect, asks in askers.items() if any(map(asks, limits))]
    texts = (text for each in limits for text in (each.when, each.holds) if isinstance(text, str))
    if beside := {name for text in texts for name in expressions.neighbours(text)}:
        found.append(partial(_link, beside))
    return found


def _elements(value: Value) -> Hashable:
    """A constant of more than a few elements stands for itself."""
    return value if value.constant and value.constant.size > 64 else operands.elements(value)


def _link(operators: Collection[str], value: Value) -> Hashable:
    """A value that leads to one of these operators stands for itself."""
    nodes = (value.producer, operands.consumer(value))
    return value if any(node and node.operator in operators for node in nodes) else None


def _itself(value: Value) -> Hashable:
    return value


def _graph(value: Value) -> Hashable:
    return value.graph


def _neighbours(value: Value) -> Hashable:
    # A value with many readers stands for itself, or each of them would list them all.
    readers = tuple(node.operator for node in value.uses) if len(value.uses) < 16 else value
    return value.producer and value.producer.operator, value.is_output, readers
