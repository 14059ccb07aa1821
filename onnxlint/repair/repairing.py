"""Repairing a model in memory, rule by rule, until nothing changes."""

import gc
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path

from onnxlint.api.fix import FixContext, Note
from onnxlint.api.rule import Rule, Subject
from onnxlint.errors import Error
from onnxlint.host import findings
from onnxlint.host.blame import definition_of, explain_exception
from onnxlint.host.findings import Place
from onnxlint.host.linter import Linter
from onnxlint.host.loading import Loader
from onnxlint.host.one_pass import RuleTable
from onnxlint.host.selection import ActiveRule, activate
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.model import Model, file_of
from onnxlint.index.tensor import Tensor
from onnxlint.phrases import listed
from onnxlint.reading.model_file import ModelFile
from onnxlint.repair.conversion import choice, steps

OPSET = "opset"  # What a conversion is listed under, among the rules.
_MOST_ROUNDS = 200  # A guard against two repairs that undo one another.
_WORTH_COLLECTING = 5_000  # Values. A collection visits all that the calling program holds.


class Repairer:
    """Works on the model at `path`, with the rules and targets that the settings give it."""

    def __init__(self, linter: Linter, path: Path, unsafe: bool) -> None:
        self._plan = plan = linter.plan(path)
        # A repair must hold for every input that the model takes, not only for the declared ones.
        self.loader = Loader(plan.loader.operators)
        # The latest index. A caller that keeps an earlier one keeps its memory.
        self.model = self.loader.load_or_stand_in(path)
        self.changes: dict[str, list[Note]] = {}  # By rule.
        self.left: dict[str, list[Note]] = {}
        self._unsafe = unsafe
        self._project = linter.project
        selected = {active.rule.name: active for active in plan.table.rules}
        self._suppressors = [s for s in linter.suppressors if s.applies_to(path, selected)]
        fixes = {active.rule: fix for active in plan.table.rules if (fix := active.rule._fix)}
        in_order = sorted(fixes.items(), key=lambda item: item[1].order)
        self._fixes = {rule: fix for rule, fix in in_order if unsafe or not fix.manual.unsafe}
        # Selecting only the rule to repair must not switch off those that would see the damage.
        defaults = (activate(rule, {}) for rule in linter.plugins.rules.values() if rule.default)
        errors = (active for active in (*defaults, *plan.table.rules) if active.severity == "error")
        self._guards = {active.rule.name: active for active in errors}
        self._suppressed: set[Hashable] = set()
        self._old_errors: Counter[Hashable] = Counter()

    def repair(self, opset: int | None = None) -> None:
        """Edits the proto of the model, or a copy of it."""
        with_fixes = [active for active in self._plan.table.rules if active.rule in self._fixes]
        # This also notes the suppressed places, before any of them is moved or renamed.
        fixable = len(list(self._places(self.model, with_fixes)))
        if not (fixable or self._plan.targets) and opset is None:
            return
        self._old_errors = Counter(map(_anchored, self._places(self.model, self._guards.values())))
        self.model, declined = self._converted(self.model, opset)
        applied = []
        for _ in range(_MOST_ROUNDS):
            self.left = {OPSET: declined} if declined else {}
            if (rule := next(filter(self._apply, self._fixes), None)) is None:
                return
            applied.append(rule)
            self.reindex(file_of(self.model))
        endless = dict.fromkeys(applied[_MOST_ROUNDS // 2 :])
        named = listed(f"{r.name} ({definition_of(self._fixes[r].repair)})" for r in endless)
        raise Error(f"wrote nothing, as fixing {named} does not come to an end")

    def reindex(self, file: ModelFile) -> None:
        """An index is full of cycles, so the last would outlast the building of the next."""
        values = sum(len(graph.values) for graph in self.model.graphs)
        del self.model
        if values > _WORTH_COLLECTING:
            gc.collect()
        self.model = self.loader.infer(file)

    def require_no_new_error(self) -> None:
        old = self._old_errors.copy()
        for place in self._places(self.model, self._guards.values()):
            old[_anchored(place)] -= 1
            if old[_anchored(place)] < 0:
                rules = listed((name for name in self.changes if name != OPSET), "or")
                way_out = f"hold back the repair of {rules} with --ignore"
                raise Error(
                    f"wrote nothing, as the result would have a new error: {place.identity.rule} "
                    f"at {place.location}: {place.report.message}. Mend that first, or "
                    f"{'choose another --opset' if OPSET in self.changes else way_out}"
                )

    def _converted(self, model: Model, opset: int | None) -> tuple[Model, list[Note]]:
        """At `opset`, or at one that the targets take; and why it is not at such a one."""
        old, loader = model.opsets.get(""), self.loader
        if opset is None:
            converted, declined = choice.for_targets(model, loader, self._obstacles)
        else:
            converted, declined = steps.convert(model, opset, loader), []
        if converted is None or converted.opset == old:
            return model, declined
        verb = "converted" if converted.rewritten else "relabelled"
        summary = Note(model.location, f"{verb} from opset {old} to {converted.opset}")
        self.changes[OPSET] = [summary, *converted.rewritten]
        return loader.infer(converted.file), declined

    def _obstacles(self, model: Model) -> set[tuple[bool, Hashable]]:
        """What stops a target, other than the IR version, which has a repair of its own."""
        errors = (active for active in self._plan.table.rules if active.severity == "error")
        rules = [active for active in errors if active.rule.family == "targets"]
        places = self._places(model, rules) if self._plan.targets else ()
        return {
            (p.report.subject is model, (_anchored(p), p.report.variant))
            for p in places
            if p.report.variant != "ir-max"
        }

    def _apply(self, rule: Rule) -> bool:
        """Whether the rule's fix changed the model."""
        plan, model = self._plan, self.model
        involved = [a for a in plan.table.rules if a.rule is rule or rule._defers_to(a.rule)]
        reports = [p.report for p in self._places(model, involved) if p.identity.rule == rule.name]
        ctx = FixContext(
            model, plan.targets, self._project, reports, plan.loader.declared.bound, self._unsafe
        )
        if subjects := dict.fromkeys(filter(None, (_stored(r.subject) for r in reports))):
            try:
                self._fixes[rule].repair(list(subjects), ctx)
            except (Exception, SystemExit) as error:
                reason = explain_exception(error)
                raise Error(f"wrote nothing, as the fix of {rule.name} failed: {reason}") from error
        for told, notes in ((self.changes, ctx._changed), (self.left, ctx._left)):
            if notes:
                told.setdefault(rule.name, []).extend(notes)
        return bool(ctx._changed)

    def _places(self, model: Model, rules: Iterable[ActiveRule]) -> Iterator[Place]:
        """Those that no `[[suppress]]` covers. What a baseline hides is still repaired."""
        for run in RuleTable(rules).run(model, self._plan.targets, self._project):
            if run.error:
                reason = explain_exception(run.error)
                raise Error(f"rule {run.rule.name} failed at {run.failed_at}: {reason}")
            for place in findings.places(run):
                if any(suppressor.covers(place) for suppressor in self._suppressors):
                    self._suppressed.add(_anchored(place))
                elif not self._suppressed or _anchored(place) not in self._suppressed:
                    yield place


def _stored(subject: Subject | str) -> Subject | str | None:
    """Rules visit a copy of a function for each call, and editing a copy would change nothing."""
    if isinstance(subject, Node):
        return (graph := subject.graph.stored) and graph.nodes[subject.index]
    if isinstance(subject, Value):
        return (graph := subject.graph.stored) and graph.values.get(subject.name)
    if isinstance(subject, Tensor) and isinstance(holder := subject._owner, Graph | Node):
        if (stored := _stored(holder)) is holder:
            return subject
        scope = stored.graph if isinstance(stored, Node) else stored
        tensors = scope.tensors if isinstance(scope, Graph) else ()
        return next((t for t in tensors if t._owner is stored and t.name == subject.name), None)
    return subject.stored if isinstance(subject, Graph) else subject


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
