"""The stored tensors of a model, and the way from an operand back to the one that it shows."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onnxlint.api.context import Context
from onnxlint.index.calls import callers
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model
from onnxlint.index.statistics import Statistics, widened
from onnxlint.index.tensor import Tensor
from onnxlint.inference.driver import Reach, inferred
from onnxlint.reading import dtypes
from onnxlint.reading.external import DataError

# Their result has every element of their first input, and no other.
REARRANGING = frozenset(
    {"Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Expand", "Tile"}
)
CASTS = frozenset({"Cast", "CastLike"})

_INEXACT = dtypes.FLOATS | {"complex64", "complex128"}
_MOST_STEPS = 16  # Exporters put a few nodes between a constant and its use, never a long chain.


class Weight(NamedTuple):
    """A stored tensor of floats with sound data, and the value that shows it."""

    tensor: Tensor
    value: Value
    statistics: Statistics


class Origin(NamedTuple):
    """A stored tensor with sound data, whose elements an operand has."""

    tensor: Tensor
    statistics: Statistics
    narrowing: Node | None  # The Cast that turns it into float16 on the way.


def may_run(node: Node, model: Model) -> bool:
    """Whether a node is sound, and is not in a branch or function that never runs."""
    if node.fault or node._malformed:
        return False
    return inferred(model).reach.get(node.graph, Reach.NEVER) is not Reach.NEVER


def dtype_of(value: Value | None) -> str | None:
    return value.type.dtype if value and value.type else None


def count(tensor: Tensor, test: Callable[[NDArray[Any]], NDArray[np.bool_]]) -> int:
    """How many elements pass a test. This reads the tensor again, so ask `statistics` first."""
    return sum(int(np.count_nonzero(test(widened(chunk)))) for chunk in tensor.chunks())


def share(number: int, tensor: Tensor) -> str:
    """` in 3 of its 64 elements`, or nothing if there is only one."""
    if tensor.size == 1:
        return ""
    if number >= tensor.size:
        return f" in all of its {tensor.size:,} elements"
    return f" in {number:,} of its {tensor.size:,} elements"


def unusual_weights(model: Model) -> Sequence[Weight]:
    """Those that are not finite, or are float16 and large. This is the read that rules share."""
    found = []
    for graph, tensor, value in _stored(model):
        if tensor.dtype not in _INEXACT:
            continue
        try:
            statistics = tensor.statistics
        except DataError:
            continue
        if not statistics.is_finite or (tensor.dtype == "float16" and peak(statistics) >= 1e4):
            found.append(Weight(tensor, value or graph.values[tensor.name], statistics))
    return found


def peak(statistics: Statistics) -> float:
    """The greatest finite magnitude."""
    return max(-(statistics.minimum or 0), statistics.maximum or 0)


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
        if tensor := _shown_by(value):
            if not tensor.fault:
                yield Origin(tensor, tensor.statistics, narrowing)
        elif node is None:
            if value.is_input and value.graph.kind == "function":
                position = value.graph.inputs.index(value)
                calls = ctx.cached(callers).get(value.graph, ())
                pending += [(call.input(position), narrowing, steps + 1) for call in calls[::-1]]
        elif node.operator in REARRANGING:
            pending.append((node.input(0), narrowing, steps + 1))
        elif node.operator in CASTS and dtype_of(value) in (*dtypes.FLOATS, "bool"):
            cast = node if is_narrowing(node) else narrowing
            pending.append((node.input(0), cast, steps + 1))


def is_narrowing(cast: Node) -> bool:
    return dtype_of(cast.output(0)) == "float16" != dtype_of(cast.input(0))


def _shown_by(value: Value) -> Tensor | None:
    node = value.producer
    if node is None:
        return value.initializer
    if node.operator == "Constant":
        return value.constant
    fill = node.attr("value", None) if node.operator == "ConstantOfShape" else None
    return fill if isinstance(fill, Tensor) else None


def _stored(model: Model) -> Iterator[tuple[Graph, Tensor, Value | None]]:
    """Initializers, and then the tensors of nodes with their results."""
    for graph, reach in inferred(model).reach.items():
        if reach is not Reach.NEVER:
            for initializer in graph.initializers:
                yield graph, initializer, None
    for node in model.nodes("Constant", "ConstantOfShape"):
        value = node.output(0)
        if value and (tensor := _shown_by(value)) and may_run(node, model):
            yield node.graph, tensor, value
