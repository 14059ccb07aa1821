"""Building the index from protos. It never fails, and keeps whatever is wrong with them."""

from collections.abc import Iterable, Mapping
from functools import cache, partial

from onnx import AttributeProto, FunctionProto, GraphProto, OperatorSetIdProto, ValueInfoProto

from onnxlint.index import types
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.tensor import Tensor
from onnxlint.opsets import attributes
from onnxlint.opsets.names import normal_domain
from onnxlint.opsets.registry import find_schema
from onnxlint.opsets.schema import Schema
from onnxlint.opsets.versions import is_too_new
from onnxlint.reading.model_file import ModelFile
from onnxlint.reading.strings import text

_HOLDERS = frozenset(
    code
    for name, code in AttributeProto.AttributeType.items()
    if "TENSOR" in name or "GRAPH" in name
)
# What a node calls: its domain, its operator, and the opset, schema and function that go with them.
_Callee = tuple[str, str, int | None, Schema | None, Graph | None]


def opset_versions(imports: Iterable[OperatorSetIdProto]) -> dict[str, int]:
    """Of two imports of one domain the last wins, as it does in ONNX Runtime."""
    return {normal_domain(text(entry.domain)): entry.version for entry in imports}


class Builder:
    """Builds the scopes of one model."""

    def __init__(self, model: object, file: ModelFile) -> None:
        self._model = model
        self._file = file
        protos = file.proto.functions[:]
        self.functions = [Graph(model, body, opset_versions(body.opset_import)) for body in protos]
        self._callable: dict[tuple[str, str, str], Graph] = {}
        for proto, function in zip(protos, self.functions, strict=True):
            key = normal_domain(text(proto.domain)), function.name, text(proto.overload)
            self._callable.setdefault(key, function)
        for function in self.functions:
            self._fill(function)

    def graph(self, proto: GraphProto | FunctionProto, opsets: Mapping[str, int]) -> Graph:
        graph = Graph(self._model, proto, opsets)
        self._fill(graph)
        return graph

    def _fill(self, graph: Graph) -> dict[Value, None]:
        """Returns the values of outer scopes that `graph` reads, as an ordered set."""
        proto = graph.proto
        if isinstance(proto, GraphProto):
            # Here and below, a slice: iterating over a protobuf list costs an exception at its end.
            inputs, outputs = proto.input[:], proto.output[:]
            input_names = [text(info.name) for info in inputs]
            output_names = [text(info.name) for info in outputs]
            declarations = [*proto.value_info[:], *outputs, *inputs]
        else:
            input_names, output_names = list(map(text, proto.input)), list(map(text, proto.output))
            declarations = list(proto.value_info)

        graph.inputs = tuple(_define(graph, name, graph) for name in input_names)
        if isinstance(proto, GraphProto):
            self._add_initializers(graph, proto)
        graph.nodes = self._define_nodes(graph)

        # Names are resolved once all are defined, so that order does not matter here.
        captured: dict[Value, None] = {}
        for node in graph.nodes:
            self._connect(node, captured)
        graph.outputs = tuple(_resolve(graph, name) for name in output_names)
        for value in graph.outputs:
            if value.graph is graph:
                value.is_output = True
            elif graph.owner:
                captured[value] = None
                value.uses.append(graph.owner)
        _declare(graph, declarations)
        return captured

    def _add_initializers(self, graph: Graph, proto: GraphProto) -> None:
        file = self._file
        dense = [Tensor(each, text(each.name), graph, file) for each in proto.initializer[:]]
        sparse = [Tensor(s, text(s.values.name), graph, file) for s in proto.sparse_initializer[:]]
        graph.initializers = (*dense, *sparse)
        graph.tensors += graph.initializers
        for tensor in graph.initializers:
            _define(graph, tensor.name, tensor)

    def _define_nodes(self, graph: Graph) -> tuple[Node, ...]:
        nodes, values = [], graph.values
        callee_of = cache(partial(self._callee, graph))
        # Read before any proto is kept: one that is asked for an empty list grows by 360 bytes.
        attribute_protos = [proto.attribute[:] or () for proto in graph.proto.node]
        for index, proto in enumerate(graph.proto.node[:]):
            callee = callee_of(proto.domain, proto.op_type, proto.overload)
            node = Node(proto, index, graph, text(proto.name), *callee, attribute_protos[index])
            outputs = []
            for name in proto.output[:]:
                if name in values or not isinstance(name, str) or not name:
                    outputs.append(_define(graph, text(name), node) if name else None)
                else:  # As nearly all are: a new name, in UTF-8.
                    outputs.append(values.setdefault(name, Value(name, graph, [node], node)))
            node.outputs = tuple(outputs)
            nodes.append(node)
        return tuple(nodes)

    def _callee(self, graph: Graph, domain: str, op_type: str, overload: str) -> _Callee:
        domain, op_type = normal_domain(text(domain)), text(op_type)
        opset = graph.opsets.get(domain)
        is_known = opset is not None and not is_too_new(domain, opset)
        schema = find_schema(domain, op_type, opset or 0) if is_known else None
        function = self._callable.get((domain, op_type, text(overload)))
        # ONNX's own operators cannot be redefined; ONNX Runtime's can.
        if function is None or (schema and schema.provider == "onnx"):
            return domain, op_type, opset, schema, None
        return domain, op_type, opset, None, function

    def _connect(self, node: Node, captured: dict[Value, None]) -> None:
        graph = node.graph
        inputs = []
        for name in node.proto.input[:]:
            value = (graph.values.get(name) or _resolve(graph, text(name))) if name else None
            if value and not (value.uses and value.uses[-1] is node):
                value.uses.append(node)
            inputs.append(value)
        node.inputs = tuple(inputs)
        for attribute in node._attribute_protos:
            if attribute.type in _HOLDERS and not attribute.ref_attr_name:
                self._hold(node, attribute)
        for value in node.inputs + node.captures:
            if value is None:
                continue
            if value.graph is not graph:
                captured[value] = None
            elif value.producer and value.producer.index >= node.index:
                graph._in_order = False

    def _hold(self, node: Node, attribute: AttributeProto) -> None:
        """Indexes the tensors or graphs of one attribute."""
        name, kind = text(attribute.name), attributes.kind_of(attribute)
        field = attributes.FIELDS[kind]
        several = kind.endswith("s")
        if not several and not attribute.HasField(field):
            return
        protos = getattr(attribute, field) if several else [getattr(attribute, field)]
        held: tuple[Graph, ...] | tuple[Tensor, ...]
        if "graph" in kind:
            opsets = node.graph.opsets
            held = tuple(
                Graph(self._model, proto, opsets, node, f"{name}[#{at}]" if several else name)
                for at, proto in enumerate(protos)
            )
            captures = dict.fromkeys(node.captures)
            for subgraph in held:
                captures |= self._fill(subgraph)
            node.subgraphs += held
            node.captures = tuple(captures)
        else:
            result = node.output(0) if node.op_type == "Constant" else None
            label = result.name if result else name
            held = tuple(Tensor(proto, label, node, self._file) for proto in protos)
            node.graph.tensors += held
        if node._held is None:
            node._held = {}
        node._held[kind + name] = held if several else held[0]


def _define(graph: Graph, name: str, definition: Graph | Tensor | Node) -> Value:
    value = graph.values.get(name)
    if value is None:
        value = graph.values[name] = Value(name, graph, [definition])
    else:
        value.definitions.append(definition)
    if isinstance(definition, Node):
        value.producer = value.producer or definition
    elif isinstance(definition, Tensor):
        value.initializer = value.initializer or definition
    else:
        value.is_input = True
    return value


def _resolve(graph: Graph, name: str) -> Value:
    """The value that `name` means; one without definitions if it means none."""
    value = graph.values.get(name) or graph.lookup(name)
    if value is None:
        value = graph.values[name] = Value(name, graph, [])
    return value


def _declare(graph: Graph, declarations: list[ValueInfoProto]) -> None:
    """A later declaration wins, unless it has no type."""
    read = {v.name: v for node in graph.nodes for v in node.inputs if v} if graph.owner else {}
    for info in declarations:
        name, declared = text(info.name), types.from_proto(info.type)
        if value := graph.values.get(name):
            if declared or not value.declared_type:
                value.proto, value.declared_type = info, declared
        elif declared and name in read:
            graph._redeclared[read[name]] = declared
