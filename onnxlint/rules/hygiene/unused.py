"""Nodes, weights and functions that the model does not need."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from onnx import FunctionProto, GraphProto

from onnxlint import Context, FixContext, Graph, Model, Node, Tensor, Value, rule
from onnxlint.index import order
from onnxlint.opsets import normal_domain
from onnxlint.phrases import byte_size, quoted
from onnxlint.reading.strings import text
from onnxlint.rules import edits
from onnxlint.rules.producers import fitted
from onnxlint.rules.wiring import is_miswired

T = TypeVar("T")


@rule("dead-node", on=Model, family="hygiene", severity="info")
def dead_node(model: Model, ctx: Context) -> None:
    """No output depends on a node.

    A runtime still needs a kernel for it, and may still run it.
    """
    dead = [node for graph in model.stored_graphs for node in _dead_nodes(graph)]
    if not dead or ctx.cached(is_miswired):
        return
    for node in dead:
        message = f"no output depends on this {node.op_type}"
        edits.report_unused(ctx, node, message, "remove it, or make its result an output")


@dead_node.fix(order=edits.REMOVAL)
def remove_dead_nodes(nodes: Sequence[Node], ctx: FixContext) -> None:
    """Removes the node."""
    if not edits.sees_every_use(ctx):
        return
    reported = set(nodes)
    for graph in dict.fromkeys(node.graph for node in nodes):
        dead = _dead_nodes(graph)
        kept = _with_needs((node for node in dead if node not in reported), order.predecessors)
        gone = [node for node in dead if node not in kept]
        edits.remove(graph.proto.node, (node.proto for node in gone))
        edits.undeclare(graph, {value.name for node in gone for value in node.outputs if value})
        for node in dead:
            if node not in kept:
                ctx.changed(node, f"removed the {node.op_type}")
            elif node in reported:
                ctx.left(node, "a suppressed node depends on it")


@rule("unused-initializer", on=Model, family="hygiene", severity="info")
def unused_initializer(model: Model, ctx: Context) -> None:
    """Nothing reads an initializer. It makes the file larger, and ONNX Runtime warns on loading."""
    unused = [
        tensor
        for graph in model.stored_graphs
        for tensor in graph.initializers
        if _is_unread(graph.values[tensor.name])
    ]
    if not unused or ctx.cached(is_miswired):
        return
    hint = f"remove what is unused, to save {byte_size(sum(tensor.nbytes for tensor in unused))}"
    for tensor in unused:
        edits.report_unused(ctx, tensor, f"nothing reads {quoted(tensor.name)}", hint)


@unused_initializer.fix(order=edits.REMOVAL)
def remove_initializers(tensors: Sequence[Tensor], ctx: FixContext) -> None:
    """Removes the initializer."""
    if not edits.sees_every_use(ctx):
        return
    reported = set(tensors)
    annotated = _quantization_parameters(ctx.model)
    for graph in ctx.model.stored_graphs:
        gone = set()
        for tensor in filter(reported.__contains__, graph.initializers):
            is_input = graph.values[tensor.name].is_input
            if tensor.name in annotated:
                ctx.left(tensor, "a quantization annotation refers to it")
            elif is_input and graph.owner:
                ctx.left(tensor, "it is also an input of the subgraph")
            elif is_input and not ctx.unsafe:
                ctx.left(tensor, "it is also an input; --unsafe removes both")
            else:
                gone.add(tensor.name)
                removed = "the initializer and its input" if is_input else "the initializer"
                ctx.changed(tensor, f"removed {removed} ({byte_size(tensor.nbytes)})")
        if gone:
            _remove_weights(graph, gone)


@rule("unused-function", on=Model, family="hygiene", severity="info")
def unused_function(model: Model, ctx: Context) -> None:
    """The main graph does not call a local function, directly or through others."""
    called = model.calls.times_inlined()
    for function in model.functions:
        if function not in called:
            message = f"nothing calls {quoted(function.name)}"
            edits.report_unused(ctx, function, message, "remove it")


@unused_function.fix(order=edits.REMOVAL)
def remove_functions(functions: Sequence[Graph], ctx: FixContext) -> None:
    """Removes the function."""
    if not edits.sees_every_use(ctx):
        return
    reasons = dict(_reasons_to_keep(ctx.model, functions))
    staying = {*ctx.model.functions} - {*functions} | reasons.keys()
    kept = _with_needs(
        staying, lambda function: (node.function for node in function.all_nodes() if node.function)
    )
    edits.remove(ctx.model.proto.functions, (function.proto for function in {*functions} - kept))
    for function in functions:
        if function in kept:
            ctx.left(function, reasons.get(function, "a function that stays calls it"))
        else:
            ctx.changed(function, "removed the function")


@rule("initializer-as-input", on=Model, family="hygiene", severity="info")
def initializer_as_input(model: Model, ctx: Context) -> None:
    """A weight is also an input of the model, so callers may replace it.

    Runtimes then cannot fold or fuse it, and onnxlint cannot rely on its values. Up to IR version 3
    this was required, and is not reported.
    """
    for value in model.overridable_weights:
        ctx.report(
            value,
            f"the weight {quoted(value.name)} is also an input",
            hint=fitted(
                model,
                "remove it from the inputs",
                pytorch="in PyTorch, set `keep_initializers_as_inputs=False`",
            ),
            group="all",
        )


@initializer_as_input.fix(unsafe=True, order=edits.STRUCTURE)
def unlist_weights(weights: Sequence[Value], ctx: FixContext) -> None:
    """Removes the weight from the inputs."""
    names = {value.name for value in weights}
    edits.remove_where(ctx.model.proto.graph.input, lambda info: text(info.name) in names)
    for value in weights:
        ctx.changed(value, "removed the weight from the inputs")


def _is_unread(value: Value) -> bool:
    return not value.uses and not value.is_output


def _dead_nodes(graph: Graph) -> list[Node]:
    """The nodes that no output of `graph` depends on, in file order."""
    # Apart from cycles, whatever is dead leads to a result that nothing reads.
    if not any(v.producer and not v.is_output for v in graph.values.values() if not v.uses):
        return []
    last = filter(None, (value.producer for value in graph.outputs))
    live = _with_needs(last, order.predecessors)
    return [node for node in graph.nodes if node not in live]


def _with_needs(items: Iterable[T], needs: Callable[[T], Iterable[T]]) -> set[T]:
    return {item for component in order.components(items, needs) for item in component}


def _quantization_parameters(model: Model) -> set[str]:
    graphs = (graph.proto for graph in model.stored_graphs if isinstance(graph.proto, GraphProto))
    notes = (note for graph in graphs for note in graph.quantization_annotation)
    return {text(entry.value) for note in notes for entry in note.quant_parameter_tensor_names}


def _remove_weights(graph: Graph, names: set[str]) -> None:
    assert isinstance(graph.proto, GraphProto)
    for entries in (graph.proto.initializer, graph.proto.input, graph.proto.value_info):
        edits.remove_where(entries, lambda entry: text(entry.name) in names)
    edits.remove_where(graph.proto.sparse_initializer, lambda each: text(each.values.name) in names)


def _reasons_to_keep(model: Model, functions: Iterable[Graph]) -> Iterator[tuple[Graph, str]]:
    """Removing these would settle, by chance, a fault that is for the author to settle."""
    unresolved = [node for node in model.nodes() if not node.schema and not node.function]
    names, domains = {node.op_type for node in unresolved}, {node.domain for node in unresolved}
    definitions = Counter(function.location for function in model.functions)
    for function in functions:
        assert isinstance(function.proto, FunctionProto)
        if definitions[function.location] > 1:
            yield function, "it is defined more than once, and either may be the right one"
        elif function.name in names or normal_domain(text(function.proto.domain)) in domains:
            yield function, "a node whose operator is not defined may be meant to call it"
