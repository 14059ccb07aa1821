"""Linting one file under a run's settings."""

import gc
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from onnx import ModelProto

from onnxlint.api.context import Acquaintances, Project
from onnxlint.api.reporter import Findings
from onnxlint.api.result import SEVERITIES, Diagnostic, Failure
from onnxlint.api.target import BaseTarget
from onnxlint.errors import Error, UnknownNameError
from onnxlint.host import findings
from onnxlint.host.baseline import Accepted, Baseline, Entry
from onnxlint.host.blame import explain_exception
from onnxlint.host.findings import Folder, Place, Shared
from onnxlint.host.loading import InputNames, Loader, collector_paused, require_known
from onnxlint.host.neighbours import Neighbours
from onnxlint.host.one_pass import RuleRun, RuleTable
from onnxlint.host.patterns import PathPatterns, relative_name
from onnxlint.host.plugins import Plugins
from onnxlint.host.selection import Scoped, Selector
from onnxlint.host.settings import Settings
from onnxlint.host.suppression import Suppressor
from onnxlint.host.targets import resolve_targets
from onnxlint.host.trust import require_trusted
from onnxlint.index.model import Model, file_of
from onnxlint.phrases import listed
from onnxlint.ranges import Declared
from onnxlint.reading.model_file import STANDARD_INPUT

FILE_FAMILY = "file"  # The only rules that run on a file that could not be read.
IN_MEMORY = "<model>"
_UNREAD = "a baseline cannot accept a file that could not be read; mend it, or exclude the model"


class Plan(NamedTuple):
    """What is done to one file."""

    table: RuleTable
    targets: Sequence[BaseTarget]
    loader: Loader
    ignores_unreadable: bool  # The user has said to ignore a rule of the `file` family.


@dataclass(eq=False, repr=False)
class Outcome:
    """What came of one file. It is plain data, and outlives the model."""

    file: str
    diagnostics: list[Diagnostic] = field(default_factory=list)
    suppressed: list[Diagnostic] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    rules: tuple[str, ...] = ()  # Those that ran to their end.
    input_names: InputNames | None = None  # Not if it is unreadable.
    suppressions: dict[int, bool] = field(default_factory=dict)  # Those that apply: were they used?
    unused_entries: list[Entry] = field(default_factory=list)
    baseline_name: str = IN_MEMORY  # What the baseline calls the file.
    new_entries: list[Entry] = field(default_factory=list)
    collected: dict[str, Any] = field(default_factory=dict)
    shared: dict[str, Shared] = field(default_factory=dict)  # By fingerprint.
    faulty: dict[str, set[str]] = field(default_factory=dict)  # Likewise.

    @classmethod
    def of(cls, path: Path | None, *failures: str) -> "Outcome":
        file = path.as_posix() if path else IN_MEMORY
        return cls(file, failures=[Failure(file, message) for message in failures])

    @property
    def path(self) -> Path | None:
        return None if self.file in (IN_MEMORY, STANDARD_INPUT) else Path(self.file)


def load_plugins(settings: Settings) -> Plugins:
    config_path = settings.config_path
    if config_path and settings.needs_trust and settings.use_plugins and settings.config.plugins:
        require_trusted(config_path)
    named = [*settings.config.plugins, *settings.more_plugins] if settings.use_plugins else ()
    return Plugins(named, settings.root, installed=settings.use_plugins)


class Linter:
    """Making one checks all the settings, before any model is read."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.plugins = load_plugins(settings)
        self.reporters = [self.plugins.reporter(name) for name in settings.formats]
        config, root = settings.config, settings.root
        self._where = where = str(settings.config_path or "--config")
        self._selector = Selector(self.plugins, lenient=not settings.use_plugins)
        self._overrides = [PathPatterns(override.files, root) for override in config.overrides]
        self._has_linted = False
        self._neighbours = Neighbours(lambda path: self.plan(path).loader.load(path))
        self.project = Project(self._neighbours.load, settings.links)
        self._plan = cache(self._make_plan)
        try:
            for overrides in [(), *((number,) for number in range(len(self._overrides)))]:
                self._plan(overrides)
        except UnknownNameError as error:
            if settings.use_plugins:
                raise
            raise Error(f"{error} (plugins are turned off)") from None
        self.suppressors = [
            Suppressor(n, entry, self._selector.matching(entry.rule, f"{where}: suppress")[1], root)
            for n, entry in enumerate(config.suppress)
        ]
        path = settings.baseline or config.baseline
        if settings.update_baseline and not path:
            raise Error(
                "--update-baseline needs --baseline FILE, or `baseline` in the configuration"
            )
        self.baseline = Baseline(path, may_be_new=settings.update_baseline) if path else None

    def plan(self, path: Path | None) -> Plan:
        return self._plan(tuple(n for n, files in enumerate(self._overrides) if files.match(path)))

    def load(self, path: Path) -> Model:
        """For a command about one model, which must have what the flags declare."""
        model = self.plan(path).loader.load(path)
        require_known(self.settings.flags.declared, [InputNames.of(model)])
        return model

    def lint(self, source: Path | ModelProto) -> Outcome:
        """Never raises: what goes wrong with one file must not hide the others."""
        path = source if isinstance(source, Path) else None
        if self._has_linted:
            # The index of the model before is full of cycles, and all of it is young.
            gc.collect(0)
        self._has_linted = True
        try:
            with collector_paused():
                kept = self._neighbours.find(path) if path else None
                model = kept or self.plan(path).loader.load_or_stand_in(source)
                model.path = model.path and path  # Findings spell it as the user did.
                outcome = self.lint_model(model, path)
                if model.cached(Acquaintances).loaded:
                    self._neighbours.keep(model)
                return outcome
        except Exception as error:
            bug = "" if isinstance(error, Error) else "internal error: "
            return Outcome.of(path, bug + explain_exception(error))

    def lint_model(self, model: Model, path: Path | None) -> Outcome:
        """Lints `model` as the settings would have the file at `path` linted."""
        plan, unreadable = self.plan(path), file_of(model).unreadable
        table = plan.table
        if unreadable:
            table = RuleTable(active for active in table.rules if active.rule.family == FILE_FAMILY)
        runs = table.run(model, plan.targets, self.project)
        outcome = Outcome.of(path, *_rule_failures(runs))
        outcome.rules = tuple(run.rule.name for run in runs if not run.error)
        by_rule = [list(findings.places(run)) for run in runs if run.reports]
        if unreadable and not by_rule and not plan.ignores_unreadable:
            # The rule that would say so was not selected, but those that were could not run.
            outcome.failures.append(Failure(outcome.file, str(unreadable)))
        # Only a finding's fingerprint needs the name.
        name = relative_name(path, self.settings.root) if path and by_rule else IN_MEMORY
        folder = Folder(outcome.file, name)
        self._sift(by_rule, path, folder, outcome)
        outcome.shared, outcome.faulty = folder.shared, folder.faulty
        others = model.cached(Acquaintances)
        outcome.diagnostics.sort(key=lambda diagnostic: SEVERITIES.index(diagnostic.severity))
        if not (unreadable and (outcome.diagnostics or outcome.failures)):
            outcome.input_names = InputNames.of(model, *others.loaded.values())
        if not unreadable:
            found = Findings(outcome.diagnostics)  # A copy: no reporter may change the exit code.
            found.subjects, found.targets = folder.subjects, tuple(plan.targets)
            found.connections = others.connections
            self._collect(model, found, outcome)
        return outcome

    def _make_plan(self, overrides: tuple[int, ...]) -> Plan:
        settings, config, where = self.settings, self.settings.config, self._where
        layers = [Scoped(config, where, root := settings.root)]
        for n in overrides:
            layers.append(Scoped(config.overrides[n], f"{where}: overrides #{n + 1}", root))
        layers.append(Scoped(settings.flags, "options", Path(), settings.flag_prefix))
        named = [layer.targets for layer, *_ in layers if layer.targets is not None]
        declared = Declared.layered([layer.declared for layer, *_ in layers])
        return Plan(
            RuleTable(self._selector.active(layers)),
            resolve_targets(named[-1] if named else (), self.plugins, settings),
            Loader(self.plugins.operator, declared),
            any(rule.family == FILE_FAMILY for rule in self._selector.ignored(layers)),
        )

    def _sift(
        self, by_rule: list[list[Place]], path: Path | None, folder: Folder, outcome: Outcome
    ) -> None:
        """Suppresses place by place and only then folds, so nothing old can hide something new."""
        own = [entry for entry in self.suppressors if entry.applies_to(path, outcome.rules)]
        outcome.suppressions = {entry.number: False for entry in own}
        name = self.baseline.name_of(path) if self.baseline and path else IN_MEMORY
        outcome.baseline_name = name
        accepted = Accepted(self.baseline.entries(name, outcome.rules) if self.baseline else ())
        is_updating = self.settings.update_baseline

        def is_accepted_elsewhere(place: Place, about: str) -> bool:
            return bool(self.baseline and self.baseline.accepts_elsewhere(place, name, about))

        def is_hidden(place: Place) -> bool:
            suppressors, blamed = own, ""
            if about := place.report.about:
                suppressors = own + [
                    s for s in self.suppressors if s.applies_to(about, outcome.rules)
                ]
                blamed = self.baseline.name_of(about) if self.baseline else ""
            if covering := [entry.number for entry in suppressors if entry.covers(place)]:
                outcome.suppressions.update(dict.fromkeys(covering, True))
            elif is_updating and not place.report.unread:
                outcome.new_entries.append(Entry.of(name, place, blamed))
            elif not (accepted.take(place) or is_accepted_elsewhere(place, blamed)):
                return False
            hidden = folder.hidden(place)  # `fix` keeps away from what `[[suppress]]` covers.
            outcome.suppressed.append(replace(hidden, fixable=False) if covering else hidden)
            return True

        for places in by_rule:
            outcome.diagnostics += folder.fold(place for place in places if not is_hidden(place))
        outcome.unused_entries = accepted.unused
        if is_updating and outcome.diagnostics:
            outcome.failures.append(Failure(outcome.file, _UNREAD))

    def _collect(self, model: Model, found: Findings, outcome: Outcome) -> None:
        for reporter in self.reporters:
            if reporter.collect:
                try:
                    outcome.collected[reporter.name] = reporter.collect(model, found)
                except (Exception, SystemExit) as error:
                    message = f"format {reporter.name} failed: {explain_exception(error)}"
                    outcome.failures.append(Failure(outcome.file, message))


def _rule_failures(runs: Sequence[RuleRun]) -> list[str]:
    """One for each cause: a target or a shared function that raises stops several rules."""
    by_cause: dict[str, list[RuleRun]] = {}
    for run in runs:
        if run.error:
            by_cause.setdefault(explain_exception(run.error), []).append(run)
    return [
        f"{'rules' if stopped[1:] else 'rule'} {listed(run.rule.name for run in stopped)} failed "
        f"at {stopped[0].failed_at}: {cause}"
        for cause, stopped in by_cause.items()
    ]
