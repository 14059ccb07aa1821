"""The memory that a run's tensors take, worked out from their inferred types."""

import math
from collections.abc import Callable, Set
from functools import cache, lru_cache, reduce
from typing import Any, NamedTuple

from onnxlint import dtypes
from onnxlint.describe.greatest import CEILING, Greatest, as_greatest, greatest
from onnxlint.describe.storage import Weights
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model
from onnxlint.index.order import dependency_order
from onnxlint.index.types import Type
from onnxlint.inference.known import Known, SizedType, known_of
from onnxlint.inference.operands import shape_of
from onnxlint.reading.external import DataError
from onnxlint.reading.tensor_data import element_count
from onnxlint.symbolic.formula import Variable, variables_in
from onnxlint.symbolic.size import UNKNOWN, Dim, terms_of

Amount = Any  # Of bytes: a number, or a `Greatest`.
Measure = Callable[[Value], Amount | None]
Larger = Callable[[Amount, Amount], Amount]


class Usage(NamedTuple):
    """The bytes of the tensors whose size is known. With any others, it is a lower bound."""

    bytes: Amount = 0
    unknown: int = 0  # How many others there are.


class Memory(NamedTuple):
    inputs: Usage
    outputs: Usage
    intermediates: Usage
    weights: Usage
    total: Usage
    peak: Usage  # The weights, and the most that the other tensors alive at one time take.


class _Scope(NamedTuple):
    """One run of a graph. Its inputs belong to its caller."""

    intermediates: Amount  # Without its outputs.
    peak: Amount  # With them.


def memory(model: Model, weights: Weights) -> Memory:
    return _measured(model, weights, lambda value: bytes_of(value.type), max)


def symbolic_memory(model: Model, weights: Weights, sizes: Set[Variable]) -> Memory:
    """Each part as a `Greatest`. A tensor that depends on more than these sizes is unknown."""

    @cache
    def formula(known: Known) -> Greatest | int | None:
        if (number := bytes_of(known.public)) is not None:
            return number
        size = _formula_of(known.type)
        is_known = size is not UNKNOWN and variables_in(size) <= sizes
        return Greatest(terms_of(size)) if is_known else None

    found = _measured(model, weights, lambda value: formula(known_of(value)), greatest)
    return Memory(*(Usage(as_greatest(amount), unknown) for amount, unknown in found))


def _formula_of(type_: SizedType | None) -> Dim:
    if type_ and type_.kind == "optional":
        return _formula_of(type_.element)
    shape, bits = shape_of(type_), type_ and dtypes.byte_count(type_.dtype, 8)
    if type_ is None or type_.kind != "tensor" or shape is None or not bits:
        return UNKNOWN
    count = math.prod(shape)
    return (count * bits + 7) // 8 if bits % 8 else count * (bits // 8)


def _measured(model: Model, weights: Weights, measure: Measure, larger: Larger) -> Memory:
    graph = model.graph
    fed = model.fed_inputs
    results = [value for value in dict.fromkeys(graph.outputs) if _is_computed(value)]
    meter = _Meter(measure, larger)
    run = meter.run(graph, fed)
    parts = (
        _size_of(fed, measure),
        _size_of(results, measure),
        Usage(run.intermediates, meter.unknown),
        Usage(weights.bytes, weights.unknown),
    )
    total = Usage(sum(part.bytes for part in parts), sum(part.unknown for part in parts))
    return Memory(*parts, total, Usage(weights.bytes + run.peak, total.unknown))


@lru_cache(maxsize=4096)
def bytes_of(type_: Type | None) -> int | None:
    """Packed, so two int4 share a byte. Strings, sequences and maps have no known size."""
    if type_ and type_.kind == "optional":
        return bytes_of(type_.element)
    if type_ is None or type_.kind != "tensor" or type_.shape is None:
        return None
    sizes = [dim for dim in type_.shape if isinstance(dim, int)]
    if len(sizes) < len(type_.shape) and 0 not in sizes:
        return None
    try:
        return dtypes.byte_count(type_.dtype, element_count(sizes))
    except DataError:
        return None


class _Meter:
    """Steps through each scope once, keeping a tensor from its producer to its last reader."""

    def __init__(self, measure: Measure, larger: Larger) -> None:
        self._larger = larger
        self._measure = measure
        self.unknown = 0  # Intermediates of unknown size.
        self._once = cache(self._run_body)  # Several calls can share one body.

    def run(self, graph: Graph, fed: list[Value]) -> _Scope:
        order = dependency_order(graph)
        last_reader = {value: node for node in order for value in node.reads}
        alive = {value: self._measure(value) or 0 for value in fed}
        peak = in_use = sum(alive.values())
        for given in fed:
            if given not in last_reader and not given.is_output:
                in_use -= alive.pop(given)
        intermediates = 0
        for node in order:
            made = 0
            for value in node.outputs:
                if value and value.producer is node and value not in alive and _is_computed(value):
                    size = self._measure(value)
                    alive[value] = size or 0
                    made += size or 0
                    if not value.is_output:
                        intermediates += size or 0
                        self.unknown += size is None
            inside = self._inside(node, made) if node.subgraphs or node.body else _Scope(0, made)
            intermediates += inside.intermediates
            peak = self._larger(peak, in_use + inside.peak)
            in_use += made
            for value in (*node.inputs, *node.captures, *node.outputs):
                if value in alive and not value.is_output and last_reader.get(value, node) is node:
                    in_use -= alive.pop(value)
        is_number = isinstance(intermediates, int)
        return _Scope(min(intermediates, CEILING) if is_number else intermediates, peak)

    def _inside(self, node: Node, made: Amount) -> _Scope:
        """What happens while a node with subgraphs or a body makes its `made` bytes of results."""
        graphs = [node.body] if node.body else node.subgraphs
        repeats = not node.body and node.operator != "If"
        runs = [self._once(graph, repeats) for graph in graphs if graph.reach != "never"]
        # Only one branch runs.
        intermediates = reduce(self._larger, (run.intermediates for run in runs), 0)
        peak = reduce(self._larger, (run.peak for run in runs), 0)
        return _Scope(intermediates, peak + made if repeats else self._larger(peak, made))

    def _run_body(self, graph: Graph, repeats: bool) -> _Scope:
        run = self.run(graph, [])
        # The results of one iteration are not the node's own.
        made = [value for value in graph.values.values() if value.is_output and value.producer]
        results = _size_of(made, self._measure) if repeats else Usage()
        self.unknown += results.unknown
        return _Scope(run.intermediates + results.bytes, run.peak)


def _is_computed(value: Value) -> bool:
    """Whether it takes memory besides the inputs' and the weights'."""
    if value.producer is None:
        return not value.definitions
    return value.producer.operator != "Constant"


def _size_of(values: list[Value], measure: Measure) -> Usage:
    sizes = list(map(measure, values))
    return Usage(sum(filter(None, sizes)), sizes.count(None))
