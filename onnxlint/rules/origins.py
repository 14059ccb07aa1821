"""The way from an operand back to the stored tensor that it shows."""

from collections.abc import Iterator
from typing import NamedTuple

from onnxlint.api.context import Context
from onnxlint.index.graph import Node, Value
from onnxlint.index.statistics import Statistics
from onnxlint.index.tensor import Tensor
from onnxlint.opsets.categories import VIEWS
from onnxlint.reading import dtypes

# Their result has every element of their first input, and no other.
REARRANGING = VIEWS | {"Tile"}
CASTS = frozenset({"Cast", "CastLike"})

_MOST_STEPS = 16  # Exporters put a few nodes between a constant and its use, never a long chain.


class Origin(NamedTuple):
    """A stored tensor with sound data, whose elements an operand has."""

    tensor: Tensor
    statistics: Statistics
    narrowing: Node | None  # The Cast that turns it into float16 on the way.


def dtype_of(value: Value | None) -> str | None:
    return value.type.dtype if value and value.type else None


def origins(operand: Value | None, ctx: Context) -> Iterator[Origin]:
    """The tensor behind an operand, if any; inside a function, one for each call.

    The default of an input counts, since that is what runs unless the caller overrides it.
    """
    pending: list[tuple[Value | None, Node | None, int]] = [(operand, None, 0)]
    seen = set()
    while pending:
        value, narrowing, steps = pending.pop()
        if value is None or value in seen or steps > _MOST_STEPS:
            continue
        seen.add(value)
        node = value.producer
        if tensor := shown_by(value):
            if not tensor.fault:
                yield Origin(tensor, tensor.statistics, narrowing)
        elif node is None:
            if value.is_input and value.graph.kind == "function":
                position = value.graph.inputs.index(value)
                calls = value.graph.callers
                pending += [(call.input(position), narrowing, steps + 1) for call in calls[::-1]]
        elif node.operator in REARRANGING:
            pending.append((node.input(0), narrowing, steps + 1))
        elif node.operator in CASTS and dtype_of(value) in (*dtypes.FLOATS, "bool"):
            cast = node if is_narrowing(node) else narrowing
            pending.append((node.input(0), cast, steps + 1))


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
