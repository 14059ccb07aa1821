"""Names that mean no value, or more than one."""

from onnxlint import Context, Graph, Model, Node, Tensor, Value, rule
from onnxlint.opsets import FIRST_WITH_DEFAULTS
from onnxlint.phrases import listed, nearest, quoted
from onnxlint.rules.wiring import defined_before
from onnxlint.rules.wording import called

# Looking for a near match costs time for each name in scope, so only the first few get one.
_SUGGESTIONS = 10


@rule(
    "undefined-value",
    on=Model,
    family="validity",
    severity="error",
    defers_to=["broken-float16-conversion"],
)
def undefined_value(model: Model, ctx: Context) -> None:
    """A node reads, or a graph returns, a name that nothing defines.

    A node or an initializer was removed or renamed and its readers were not. A subgraph can read
    the values of the graphs around it, but not the other way round, and a function reads only its
    inputs.
    """
    undefined = [
        value
        for graph in model.stored_graphs
        for value in graph.values.values()
        if not value.definitions and value.name
    ]
    for number, value in enumerate(undefined):
        name = quoted(value.name)
        hint = "define it as an input, an initializer or a node's output, or correct the name"
        if number < _SUGGESTIONS and (match := _unread_lookalike(value)):
            hint = f"did you mean {quoted(match)}, which nothing reads?"
        for node in value.uses:
            if value in node.inputs:
                message = f"{node.op_type} reads {name}, which nothing defines"
                ctx.report(node, message, hint=hint, group=value.name, key=value.name)
        if value.is_output:
            message = f"the output {name} is not computed by any node"
            ctx.report(value, message, hint=hint, group=value.name)


@rule(
    "value-defined-twice",
    on=Graph,
    family="validity",
    severity="error",
    defers_to=["broken-float16-conversion"],
)
def value_defined_twice(graph: Graph, ctx: Context) -> None:
    """One name is given to two inputs, initializers or results in one graph.

    Each name is assigned once. The exception is an input of the main graph, for which an
    initializer may give a default.
    """
    may_default = graph.kind == "main" or ctx.model.ir_version < FIRST_WITH_DEFAULTS
    for value in graph.values.values():
        if len(value.definitions) < 2 or not value.name:
            continue
        if may_default and [type(each) for each in value.definitions] == [Graph, Tensor]:
            continue
        last = value.definitions[-1]
        ctx.report(
            last if isinstance(last, Node | Tensor) else value,
            f"{quoted(value.name)} is defined {len(value.definitions)} times: "
            + listed(map(_described, value.definitions)),
            hint="rename all but one, along with their readers",
            key=value.name,
        )


@rule("shadowed-value", on=Graph, family="validity", severity="error")
def shadowed_value(graph: Graph, ctx: Context) -> None:
    """A node in a subgraph assigns a name that an enclosing graph has already defined.

    Outer names are visible in a subgraph, so single assignment holds across scopes. Merging two
    models without prefixing their names is the usual cause.
    """
    if graph.owner is None:
        return
    for value in graph.values.values():
        if value.producer and (outer := defined_before(value.name, graph.owner)):
            ctx.report(
                value.producer,
                f"{value.producer.op_type} assigns {quoted(value.name)}, which is already defined "
                f"at {(outer.producer or outer).location}",
                hint="rename it in the subgraph",
                key=value.name,
            )


@rule(
    "outer-value-returned",
    on=Graph,
    family="validity",
    severity="error",
    defers_to=["broken-float16-conversion"],
)
def outer_value_returned(graph: Graph, ctx: Context) -> None:
    """A subgraph names a value of an enclosing graph as its output."""
    for value in graph.outputs:
        if value.graph is not graph:
            ctx.report(
                graph,
                f"the subgraph returns {quoted(value.name)}, which belongs to an enclosing graph",
                hint="pass it through an Identity node in the subgraph",
                key=value.name,
            )


@rule("no-outputs", on=Model, family="validity", severity="error")
def no_outputs(model: Model, ctx: Context) -> None:
    """The main graph has no outputs, so there is nothing that a runtime could compute."""
    if not model.graph.outputs:
        ctx.report(model.graph, "the graph has no outputs", hint="declare the results as outputs")


def _described(definition: Graph | Tensor | Node) -> str:
    if isinstance(definition, Node):
        return f"by {called(definition)}"
    return "as an input" if isinstance(definition, Graph) else "as an initializer"


def _unread_lookalike(missing: Value) -> str | None:
    values = missing.graph.values.values()
    unread = [
        each.name for each in values if each.definitions and not (each.uses or each.is_output)
    ]
    return nearest(missing.name, unread[:1000], cutoff=0.75)
