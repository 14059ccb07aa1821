"""Repairing a model in memory, rule by rule, until nothing changes."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path

from onnxlint.api.catalog import FIXES
from onnxlint.api.rule import Subject
from onnxlint.errors import Error
from onnxlint.fixes.repair import Changed, Job, Note
from onnxlint.fixes.repairs import REPAIRS
from onnxlint.host import findings
from onnxlint.host.blame import explain_exception
from onnxlint.host.findings import Place
from onnxlint.host.linter import Linter
from onnxlint.host.loading import index_and_infer
from onnxlint.host.one_pass import run_rules
from onnxlint.host.selection import ActiveRule, activate
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model, file_of
from onnxlint.index.tensor import Tensor
from onnxlint.phrases import listed

_MOST_ROUNDS = 200  # A guard against two repairs that undo one another.


class Repairer:
    """Works on one model, as the settings would have the file at `path` linted."""

    def __init__(self, linter: Linter, path: Path | None, unsafe: bool) -> None:
        self.changes: dict[str, list[Note]] = {}  # By rule.
        self.left: dict[str, list[Note]] = {}
        self._plan = plan = linter.plan(path)
        self._unsafe = unsafe
        selected = {each.rule.name: each for each in plan.rules}
        self._suppressors = [each for each in linter.suppressors if each.applies_to(path, selected)]
        self._repairable = [
            selected[name]
            for name in REPAIRS
            if name in selected and (unsafe or not FIXES[name].unsafe)
        ]
        # Selecting only the rule to repair must not switch off those that would see the damage.
        defaults = (activate(rule, {}) for rule in linter.plugins.rules.values() if rule.default)
        self._guards = {
            each.rule.name: each for each in (*defaults, *plan.rules) if each.severity == "error"
        }
        self._suppressed: set[Hashable] = set()
        self._old_errors: Counter[Hashable] = Counter()

    def repair(self, model: Model) -> Model:
        """Edits the proto of `model`, and returns its new index."""
        # This also notes the suppressed places, before any of them is moved or renamed.
        if not list(self._places(model, self._repairable)):
            return model
        self._old_errors = Counter(map(_anchored, self._places(model, self._guards.values())))
        for _ in range(_MOST_ROUNDS):
            self.left = {}
            if not any(self._apply(model, active) for active in self._repairable):
                return model
            model = index_and_infer(file_of(model), self._plan.dims)
        raise Error(f"internal error: the repairs of {listed(self.changes)} do not come to an end")

    def require_no_new_error(self, result: Model) -> None:
        old = self._old_errors.copy()
        for place in self._places(result, self._guards.values()):
            old[_anchored(place)] -= 1
            if old[_anchored(place)] < 0:
                raise Error(
                    f"wrote nothing, as the result would have a new error: {place.identity.rule} "
                    f"at {place.location}: {place.report.message}. Mend that first, or hold back "
                    f"the repair of {listed(self.changes, 'or')} with --ignore"
                )

    def _apply(self, model: Model, active: ActiveRule) -> bool:
        """Whether the rule's repair changed the model."""
        name, plan = active.rule.name, self._plan
        reports = [place.report for place in self._places(model, [active])]
        job = Job(model, reports, plan.targets, plan.dims, self._unsafe)
        notes = list(REPAIRS[name](job)) if reports else []
        for note in notes:
            told = self.changes if isinstance(note, Changed) else self.left
            told.setdefault(name, []).append(note)
        return any(isinstance(note, Changed) for note in notes)

    def _places(self, model: Model, rules: Iterable[ActiveRule]) -> Iterator[Place]:
        """Those that no `[[suppress]]` covers. A baseline lists debts, and protects nothing."""
        for run in run_rules(model, rules, self._plan.targets):
            if run.error:
                reason = explain_exception(run.error)
                raise Error(f"rule {run.rule.name} failed at {run.failed_at}: {reason}")
            for place in findings.places(run.rule.name, run.severity, run.reports):
                if any(each.covers(place) for each in self._suppressors):
                    self._suppressed.add(_anchored(place))
                elif not self._suppressed or _anchored(place) not in self._suppressed:
                    yield place


def _anchored(place: Place) -> Hashable:
    return place.identity.rule, _anchor(place.report.subject), place.report.key


def _anchor(subject: Subject | str) -> Hashable:
    """What no repair changes about a place: not a node's name or position, nor a value's role."""
    if isinstance(subject, Node):
        outputs = tuple(value.name for value in subject.outputs if value)
        return _anchor(subject.graph), subject.op_type, outputs
    if isinstance(subject, Value):
        return _anchor(subject.graph), subject.name
    if isinstance(subject, Tensor):
        owner = subject._owner
        assert isinstance(owner, Graph | Node)
        return _anchor(owner), subject.name
    if isinstance(subject, Graph) and subject.owner:
        return _anchor(subject.owner), subject.attribute
    return subject if isinstance(subject, str) else subject.location
