"""Graphs, nodes and values, which refer to one another. `building` fills them in."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from onnx import AttributeProto, FunctionProto, GraphProto, NodeProto, ValueInfoProto

from onnxlint.index import types
from onnxlint.index.long_lists import LONG, WithLongLists
from onnxlint.index.source import Source, source_of
from onnxlint.index.tensor import Tensor
from onnxlint.index.types import Type
from onnxlint.opsets import attributes
from onnxlint.opsets.names import normal_domain, qualified
from onnxlint.opsets.schema import Schema
from onnxlint.reading.strings import text

Reach = Literal["always", "sometimes", "never"]
_SCHEMA_DEFAULT: Any = object()


@dataclass(slots=True, eq=False, repr=False)
class Value:
    """A name in one scope: what defines it, what reads it, and what is known of it."""

    name: str
    graph: Graph
    # The graph stands for its input. A valid value has one, or an input and its default.
    definitions: list[Graph | Tensor | Node]
    producer: Node | None = None  # The first node among the definitions.
    initializer: Tensor | None = None  # The first, also if an input can override it.
    uses: list[Node] = field(default_factory=list)  # Each reader once, those in subgraphs too.
    is_input: bool = False
    is_output: bool = False
    proto: ValueInfoProto | None = None  # Its entry in the inputs, outputs or value_info.
    declared_type: Type | None = None
    type: Type | None = None  # Inferred, and completed from the declared type.
    constant: Tensor | None = None  # Its data, if that is the same on every run.
    _known: Any = None  # What inference knows of it, with sizes as formulas.

    def __repr__(self) -> str:
        return f"<Value {self.name!r} {self.type}>"

    @property
    def location(self) -> str:
        return self._location(stable=False)

    @property
    def batch_axis(self) -> int | None:
        """The axis along which the rows of the batch lie, if that is known."""
        found: int | None = self.graph.model._facts.batch_axis(self)
        return found

    @property
    def range(self) -> tuple[float, float] | None:
        """Where its finite elements lie on the declared inputs. An infinite end is no bound."""
        found: tuple[float, float] | None = self.graph.model._facts.range_of(self)
        return found

    def _location(self, stable: bool) -> str:
        if self.is_input:
            role = "input"
        elif self.initializer:
            role = "initializer"
        else:
            role = "output" if self.is_output else "value"
        return f"{self.graph._location(stable)}/{role}[{self.name}]"


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """One use of an operator, or one call of a local function."""

    proto: NodeProto
    index: int  # Its position in `graph.nodes`.
    graph: Graph
    name: str
    domain: str  # Empty for the default domain, however the file spells it.
    op_type: str
    opset: int | None  # The imported version of its domain.
    schema: Schema | None
    function: Graph | None  # The local function that it calls, as defined.
    _attribute_protos: Sequence[AttributeProto]
    body: Graph | None = None  # That function, bound to this call.
    inputs: tuple[Value | None, ...] = ()  # An omitted one is None.
    outputs: tuple[Value | None, ...] = ()
    subgraphs: tuple[Graph, ...] = ()
    captures: tuple[Value, ...] = ()  # What its subgraphs read from outside.
    fault: str | None = None  # Why inference failed here.
    record: Any = None  # The `Operator` that describes it.
    _malformed: bool = False  # Its inputs, outputs or attributes do not fit its schema.
    _held: dict[str, Any] | None = None  # The attributes that are tensors or graphs.
    _attributes: Mapping[str, Any] | None = None

    def __repr__(self) -> str:
        return f"<Node {self.operator} at {self.location}>"

    @property
    def operator(self) -> str:
        """`Conv`, or `com.microsoft::Attention` outside the default domain."""
        return qualified(self.domain, self.op_type)

    @property
    def attributes(self) -> Mapping[str, Any]:
        """The attributes that are set: numbers, strings, tensors, graphs, types, or tuples."""
        if self._attributes is None:
            self._attributes = self._decode_attributes()
        return self._attributes

    def attr(self, name: str, default: Any = _SCHEMA_DEFAULT) -> Any:
        """An attribute's value; if it is not set, `default`, else the schema's, else `None`."""
        if name in self.attributes:
            return self.attributes[name]
        if default is not _SCHEMA_DEFAULT:
            return default
        spec = self.schema.attributes.get(name) if self.schema else None
        return spec.default if spec else None

    def array(self, name: str) -> NDArray[Any]:
        """An attribute that lists numbers, empty if it is not set. It is quick at any length."""
        return np.asarray(self._as_stored(name) or ())

    def _as_stored(self, name: str) -> Any:
        given = self.attributes
        return given.stored(name) if isinstance(given, WithLongLists) else given.get(name)

    def input(self, position: int) -> Value | None:
        """The input at `position`; `None` if it is omitted, in the middle or at the end."""
        return self.inputs[position] if position < len(self.inputs) else None

    def output(self, position: int) -> Value | None:
        return self.outputs[position] if position < len(self.outputs) else None

    @property
    def is_declared(self) -> bool:
        """Whether a plugin describes its operator, be that a built-in one or another."""
        return self.record is not None

    @property
    def input_names(self) -> Sequence[str]:
        """What its operator calls the inputs: those of its schema, or else of its record."""
        if self.schema:
            return self.schema.input_names
        return self.record.inputs if self.record else ()

    def positions(self, role: str) -> list[int]:
        """Those of its inputs to which its operator gives a role, such as `"scale"`."""
        if not (given := self.record and self.record.roles.get(role)):
            return []
        return [at for at, value in enumerate(self.inputs) if value and at in given]

    @property
    def reads(self) -> list[Value]:
        """The values that it needs: its inputs, and what its subgraphs capture."""
        return [*filter(None, self.inputs), *self.captures]

    @property
    def may_run(self) -> bool:
        """Whether it is sound, and is not in a branch or a function that never runs."""
        return not (self.fault or self._malformed) and self.graph.reach != "never"

    @property
    def source(self) -> Source | None:
        """The code that made this node, if the exporter recorded it."""
        return source_of(self.proto)

    @property
    def location(self) -> str:
        return self._location(stable=False)

    @property
    def stable_location(self) -> str:
        """An unnamed node is called by its first output here, which survives a move."""
        return self._location(stable=True)

    def _location(self, stable: bool) -> str:
        first = next(filter(None, self.outputs), None) if stable else None
        label = self.name or (f"={first.name}" if first else f"#{self.index}")
        return f"{self.graph._location(stable)}/node[{label}]"

    def _tensor_location(self, name: str, stable: bool) -> str:
        return self._location(stable)

    def _decode_attributes(self) -> Mapping[str, Any]:
        specs = self.schema.attributes if self.schema else {}
        decoded: dict[str, Any] = {}
        long = {}
        for proto in self._attribute_protos:
            name, kind = text(proto.name), attributes.kind_of(proto)
            # A rule may trust the schema's kind: an attribute of another counts as not set.
            if proto.ref_attr_name or (name in specs and specs[name].kind != kind):
                continue
            if "tensor" in kind or "graph" in kind:
                if self._held and kind + name in self._held:
                    decoded[name] = self._held[kind + name]
            elif kind == "type_proto":
                decoded[name] = types.from_proto(proto.tp)
            elif kind == "type_protos":
                decoded[name] = tuple(map(types.from_proto, proto.type_protos))
            elif kind.endswith("s") and len(getattr(proto, kind)) >= LONG:
                decoded[name], long[name] = None, proto
            elif kind != "undefined":
                decoded[name] = attributes.plain_value(proto)
                long.pop(name, None)  # Of two with one name, the last counts.
        return WithLongLists(decoded, long) if long else decoded


class Graph:
    """A scope: the main graph, a subgraph of a node, or the body of a local function."""

    def __init__(
        self,
        model: Any,
        proto: GraphProto | FunctionProto,
        opsets: Mapping[str, int],
        owner: Node | None = None,
        attribute: str = "",
    ) -> None:
        self.model = model  # The `Model` that it is a part of.
        self.proto = proto
        self.name = text(proto.name)
        self.opsets = opsets  # In force here: the model's, or the enclosing function's.
        self.owner = owner  # The node that holds this subgraph.
        self.attribute = attribute  # Under which name it holds it, such as "then_branch".
        self.parent = owner.graph if owner else None
        self.kind: Literal["main", "subgraph", "function"] = "subgraph" if owner else "main"
        if isinstance(proto, FunctionProto):
            self.kind = "function"
        self.inputs: Sequence[Value] = ()
        self.outputs: Sequence[Value] = ()
        self.initializers: Sequence[Tensor] = ()  # Dense ones, then sparse ones.
        self.nodes: Sequence[Node] = ()  # In file order.
        self.values: dict[str, Value] = {}  # Those defined here, and those read but never defined.
        self.tensors: list[Tensor] = []  # The initializers, and the tensors in attributes.
        # Whether it runs when the model does. A function as defined never does: its copies do.
        self.reach: Reach = "never"
        self.callers: list[Node] = []  # The calls that this copy of a function serves.
        self._redeclared: dict[Value, Type] = {}  # Outer values that it reads, and declares too.
        self._in_order = True  # Each node comes after those that it reads from.

    def __repr__(self) -> str:
        return f"<Graph {self.name!r} at {self.location}>"

    def lookup(self, name: str) -> Value | None:
        """The value that `name` means here, looking outward through the enclosing scopes."""
        value = self.values.get(name)
        if value is not None and value.definitions:
            return value
        return self.parent.lookup(name) if self.parent else None

    def scopes(self) -> Iterator[Graph]:
        """This graph and its subgraphs, at any depth."""
        yield self
        for node in self.nodes:
            for subgraph in node.subgraphs:
                yield from subgraph.scopes()

    @property
    def stored(self) -> Graph | None:
        """The scope in the file that this is, or is a copy of; none if a call passed it in."""
        if self.owner is None:
            return self.callers[0].function if self.callers else self
        parent = self.owner.graph.stored
        siblings = parent.nodes[self.owner.index].subgraphs if parent else ()
        if self in siblings:
            return self
        return next((graph for graph in siblings if graph.attribute == self.attribute), None)

    def all_nodes(self) -> Iterator[Node]:
        """Its own nodes, and those of its subgraphs at any depth."""
        return (node for graph in self.scopes() for node in graph.nodes)

    @property
    def location(self) -> str:
        return self._location(stable=False)

    def _location(self, stable: bool) -> str:
        if self.owner:
            return f"{self.owner._location(stable)}/{self.attribute}"
        if isinstance(self.proto, FunctionProto):
            name = qualified(normal_domain(text(self.proto.domain)), self.name)
            overload = text(self.proto.overload)
            return f"function[{name}:{overload}]" if overload else f"function[{name}]"
        return "graph"

    def _tensor_location(self, name: str, stable: bool) -> str:
        return f"{self._location(stable)}/initializer[{name}]"
