"""Running rules over one model: one walk, and a table from what it meets to who wants it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from onnxlint.api.context import ANYWHERE, Context, Project, Report
from onnxlint.api.result import SEVERITIES, Severity
from onnxlint.api.rule import Subject
from onnxlint.api.target import BaseTarget
from onnxlint.host.selection import ActiveRule
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model
from onnxlint.index.tensor import Tensor
from onnxlint.opsets.names import spellings
from onnxlint.opsets.registry import onnx_history

Visitor = tuple[int, Callable[..., None]]  # A rule's position in its table, and its check.
_ALONE = Project()


class RuleRun:
    """What came of one rule on one model."""

    def __init__(
        self, active: ActiveRule, model: Model, targets: Sequence[BaseTarget], project: Project
    ) -> None:
        self._active = active
        self.rule = active.rule
        self.reports: list[Report] = []
        self.context = Context(model, targets, project, self.reports)
        self.error: BaseException | None = None
        self.failed_at = ""  # The location at which it raised that.

    def severity(self, report: Report) -> Severity:
        own = report.severity if self._active.has_own_severity else None
        return own or self._active.severity


class RuleTable:
    """Rules, sorted by what they visit. One table serves any number of models."""

    def __init__(self, rules: Iterable[ActiveRule]) -> None:
        self.rules = list(rules)
        self._by_subject: dict[type, list[Visitor]] = defaultdict(list)
        for position, active in enumerate(self.rules):
            self._by_subject[active.rule.on].append((position, active.check))
        self._of_node = lru_cache(maxsize=1024)(self._find_for_node)

    def run(
        self, model: Model, targets: Sequence[BaseTarget], project: Project = _ALONE
    ) -> list[RuleRun]:
        runs = [RuleRun(active, model, targets, project) for active in self.rules]
        self._walk(model, runs)
        reporting = [run for run in runs if run.reports]
        for run in reporting:
            _drop_repeats(run, reporting)
        return runs

    def _walk(self, model: Model, runs: Sequence[RuleRun]) -> None:
        by_subject, of_node = self._by_subject, self._of_node

        def visit(wanted: Sequence[Visitor], subject: Subject) -> None:
            for position, check in wanted:
                if (run := runs[position]).error is None:  # It is not called again after raising.
                    try:
                        check(subject, run.context)
                    except (Exception, SystemExit) as error:
                        run.error, run.failed_at = error, subject.location

        visit(by_subject[Model], model)
        for graph in model.graphs:
            visit(by_subject[Graph], graph)
            for node in graph.nodes:
                if wanted := of_node(node.domain, node.op_type, node._malformed, not node.schema):
                    visit(wanted, node)
            for kind, subjects in ((Value, graph.values.values()), (Tensor, graph.tensors)):
                if wanted := by_subject[kind]:
                    for subject in subjects:
                        visit(wanted, subject)

    def _find_for_node(
        self, domain: str, op_type: str, is_malformed: bool, lacks_schema: bool
    ) -> list[Visitor]:
        # A rule for one of ONNX's operators may rely on what its schema guarantees.
        is_unfit = is_malformed or (lacks_schema and bool(onnx_history(domain, op_type)))
        names = set(() if is_unfit else spellings(domain, op_type))
        return [
            (position, check)
            for position, check in self._by_subject[Node]
            if not (ops := self.rules[position].rule.ops) or names.intersection(ops)
        ]


def _drop_repeats(run: RuleRun, runs: Sequence[RuleRun]) -> None:
    """A milder finding stands in for none, or turning one rule down would silence another."""
    said = {
        (place, milder)
        for other in runs
        if other is not run
        for report in other.reports
        for place in _causes(report, run.rule._defers_to(other.rule))
        for milder in SEVERITIES[SEVERITIES.index(other.severity(report)) :]
    }
    run.reports = [own for own in run.reports if (own.cause, run.severity(own)) not in said]


def _causes(report: Report, is_deferred_to: bool) -> list[Subject | str]:
    """Those that a report speaks for. Any rule may speak for a connection."""
    connections = [str(wrong.connection) for wrong in report.mismatches]
    return [*connections, report.subject, ANYWHERE] if is_deferred_to else [*connections]
