"""A whole run: every file linted, and the outcomes put together."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from onnxlint.api.result import Diagnostic, Result
from onnxlint.host.baseline import Entry
from onnxlint.host.declarations import require_fitting
from onnxlint.host.findings import Shared
from onnxlint.host.linter import Linter, Outcome
from onnxlint.host.overwriting import require_apart, require_no_input
from onnxlint.phrases import counted
from onnxlint.reading.model_file import STANDARD_INPUT

# Below both, starting workers costs more than it saves.
_MANY_FILES = 8
_MANY_BYTES = 64 * 2**20

_Linted = Iterator[tuple[Path, Outcome]]
_Said = Sequence[tuple[Outcome, Diagnostic]]


def lint_files(
    linter: Linter,
    paths: Sequence[Path],
    jobs: int | None = 1,
    watch: Callable[[_Linted, int], _Linted] = lambda linted, total: linted,
) -> Result:
    """With `jobs=None`, as many processes as pay off. The result is the same for any number."""
    models = (Path("/dev/stdin") if str(path) == STANDARD_INPUT else path for path in paths)
    require_apart(linter.settings.outputs, models, "a model")
    require_no_input(linter.settings.outputs, paths, linter.settings)
    outcomes = dict(watch(_outcomes(linter, paths, jobs), len(paths)))
    return assemble(linter, [outcomes[path] for path in paths])


def assemble(linter: Linter, outcomes: Sequence[Outcome]) -> Result:
    """Also writes the baseline, if that was asked for and nothing failed."""
    require_fitting(linter.settings, {outcome.path: outcome.input_names for outcome in outcomes})
    failures = tuple(failure for outcome in outcomes for failure in outcome.failures)
    unused = list(_unused_suppressions(linter, outcomes))
    if baseline := linter.baseline:
        if not linter.settings.update_baseline:
            outdated = [entry for outcome in outcomes for entry in outcome.unused_entries]
            unused += _unused_entries([*outdated, *baseline.of_missing_files()], baseline.path)
        elif not failures:
            checked = {outcome.baseline_name: outcome.rules for outcome in outcomes}
            baseline.update(checked, (e for outcome in outcomes for e in outcome.new_entries))
    diagnostics = tuple(_each_once(_unexplained(outcomes)))
    selected = {found.rule for found in diagnostics}.union(*(outcome.rules for outcome in outcomes))
    manuals = {name: rule.manual for name, rule in linter.plugins.rules.items() if name in selected}
    return Result(
        files=tuple(outcome.file for outcome in outcomes),
        diagnostics=diagnostics,
        failures=failures,
        rules=manuals,
        suppressed=tuple(_each_once([(o, hidden) for o in outcomes for hidden in o.suppressed])),
        unused_suppressions=tuple(unused),
        collected={
            name: {done.file: done.collected[name] for done in outcomes if name in done.collected}
            for name in (reporter.name for reporter in linter.reporters if reporter.collect)
        },
        baseline=baseline.path.as_posix() if baseline else None,
    )


def _unexplained(outcomes: Sequence[Outcome]) -> _Said:
    """Not what is open only because of a model whose own errors this run shows."""
    said = [(outcome, found) for outcome in outcomes for found in outcome.diagnostics]
    errors = ((outcome, found) for outcome, found in said if found.severity == "error")
    failing = {o.file for o, found in errors if found.fingerprint not in o.shared}
    files = set(map(os.path.realpath, failing))
    return [
        (o, found) for o, found in said if files.isdisjoint(o.faulty.get(found.fingerprint, ()))
    ]


def _each_once(said: _Said) -> Iterator[Diagnostic]:
    """Of the models that say the same about a file, that file speaks, or else the first."""
    speakers: dict[Shared, Outcome] = {}
    for outcome, found in said:
        shared = outcome.shared.get(found.fingerprint)
        if shared and (shared not in speakers or os.path.abspath(outcome.file) == str(shared[0])):
            speakers[shared] = outcome
    for outcome, found in said:
        shared = outcome.shared.get(found.fingerprint)
        if shared is None or speakers[shared] is outcome:
            yield found


def _outcomes(linter: Linter, paths: Sequence[Path], jobs: int | None) -> _Linted:
    regular = [path for path in paths if os.path.isfile(path)]  # A pipe belongs to this process.
    is_many = len(regular) >= _MANY_FILES or sum(map(os.path.getsize, regular)) >= _MANY_BYTES
    shared = regular if len(regular) > 1 and jobs != 1 and (jobs or is_many) else []
    if shared:
        from onnxlint.host.workers import lint_in_workers

        yield from lint_in_workers(linter.settings, shared, jobs or _usable_cores())
    done = set(shared)
    yield from ((path, linter.lint(path)) for path in paths if path not in done)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _unused_suppressions(linter: Linter, outcomes: Sequence[Outcome]) -> Iterator[str]:
    for suppressor in linter.suppressors:
        number = suppressor.number
        uses = [done.suppressions[number] for done in outcomes if number in done.suppressions]
        if uses and not any(uses):
            yield f"{suppressor} matches nothing in the files checked"
        elif not uses and suppressor.names_no_file():
            yield f"{suppressor} matches nothing: there is no such file"


def _unused_entries(entries: Sequence[Entry], path: Path) -> Iterator[str]:
    by_rule: dict[tuple[str, str], list[str]] = {}
    for entry in entries:
        by_rule.setdefault((entry.file, entry.rule), []).append(entry.location)
    for (file, rule), (first, *others) in by_rule.items():
        more = f" and {counted(len(others), 'other place')}" if others else ""
        yield (
            f"{path.name}: {rule} in {file} at {first}{more} matches nothing; "
            "--update-baseline removes it"
        )
