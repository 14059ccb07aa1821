"""The stored tensors that are worth following through the graph."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from onnxlint.analysis.elements import peak
from onnxlint.index.graph import Graph, Value
from onnxlint.index.model import Model
from onnxlint.index.statistics import Statistics
from onnxlint.index.tensor import Tensor
from onnxlint.reading import dtypes
from onnxlint.rules.origins import shown_by
from onnxlint.rules.weights.read_ahead import read_ahead

_INEXACT = dtypes.FLOATS | {"complex64", "complex128"}


class Weight(NamedTuple):
    """A stored tensor of floats with sound data, and the value that shows it."""

    tensor: Tensor
    value: Value
    statistics: Statistics


def unusual_weights(model: Model) -> Sequence[Weight]:
    """Those that are not finite, or are float16 and large. This is the read that rules share."""
    stored = [(g, t, v) for g, t, v in _stored(model) if t.dtype in _INEXACT and not t.fault]
    read_ahead(tensor for _, tensor, _ in stored)
    found = []
    for graph, tensor, value in stored:
        statistics = tensor.statistics
        if not statistics.is_finite or (tensor.dtype == "float16" and peak(statistics) >= 1e4):
            found.append(Weight(tensor, value or graph.values[tensor.name], statistics))
    return found


def _stored(model: Model) -> Iterator[tuple[Graph, Tensor, Value | None]]:
    """Initializers, and then the tensors of nodes with their results."""
    for graph in model.graphs:
        if graph.reach != "never":
            for initializer in graph.initializers:
                yield graph, initializer, None
    for node in model.nodes("Constant", "ConstantOfShape"):
        value = node.output(0)
        if value and (tensor := shown_by(value)) and node.may_run:
            yield node.graph, tensor, value
