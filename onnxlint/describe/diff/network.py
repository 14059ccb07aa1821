"""A model as one network without names: all its scopes together, and weights as operands."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from onnx import FunctionProto, SparseTensorProto, TensorProto

from onnxlint.index.constants import held_by
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model, file_of
from onnxlint.index.order import dependency_order
from onnxlint.index.tensor import Tensor
from onnxlint.opsets import attributes
from onnxlint.reading.strings import text

Edge = tuple[str, int, "Vertex"]  # In which role, of which output, and the other end.


class Result(NamedTuple):
    """One of a vertex's outputs."""

    vertex: Vertex
    position: int


class Vertex:
    """A node, an input of a scope, or an output of the model."""

    def __init__(self, subject: Node | Value, kind: str) -> None:
        self.subject = subject
        self.kind = kind  # The operator. For an input or an output, which one it is.
        self.scope = subject.graph.attribute or subject.graph.kind
        self.settings: dict[str, Any] = {}  # The attributes that are neither tensors nor graphs.
        self.operands: dict[str, Result | Tensor] = {}  # By role, such as "input 1".
        self.sources: list[Edge] = []  # The operands that are no weights.
        self.readers: list[Edge] = []

    @property
    def node(self) -> Node | None:
        return self.subject if isinstance(self.subject, Node) else None


def network_of(model: Model, other: Model) -> list[Vertex]:
    """Each vertex after its operands. An input or output is known by name if `other` has that."""
    builder = _Builder(model)
    for function in model.calls.callees_first():
        builder.add_scope(function)
    for label, value in _labelled(model.fed_inputs, other.fed_inputs):
        builder.add_input(value, f"model input {label}")
    builder.add_scope(model.graph)
    for label, value in _labelled(model.graph.outputs, other.graph.outputs):
        vertex = Vertex(value, f"model output {label}")
        builder.connect(vertex, "its value", value)
        builder.vertices.append(vertex)
    return builder.vertices


def _labelled(values: Sequence[Value], theirs: Sequence[Value]) -> Iterator[tuple[str, Value]]:
    shared = {value.name for value in theirs}
    yield from ((repr(value.name), value) for value in values if value.name in shared)
    others = (value for value in values if value.name not in shared)
    yield from ((str(position), value) for position, value in enumerate(others))


class _Builder:
    def __init__(self, model: Model) -> None:
        self.vertices: list[Vertex] = []
        self._file = file_of(model)
        self._sources: dict[Value, Result | Tensor] = {}

    def add_input(self, value: Value, kind: str) -> None:
        self.vertices.append(vertex := Vertex(value, kind))
        self._sources[value] = Result(vertex, 0)

    def add_scope(self, graph: Graph) -> None:
        for position, value in enumerate(graph.inputs if graph.kind != "main" else ()):
            self.add_input(value, f"input {position}")
        for node in dependency_order(graph):
            for subgraph in node.subgraphs:
                self.add_scope(subgraph)
            if (weight := self._weight_of(node)) and (output := node.output(0)):
                self._sources[output] = weight
            else:
                self._add_node(node)

    def connect(self, vertex: Vertex, role: str, value: Value | None) -> None:
        if source := self._source(value):
            vertex.operands[role] = source
            if isinstance(source, Result):
                vertex.sources.append((role, source.position, source.vertex))
                source.vertex.readers.append((role, source.position, vertex))

    def _source(self, value: Value | None) -> Result | Tensor | None:
        return self._sources.get(value, value.initializer) if value else None

    def _weight_of(self, node: Node) -> Tensor | None:
        """Exporters store one weight as an initializer, a Constant, or an Identity of its twin."""
        if node.operator == "Constant" and node.schema:
            return held_by(node, node.name, self._file)
        source = self._source(node.input(0)) if node.operator == "Identity" else None
        return source if isinstance(source, Tensor) else None

    def _add_node(self, node: Node) -> None:
        # A local function is known by its body, like a subgraph.
        vertex = Vertex(node, "call" if node.function else node.operator)
        for position, value in enumerate(node.inputs):
            self.connect(vertex, f"input {position}", value)
        for body in filter(None, (*node.subgraphs, node.function)):
            for position, value in enumerate(body.outputs):
                self.connect(vertex, f"output {position} of {body.attribute or 'its body'}", value)
        for name, content in self._attributes(node).items():
            parts = content if isinstance(content, tuple) else (content,)
            if parts and isinstance(parts[0], Tensor):
                for position, tensor in enumerate(parts):
                    vertex.operands[f"{name}[{position}]" if parts is content else name] = tensor
            elif not (parts and isinstance(parts[0], Graph)):
                vertex.settings[name] = content
        for position, value in enumerate(node.outputs):
            if value:
                self._sources[value] = Result(vertex, position)
        self.vertices.append(vertex)

    def _attributes(self, node: Node) -> dict[str, Any]:
        """With a function's defaults, and references to its attributes."""
        found = {}
        if node.function and isinstance(definition := node.function.proto, FunctionProto):
            for default in definition.attribute_proto:
                name, kind = text(default.name), attributes.kind_of(default)
                if not ("graph" in kind or "type" in kind or kind == "undefined"):
                    found[name] = self._indexed(attributes.plain_value(default), name, node)
        for stored in node.proto.attribute if node.graph.kind != "main" else ():
            if stored.ref_attr_name:
                found[text(stored.name)] = f"@{text(stored.ref_attr_name)}"
        return found | dict(node.attributes)

    def _indexed(self, content: Any, name: str, node: Node) -> Any:
        if isinstance(content, tuple):
            return tuple(self._indexed(part, name, node) for part in content)
        is_tensor = isinstance(content, TensorProto | SparseTensorProto)
        return Tensor(content, name, node, self._file) if is_tensor else content
