"""Removing what the model does not need, unless something that stays may still refer to it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import wraps

from onnx import FunctionProto, GraphProto

from onnxlint.analysis.imports import import_location, unused_imports
from onnxlint.dataflow.liveness import dead_nodes
from onnxlint.fixes import edits
from onnxlint.fixes.repair import Changed, Job, Left, Note, Repair
from onnxlint.index import order
from onnxlint.index.calls import callees
from onnxlint.index.graph import Graph, Node
from onnxlint.index.model import Model
from onnxlint.index.tensor import Tensor
from onnxlint.opsets.names import normal_domain
from onnxlint.phrases import byte_size, quoted
from onnxlint.reading.parts import bodies_in
from onnxlint.reading.strings import text


def _if_all_is_indexed(repair: Repair) -> Repair:
    """Training graphs, and those in mistyped or default attributes, have uses that no rule sees."""

    @wraps(repair)
    def guarded(job: Job) -> Iterable[Note]:
        if len(list(bodies_in(job.model.proto))) == len(list(job.model.stored_graphs)):
            return repair(job)
        return [Left("model", "a graph that is not checked, such as one for training, may use it")]

    return guarded


@_if_all_is_indexed
def remove_dead_nodes(job: Job) -> Iterator[Note]:
    reported = set(job.subjects(Node))
    for graph in dict.fromkeys(node.graph for node in job.subjects(Node)):
        dead = dead_nodes(graph)
        suppressed = (node for node in dead if node not in reported)
        kept = {
            node for nodes in order.components(suppressed, order.predecessors) for node in nodes
        }
        gone = [node for node in dead if node not in kept]
        edits.remove(graph.proto.node, (node.proto for node in gone))
        edits.undeclare(graph, {value.name for node in gone for value in node.outputs if value})
        for node in dead:
            if node not in kept:
                yield Changed(node.location, f"removed the {node.op_type}")
            elif node in reported:
                yield Left(node.location, "a suppressed node depends on it")


@_if_all_is_indexed
def remove_initializers(job: Job) -> Iterator[Note]:
    reported = set(job.subjects(Tensor))
    annotated = _quantization_parameters(job.model)
    for graph in job.model.stored_graphs:
        gone = set()
        for tensor in (each for each in graph.initializers if each in reported):
            is_input = graph.values[tensor.name].is_input
            if tensor.name in annotated:
                yield Left(tensor.location, "a quantization annotation refers to it")
            elif is_input and graph.owner:
                yield Left(tensor.location, "it is also an input of the subgraph")
            elif is_input and not job.unsafe:
                yield Left(tensor.location, "it is also an input; --unsafe removes both")
            else:
                gone.add(tensor.name)
                yield Changed(tensor.location, _removal(tensor, is_input))
        if gone:
            _remove_weights(graph, gone)


@_if_all_is_indexed
def remove_functions(job: Job) -> Iterator[Note]:
    model, reported = job.model, job.subjects(Graph)
    reasons = dict(_reasons_to_keep(model, reported))
    staying = {*model.functions} - {*reported} | reasons.keys()
    kept = {each for functions in order.components(staying, callees) for each in functions}
    edits.remove(model.proto.functions, (each.proto for each in reported if each not in kept))
    for function in reported:
        if function in kept:
            yield Left(function.location, reasons.get(function, "a function that stays calls it"))
        else:
            yield Changed(function.location, "removed the function")


@_if_all_is_indexed
def remove_imports(job: Job) -> Iterator[Note]:
    model, reported = job.model, set(job.subjects(str))
    defined = {normal_domain(text(each.domain)) for each in model.proto.functions}
    lacks_import = any(node.opset is None for node in model.nodes())
    gone = set()
    for domain in unused_imports(model):
        if (location := import_location(model, domain)) not in reported:
            continue
        if domain in defined:
            yield Left(location, "a function is still defined in this domain")
        elif lacks_import:
            yield Left(location, "it may be meant for the node that lacks an import")
        else:
            gone.add(domain)
            yield Changed(location, f"removed the import of version {model.opsets[domain]}")
    edits.remove_where(model.proto.opset_import, lambda entry: text(entry.domain) in gone)


def _quantization_parameters(model: Model) -> set[str]:
    graphs = (each.proto for each in model.stored_graphs if isinstance(each.proto, GraphProto))
    annotations = (each for graph in graphs for each in graph.quantization_annotation)
    return {
        text(entry.value) for each in annotations for entry in each.quant_parameter_tensor_names
    }


def _removal(tensor: Tensor, is_input: bool) -> str:
    said = "removed the initializer and its input" if is_input else "removed the initializer"
    if external := tensor.external:
        return f"{said}; its {byte_size(tensor.nbytes)} stay in {quoted(external.location)}"
    return f"{said} ({byte_size(tensor.nbytes)})"


def _remove_weights(graph: Graph, names: set[str]) -> None:
    assert isinstance(graph.proto, GraphProto)
    for entries in (graph.proto.initializer, graph.proto.input, graph.proto.value_info):
        edits.remove_where(entries, lambda entry: text(entry.name) in names)
    edits.remove_where(graph.proto.sparse_initializer, lambda each: text(each.values.name) in names)


def _reasons_to_keep(model: Model, functions: Iterable[Graph]) -> Iterator[tuple[Graph, str]]:
    """Removing these would settle, by chance, a fault that is for the author to settle."""
    unresolved = [node for node in model.nodes() if not node.schema and not node.function]
    names, domains = {node.op_type for node in unresolved}, {node.domain for node in unresolved}
    definitions = defaultdict(list)
    for function in model.functions:
        definitions[function.location].append(function)
    for function in functions:
        assert isinstance(function.proto, FunctionProto)
        if len(definitions[function.location]) > 1:
            yield function, "it is defined more than once, and either may be the right one"
        elif function.name in names or normal_domain(text(function.proto.domain)) in domains:
            yield function, "a node whose operator is not defined may be meant to call it"
