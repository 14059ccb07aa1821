"""Running rules over one model: one walk, and a table from what it meets to who wants it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import Any

from onnxlint.api.context import ANYWHERE, Context, Report
from onnxlint.api.result import SEVERITIES, Severity
from onnxlint.api.target import Target
from onnxlint.host.selection import ActiveRule
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model
from onnxlint.index.tensor import Tensor
from onnxlint.opsets.names import spellings
from onnxlint.opsets.registry import onnx_history


class RuleRun:
    """One rule at work on one model."""

    __slots__ = ("_active", "check", "context", "error", "failed_at", "reports", "rule")

    def __init__(
        self, active: ActiveRule, model: Model, targets: Sequence[Target], shared: dict[Any, Any]
    ) -> None:
        self._active = active
        self.rule = rule = active.rule
        self.reports: list[Report] = []
        self.error: BaseException | None = None  # It is not called again after raising.
        self.failed_at = ""
        self.context = Context(model, targets, self.reports, shared)
        self.check = partial(rule.check, **active.options) if active.options else rule.check

    def severity(self, report: Report) -> Severity:
        own = report.severity if self._active.has_own_severity else None
        return own or self._active.severity


def run_rules(
    model: Model, rules: Iterable[ActiveRule], targets: Sequence[Target]
) -> list[RuleRun]:
    shared: dict[Any, Any] = {}
    runs = [RuleRun(active, model, targets, shared) for active in rules]
    by_subject: dict[type, list[RuleRun]] = defaultdict(list)
    for run in runs:
        by_subject[run.rule.on].append(run)

    @cache
    def node_runs(domain: str, op_type: str, malformed: bool, has_schema: bool) -> list[RuleRun]:
        # A rule for one of ONNX's operators may rely on what its schema guarantees.
        is_unfit = malformed or (not has_schema and bool(onnx_history(domain, op_type)))
        names = set(() if is_unfit else spellings(domain, op_type))
        return [run for run in by_subject[Node] if not run.rule.ops or names & set(run.rule.ops)]

    _visit(by_subject[Model], model)
    for graph in model.graphs:
        _visit(by_subject[Graph], graph)
        for node in graph.nodes:
            if wanted := node_runs(node.domain, node.op_type, node._malformed, bool(node.schema)):
                _visit(wanted, node)
        for kind, subjects in ((Value, graph.values.values()), (Tensor, graph.tensors)):
            if wanted := by_subject[kind]:
                for subject in subjects:
                    _visit(wanted, subject)
    for run in runs:
        if run.reports and run.rule.defers_to:
            _drop_repeats(run, runs)
    return runs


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


def _visit(runs: Sequence[RuleRun], subject: Model | Graph | Node | Value | Tensor) -> None:
    for run in runs:
        if run.error is None:
            try:
                run.check(subject, run.context)
            except (Exception, SystemExit) as error:
                run.error, run.failed_at = error, subject.location
