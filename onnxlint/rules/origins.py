"""The stored tensor that an operand shows, and what a node computes with it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from onnxlint import Flow, Model, Node, Ranges, Tensor, Value, dtypes

STORING = ("Constant", "ConstantOfShape")  # Their result shows a tensor in an attribute.


class Origin(NamedTuple):
    """A stored tensor with sound data, whose elements an operand has."""

    tensor: Tensor
    narrowing: Node | None  # The Cast that turns it into float16 on the way.


def dtype_of(value: Value | None) -> str | None:
    return value.type.dtype if value and value.type else None


def origins(operand: Value | None) -> Sequence[Origin]:
    """The tensor behind an operand, if any; inside a function, one for each call.

    The default of an input counts, since that is what runs unless the caller overrides it.
    """
    return operand.graph.model.cached(_flow)[operand] if operand else ()


def results(
    node: Node, operand: Value, number: float, others: Sequence[float] = (-1, 0, 1)
) -> set[float]:
    """What a pointwise node gives where one operand is this number.

    Each other operand is at the ends of its stored tensor, or else at `others`.
    """
    numbers: dict[Value, Sequence[float]] = {operand: [number]}
    for value in node.inputs:
        if value and value is not operand:
            ends = (end for tensor, _ in origins(value) for end in tensor.statistics[:2])
            numbers[value] = [*{end for end in ends if end is not None}] or others
    return set(Ranges.results(node, numbers))


def _flow(model: Model) -> Flow[Sequence[Origin]]:
    return Flow(_transfer, follows=_shown_through)


def _shown_through(node: Node) -> Sequence[Value | None]:
    keeps_numbers = node.positions("cast") and dtype_of(node.output(0)) in (*dtypes.FLOATS, "bool")
    return node.inputs[:1] if keeps_numbers or node.positions("shown") else ()


def _transfer(value: Value, sources: Mapping[Value, Sequence[Origin]]) -> Sequence[Origin]:
    if tensor := shown_by(value):
        return () if tensor.fault else [Origin(tensor, None)]
    node = value.producer
    cast = node if node and node.positions("cast") and is_narrowing(node) else None
    passed = (Origin(t, earlier or cast) for each in sources.values() for t, earlier in each)
    return list(dict.fromkeys(passed))


def is_narrowing(cast: Node) -> bool:
    return dtype_of(cast.output(0)) == "float16" and dtype_of(cast.input(0)) != "float16"


def shown_by(value: Value) -> Tensor | None:
    """Its initializer, or the tensor of the Constant or ConstantOfShape that makes it."""
    node = value.producer
    if node is None:
        return value.initializer
    if node.operator == "Constant":
        return value.constant
    fill = node.attr("value", None) if node.operator == "ConstantOfShape" else None
    return fill if isinstance(fill, Tensor) else None
