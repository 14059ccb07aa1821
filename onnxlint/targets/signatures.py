"""What a verdict on a node depends on, so that nodes that are alike in it are judged once."""

from collections.abc import Callable, Hashable, Sequence

from onnxlint import Node, Value
from onnxlint.dataflow.folding import Foldable
from onnxlint.targets import operands
from onnxlint.targets.format import ELEMENT_TESTS, Limit

Aspect = Callable[[Value, Foldable], Hashable]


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
        _varies: lambda limit: limit.constant == "foldable",
        _is_stored: lambda limit: limit.constant is True,
        _neighbours: lambda limit: limit.given(("producers", "consumers")),
    }
    return [aspect for aspect, asks in askers.items() if any(map(asks, limits))]


def _elements(value: Value, foldable: Foldable) -> Hashable:
    """A constant of more than a few elements stands for itself."""
    return value if value.constant and value.constant.size > 64 else operands.elements(value)


def _varies(value: Value, foldable: Foldable) -> Hashable:
    return foldable.varies(value)


def _is_stored(value: Value, foldable: Foldable) -> Hashable:
    return operands.is_stored(value) or foldable.is_parameter(value)


def _neighbours(value: Value, foldable: Foldable) -> Hashable:
    # A value with many readers stands for itself, or each of them would list them all.
    readers = tuple(node.operator for node in value.uses) if len(value.uses) < 16 else value
    return value.producer and value.producer.operator, value.is_output, readers
