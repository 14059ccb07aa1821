"""Declarations that the graph refutes. The two rules are of two families, and share a fix."""

from collections import defaultdict
from collections.abc import Sequence, Set
from copy import deepcopy

from onnxlint import Context, FixContext, Graph, Model, Node, Observation, Value, rule
from onnxlint.observations import Axis, Contradiction, FrozenState
from onnxlint.phrases import quoted
from onnxlint.rules import edits, observed
from onnxlint.rules.wiring import is_miswired

_TYPE_CHOOSERS = ("dtype", "output_dtype", "to")  # Attributes, such as Cast's.
_STALE = "remove the stale entry from value_info, or correct it"


@rule(
    "declared-type-mismatch",
    on=Model,
    family="validity",
    severity="error",
    defers_to=["broken-float16-conversion"],
)
def declared_type_mismatch(model: Model, ctx: Context) -> None:
    """A value is declared with one type or shape, and computed with another.

    Editing a graph, for example to change an input's size, leaves the old entries in `value_info`
    and in the outputs. All that follow from one cause are a single finding.
    """
    for seen in model.observations(Contradiction):
        if seen.effect == "fails":
            _report_contradiction(seen, ctx)


@rule("stale-shape", on=Model, family="shapes", severity="warning")
def stale_shape(model: Model, ctx: Context) -> None:
    """A declared shape is not the one that the graph computes, though `onnx.checker` cannot tell.

    Runtimes and converters optimize by declared shapes, so a wrong one can fail a run or mislead a
    caller. Correct the output's declaration, or remove the entry from `value_info`. Where the
    checker does see the contradiction, it is the error `declared-type-mismatch`.
    """
    for seen in model.observations(Contradiction):
        if seen.effect == "runs":
            _report_contradiction(seen, ctx)
    for state in model.observations(FrozenState):
        value, second = state.detail
        message = (
            f"{quoted(value.name)} is declared as {value.declared_type} in the loop's body, but is "
            f"{second} on the second iteration; ONNX Runtime goes on computing with the "
            "declared shape"
        )
        hint = "declare the size that changes by name"
        observed.report(ctx, state, message, hint, key=value.name)
    for axis in model.observations(Axis):
        if not axis.detail.value.is_output:
            hint = "remove the entries in value_info from before the input was made dynamic"
            observed.report_dynamic(ctx, axis, hint)


def _report_contradiction(seen: Observation[Contradiction], ctx: Context) -> None:
    value, declared, inferred, is_of_shape, cause = seen.detail
    hint = "correct the declared type" if value.is_input or value.is_output else _STALE
    if isinstance(seen.subject, Graph):
        origin, hint = " here, but outside it is", _STALE
    elif (node := value.producer) is None:
        origin = ", but its initializer is" if value.initializer else ", but it is passed"
    elif not is_of_shape and (name := next(filter(node.attr, _TYPE_CHOOSERS), None)):
        origin = f", but the attribute `{name}` makes {node.op_type} give"
        hint = f"change `{name}` too, if the model was converted to another type; or {hint}"
    else:
        origin = f", but {node.op_type} gives"
    message = f"{quoted(value.name)} is declared as {declared}{origin} {inferred}"
    observed.report(
        ctx, seen, message, hint, group=cause.location, key=value.name, cause=cause.producer
    )


@declared_type_mismatch.fix(partial=True)
@stale_shape.fix(partial=True)
def drop_stale_entries(subjects: Sequence[Graph | Node | Value], ctx: FixContext) -> None:
    """Drops stale entries from `value_info`, but changes no input or output."""
    if is_miswired(ctx.model):
        ctx.left(ctx.model, "a faulty connection may be what is wrong; mend that first")
        return
    found = [
        (report, value)
        for report in ctx.reports
        if (value := _value_of(report.subject, report.key))
    ]
    disputed = {report.group for report, value in found if _has_disputed_type(value)}
    suspects: dict[Value, Value] = {}  # As stored, and as inferred.
    for report, value in found:
        graph = value.graph.stored
        if value.is_input or value.is_output:
            ctx.left(value, "callers rely on it, and the graph may be what is wrong")
        elif report.group in disputed and not ctx.unsafe:
            reason = "the node that sets this type may be what is wrong; --unsafe drops the entry"
            ctx.left(value, reason)
        elif graph:
            suspects[graph.values[value.name]] = value

    refuted = _refuted_alone(ctx, suspects.keys()) if suspects else set()
    stale = defaultdict(set)
    for report in ctx.reports:
        # The scope that defines a value has the say on it, so a subgraph's entry can always go.
        scope, name = report.subject, report.key
        if isinstance(scope, Graph) and name and (graph := scope.stored):
            stale[graph].add(name)
            ctx.changed(scope, f"dropped the declaration of the outer {quoted(name)}")
    for stored, value in suspects.items():
        if stored in refuted:
            stale[stored.graph].add(stored.name)
            entry = f"{quoted(value.name)} as {value.declared_type}"
            ctx.changed(value, f"dropped the declaration of {entry}")
        else:
            ctx.left(value, "only another declaration refutes it; either may be stale")
    for graph, names in stale.items():
        edits.undeclare(graph, names)


def _value_of(subject: object, key: str | None) -> Value | None:
    if isinstance(subject, Node):
        return next((each for each in subject.outputs if each and each.name == key), None)
    return subject if isinstance(subject, Value) else None


def _has_disputed_type(value: Value) -> bool:
    """A converter that relabels values and misses a Cast leaves the declaration the right one."""
    chooses = value.producer and value.producer.attributes.keys() & _TYPE_CHOOSERS
    found, declared = value.type, value.declared_type
    if not (chooses and found and declared):
        return False
    while found.kind == declared.kind and found.element and declared.element:
        found, declared = found.element, declared.element
    return found.kind != declared.kind or len({found.dtype, declared.dtype} - {None}) > 1


def _refuted_alone(ctx: FixContext, suspects: Set[Value]) -> set[Value]:
    """The declarations that are still contradicted when no other entry is believed."""
    proto = deepcopy(ctx.model.proto)
    graphs = list(ctx.model.stored_graphs)
    for graph, copy in zip(graphs, ctx.load(proto).stored_graphs, strict=True):
        edits.undeclare(copy, {name for name, each in graph.values.items() if each not in suspects})
    twin = ctx.load(proto)
    real = dict(zip(twin.stored_graphs, graphs, strict=True))
    contradicted = twin.observations(Contradiction)
    values = (_value_of(seen.subject, seen.detail.value.name) for seen in contradicted)
    return {
        real[stored].values[value.name]
        for value in filter(None, values)
        if (stored := value.graph.stored) in real
    }
