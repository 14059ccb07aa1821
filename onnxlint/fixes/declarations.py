"""Dropping the entries of `value_info` that the graph itself refutes."""

from collections import defaultdict
from collections.abc import Iterator, Set
from copy import deepcopy

from onnxlint.api.context import ModelContext, Report
from onnxlint.fixes import edits
from onnxlint.fixes.originals import Originals
from onnxlint.fixes.repair import Changed, Job, Left, Note
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Remark
from onnxlint.phrases import quoted

_TYPE_CHOOSERS = frozenset({"to", "dtype", "output_dtype"})  # Attributes, such as Cast's.


def drop_stale_entries(job: Job) -> Iterator[Note]:
    originals = Originals(job.model)
    found = [(report, value) for report in job.reports if (value := _value_of(report))]
    disputed = {report.group for report, value in found if _has_disputed_type(value)}
    suspects: dict[Value, Value] = {}  # As stored, and as inferred.
    for report, value in found:
        graph = originals.of(value.graph)
        if value.is_input or value.is_output:
            yield Left(value.location, "callers rely on it, and the graph may be what is wrong")
        elif report.group in disputed and not job.unsafe:
            reason = "the node that sets this type may be what is wrong; --unsafe drops the entry"
            yield Left(value.location, reason)
        elif graph:
            suspects[graph.values[value.name]] = value

    refuted = _refuted_alone(job, suspects.keys()) if suspects else set()
    stale = defaultdict(set)
    for report in job.reports:
        # The scope that defines a value has the say on it, so a subgraph's entry can always go.
        scope, name = report.subject, report.key
        if isinstance(scope, Graph) and name and (graph := originals.of(scope)):
            stale[graph].add(name)
            yield Changed(scope.location, f"dropped the declaration of the outer {quoted(name)}")
    for stored, value in suspects.items():
        if stored in refuted:
            stale[stored.graph].add(stored.name)
            entry = f"{quoted(value.name)} as {value.declared_type}"
            yield Changed(value.location, f"dropped the declaration of {entry}")
        else:
            yield Left(value.location, "only another declaration refutes it; either may be stale")
    for graph, names in stale.items():
        edits.undeclare(graph, names)


def _value_of(finding: Report | Remark) -> Value | None:
    subject = finding.subject
    if isinstance(subject, Node):
        return next((each for each in subject.outputs if each and each.name == finding.key), None)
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


def _refuted_alone(job: Job, suspects: Set[Value]) -> set[Value]:
    """The declarations that are still contradicted when no other entry is believed."""
    ctx = ModelContext(job.model, job.targets)
    proto = deepcopy(job.model.proto)
    graphs = list(job.model.stored_graphs)
    for graph, copy in zip(graphs, ctx.load(proto).stored_graphs, strict=True):
        edits.undeclare(copy, {name for name, each in graph.values.items() if each not in suspects})
    twin = ctx.load(proto, dims=job.dims)
    real = dict(zip(twin.stored_graphs, graphs, strict=True))
    originals = Originals(twin)
    contradictions = (*twin.remarks("declared-type-mismatch"), *twin.remarks("stale-shape"))
    return {
        real[stored].values[value.name]
        for value in filter(None, map(_value_of, contradictions))
        if (stored := originals.of(value.graph)) in real
    }
