"""A model at a glance, as plain data."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from onnxlint import limits
from onnxlint.analysis.facts import facts_of
from onnxlint.describe import storage
from onnxlint.describe.attribute_values import plain_attribute
from onnxlint.describe.cost import Cost, cost
from onnxlint.describe.estimate import Estimate
from onnxlint.describe.memory import Memory, bytes_of, memory, memory_formulas
from onnxlint.index.graph import Graph, Value
from onnxlint.index.model import Model
from onnxlint.index.types import Type
from onnxlint.inference.known import known_of
from onnxlint.inference.operands import shape_of
from onnxlint.interface.ports import unbound_sizes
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


class Stated(NamedTuple):
    """A requirement, without the index behind it."""

    condition: str
    text: str
    location: str


class Operator(NamedTuple):
    name: str
    nodes: int
    is_function: bool
    attributes: dict[str, list[Any]]  # The values seen, the commonest first, as JSON has them.


@dataclass(frozen=True)
class Summary:
    name: str
    description: str
    domain: str
    model_version: int
    ir_version: int
    producer_name: str
    producer_version: str
    opsets: dict[str, int]
    files: storage.Files
    inputs: list[Port]
    outputs: list[Port]
    requirements: list[Stated]
    requirements_left_out: int
    first_unknown: str | None  # The node from which on requirements may have been missed.
    nodes: int  # In every scope. Those of a function count once, as the file stores them.
    main_graph_nodes: int
    subgraphs: int
    functions: int
    operators: list[Operator]  # The commonest first.
    weights: storage.Weights
    memory: Memory
    memory_formulas: dict[str, Estimate]
    cost: Cost
    unbound_sizes: list[str]
    metadata: dict[str, str]


def summarize(model: Model) -> Summary:
    proto = model.proto
    graphs = list(model.stored_graphs)
    weights = storage.weights(model)
    used, required = memory(model, weights), facts_of(model).requirements
    return Summary(
        name=model.graph.name,
        description=text(proto.doc_string or proto.graph.doc_string),
        domain=text(proto.domain),
        model_version=proto.model_version,
        ir_version=model.ir_version,
        producer_name=text(proto.producer_name),
        producer_version=text(proto.producer_version),
        opsets={domain_label(domain): model.opsets[domain] for domain in sorted(model.opsets)},
        files=storage.files(model),
        inputs=list(map(_port, model.fed_inputs)),
        outputs=list(map(_port, model.graph.outputs)),
        nodes=sum(len(graph.nodes) for graph in graphs),
        main_graph_nodes=len(model.graph.nodes),
        subgraphs=sum(graph.kind == "subgraph" for graph in graphs),
        functions=len(model.functions),
        operators=_operators(model, graphs),
        weights=weights,
        memory=used,
        memory_formulas=memory_formulas(model, weights) if used.total.unknown else {},
        cost=cost(model),
        requirements=[Stated(each.condition, each.text, each.location) for each in required.listed],
        requirements_left_out=required.left_out,
        first_unknown=required.first_unknown.location if required.first_unknown else None,
        unbound_sizes=unbound_sizes(model),
        metadata=dict(model.metadata),
    )


def _port(value: Value) -> Port:
    description = text(value.proto.doc_string) if value.proto else ""
    type_ = shown = _port_type(value)
    sizes = shape_of(known_of(value).type) or ()
    if type_ and type_.shape and len(sizes) == len(type_.shape):
        spelt = ("?" if counts_in(size) else str(size) for size in sizes)
        formulas = (text if len(text) <= limits.SYMBOL_LENGTH else None for text in spelt)
        pairs = zip(type_.shape, formulas, strict=True)
        shown = type_._replace(
            shape=tuple(formula if dim is None else dim for dim, formula in pairs)
        )
    return Port(value.name, type_, bytes_of(value.type), description, str(shown or "unknown type"))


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


def _operators(model: Model, graphs: list[Graph]) -> list[Operator]:
    counts = Counter((node.domain, node.op_type) for graph in graphs for node in graph.nodes)
    # These have the attributes that each call hands to its function.
    bound = model.by_operator
    operators = []
    for operator, count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        seen: dict[str, Counter[Any]] = defaultdict(Counter)
        nodes = bound.get(operator, ())
        for node in nodes:
            for name, value in node.attributes.items():
                if not isinstance(value, Graph):
                    seen[name][plain_attribute(value)] += 1
        values = {name: [value for value, _ in seen[name].most_common()] for name in sorted(seen)}
        is_function = any(node.function for node in nodes)
        operators.append(Operator(qualified(*operator), count, is_function, values))
    return operators
