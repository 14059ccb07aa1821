"""Running rules over one model: one walk, and a table from what it meets to who wants it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from onnxlint.api.context import ANYWHERE, Context, Report
from onnxlint.api.result import SEVERITIES, Severity
from onnxlint.api.rule import Subject
from onnxlint.api.target import Target
from onnxlint.host.selection import ActiveRule
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model
from onnxlint.index.tensor import Tensor
from onnxlint.opsets.names import spellings
from onnxlint.opsets.registry import onnx_history

Crash = tuple[BaseException, str]  # What a rule raised, and at which location.
Visitor = tuple[ActiveRule, Context]


class RuleRun:
    """What came of one rule on one model."""

    def __init__(self, active: ActiveRule, context: Context, crash: Crash | None) -> None:
        self._active = active
        self.rule = active.rule
        self.reports = context._reports
        self.companions = context._companions
        self.error = crash[0] if crash else None
        self.failed_at = crash[1] if crash else ""

    def severity(self, report: Report) -> Severity:
        own = report.severity if self._active.has_own_severity else None
        return own or self._active.severity


def run_rules(
    model: Model, rules: Iterable[ActiveRule], targets: Sequence[Target]
) -> list[RuleRun]:
    """Only of the rules that reported, raised, or found a file beside the model: few of them do."""
    shared: dict[Any, Any] = {}
    visitors = [(active, Context(model, targets, [], shared)) for active in rules]
    crashes = _walk(model, visitors)
    runs = [
        RuleRun(active, context, crashes.get(context))
        for active, context in visitors
        if context._reports or context._companions or context in crashes
    ]
    for run in runs:
        if run.reports and run.rule.defers_to:
            _drop_repeats(run, runs)
    return runs


def _walk(model: Model, visitors: Sequence[Visitor]) -> dict[Context, Crash]:
    crashes: dict[Context, Crash] = {}
    by_subject: dict[type, list[Visitor]] = defaultdict(list)
    for visitor in visitors:
        by_subject[visitor[0].rule.on].append(visitor)

    def visit(wanted: Sequence[Visitor], subject: Subject) -> None:
        for active, context in wanted:
            if context not in crashes:  # A rule is not called again after raising.
                try:
                    active.check(subject, context)
                except (Exception, SystemExit) as error:
                    crashes[context] = error, subject.location

    @cache
    def of_node(domain: str, op_type: str, malformed: bool, has_schema: bool) -> list[Visitor]:
        # A rule for one of ONNX's operators may rely on what its schema guarantees.
        is_unfit = malformed or (not has_schema and bool(onnx_history(domain, op_type)))
        names = set(() if is_unfit else spellings(domain, op_type))
        return [(a, c) for a, c in by_subject[Node] if not a.rule.ops or names & set(a.rule.ops)]

    visit(by_subject[Model], model)
    for graph in model.graphs:
        visit(by_subject[Graph], graph)
        for node in graph.nodes if by_subject[Node] else ():
            if wanted := of_node(node.domain, node.op_type, node._malformed, bool(node.schema)):
                visit(wanted, node)
        for kind, subjects in ((Value, graph.values.values()), (Tensor, graph.tensors)):
            if wanted := by_subject[kind]:
                for subject in subjects:
                    visit(wanted, subject)
    return crashes


def _drop_repeats(run: RuleRun, runs: Sequence[RuleRun]) -> None:
    """A milder finding stands in for none, or turning one rule down would silence another."""
    said = {
        (place, milder)
        for other in runs
        if run.rule._defers_to(other.rule)
        for report in other.reports
        for place in (report.subject, ANYWHERE)
        for milder in SEVERITIES[SEVERITIES.index(other.severity(report)) :]
    }
    run.reports = [each for each in run.reports if (each.cause, run.severity(each)) not in said]
