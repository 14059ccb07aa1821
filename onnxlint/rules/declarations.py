"""Declarations that the graph refutes. The two rules are of two families, and share a fix."""

from collections import defaultdict
from collections.abc import Sequence, Set
from copy import deepcopy

from onnxlint import Context, FixContext, Graph, Model, Node, Value, rule
from onnxlint.phrases import quoted
from onnxlint.rules import edits
from onnxlint.rules.remarks import report_remarks
from onnxlint.rules.wiring import is_miswired

_TYPE_CHOOSERS = frozenset({"to", "dtype", "output_dtype"})  # Attributes, such as Cast's.


@rule("declared-type-mismatch", on=Model, family="validity", severity="error")
def declared_type_mismatch(model: Model, ctx: Context) -> None:
    """A value is declared with one type or shape, and computed with another.

    Editing a graph, for example to change an input's size, leaves the old entries in `value_info`
    and in the outputs. All that follow from one cause are a single finding.
    """
    report_remarks(ctx, "declared-type-mismatch")


@rule("stale-shape", on=Model, family="shapes", severity="warning")
def stale_shape(model: Model, ctx: Context) -> None:
    """A declared shape is not the one that the graph computes, though `onnx.checker` cannot tell.

    Runtimes and converters optimize by declared shapes, so a wrong one can fail a run or mislead a
    caller. Correct the output's declaration, or remove the entry from `value_info`. Where the
    checker does see the contradiction, it is the error `declared-type-mismatch`.
    """
    report_remarks(ctx, "stale-shape")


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
    chooses = value.producer and not _TYPE_CHOOSERS.isdisjoint(value.producer.attributes)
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
    contradictions = (*twin.remarks("declared-type-mismatch"), *twin.remarks("stale-shape"))
    return {
        real[stored].values[value.name]
        for value in filter(None, (_value_of(each.subject, each.key) for each in contradictions))
        if (stored := value.graph.stored) in real
    }
