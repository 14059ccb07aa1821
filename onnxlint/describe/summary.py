"""A model at a glance."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from onnxlint import limits
from onnxlint.analysis.facts import facts_of
from onnxlint.analysis.ranges import Ranges
from onnxlint.describe import storage
from onnxlint.describe.attribute_values import plain_attribute
from onnxlint.describe.cost import cost
from onnxlint.describe.formulas import memory_formulas
from onnxlint.describe.memory import bytes_of, memory
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model
from onnxlint.index.types import Type
from onnxlint.inference.known import known_of
from onnxlint.inference.operands import shape_of
from onnxlint.opsets.names import domain_label, qualified
from onnxlint.reading.strings import text
from onnxlint.symbolic.formula import counts_in


class Port(NamedTuple):
    """An input or an output."""

    name: str
    type: Type | None
    bytes: int | None
    description: str
    spelt: str  # The type, with a formula for each size that it leaves unknown.


class OutputRange(NamedTuple):
    name: str
    range: tuple[float, float] | None
    is_proven_finite: bool
    doubt: Node | None


class Operator(NamedTuple):
    name: str
    nodes: int
    is_function: bool
    attributes: dict[str, list[Any]]  # The values seen, the commonest first, as JSON has them.


class Summary:
    """What is worked out for `info`, beyond what the model says itself."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.description = text(model.proto.doc_string or model.proto.graph.doc_string)
        self.opsets = {domain_label(name): model.opsets[name] for name in sorted(model.opsets)}
        self.files = storage.files(model)
        self.inputs = list(map(_port, model.fed_inputs))
        self.outputs = list(map(_port, model.graph.outputs))
        # Ranges take a read of every weight, and say little of inputs that may hold anything.
        self.ranges = list(map(_output_range, model.graph.outputs)) if model.declared.values else []
        self.requirements = facts_of(model).requirements
        # In every scope. Those of a function count once, as the file stores them.
        self.nodes = sum(len(graph.nodes) for graph in model.stored_graphs)
        self.subgraphs = sum(graph.kind == "subgraph" for graph in model.stored_graphs)
        self.operators = list(_operators(model))  # The commonest first.
        self.weights = weights = storage.weights(model)
        self.memory = memory(model, weights)
        self.memory_formulas = memory_formulas(model, weights) if self.memory.total.unknown else {}
        self.cost = cost(model)


def _port(value: Value) -> Port:
    description = text(value.proto.doc_string) if value.proto else ""
    type_ = shown = _port_type(value)
    sizes = shape_of(known_of(value).type) or ()
    if type_ and type_.shape and len(sizes) == len(type_.shape):
        spelt = ("?" if counts_in(size) else str(size) for size in sizes)
        formulas = (size if len(size) <= limits.SYMBOL_LENGTH else None for size in spelt)
        pairs = zip(type_.shape, formulas, strict=True)
        shape = tuple(formula if dim is None else dim for dim, formula in pairs)
        shown = type_._replace(shape=shape)
    return Port(value.name, type_, bytes_of(value.type), description, str(shown or "unknown type"))


def _output_range(value: Value) -> OutputRange:
    ranges = value.graph.model.cached(Ranges)
    return OutputRange(value.name, value.range, ranges.is_proven_finite(value), ranges.doubt(value))


def _port_type(value: Value) -> Type | None:
    """As declared, with the sizes that inference has a number for or that are left open."""
    declared, found = value.declared_type, value.type
    if not declared or not found or declared.shape is None:
        return found or declared
    if found.shape is None or len(found.shape) != len(declared.shape):
        return declared
    shape = tuple(
        own if given is None or (isinstance(given, str) and isinstance(own, int)) else given
        for given, own in zip(declared.shape, found.shape, strict=True)
    )
    return declared._replace(shape=shape)


def _operators(model: Model) -> Iterator[Operator]:
    counts = Counter((n.domain, n.op_type) for graph in model.stored_graphs for n in graph.nodes)
    for operator, count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        seen: dict[str, Counter[Any]] = defaultdict(Counter)
        # These have the attributes that each call hands to its function.
        nodes = model.by_operator.get(operator, ())
        for node in nodes:
            for name, value in node.attributes.items():
                if not isinstance(value, Graph):
                    seen[name][plain_attribute(value)] += 1
        values = {name: [value for value, _ in seen[name].most_common()] for name in sorted(seen)}
        yield Operator(qualified(*operator), count, any(node.function for node in nodes), values)
