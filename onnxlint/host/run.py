"""A whole run: every file linted, and the outcomes put together."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from onnxlint.api.result import Result
from onnxlint.host.baseline import Entry
from onnxlint.host.declarations import require_fitting
from onnxlint.host.linter import Linter, Outcome
from onnxlint.host.overwriting import require_apart, require_no_input
from onnxlint.phrases import counted
from onnxlint.reading.model_file import STANDARD_INPUT

# Below both, starting workers costs more than it saves.
_MANY_FILES = 8
_MANY_BYTES = 64 * 2**20


def lint_files(
    linter: Linter,
    paths: Sequence[Path],
    jobs: int | None = 1,
    on_progress: Callable[[], None] = lambda: None,
) -> Result:
    """With `jobs=None`, as many processes as pay off. The result is the same for any number."""
    models = (Path("/dev/stdin") if str(path) == STANDARD_INPUT else path for path in paths)
    require_apart(linter.settings.outputs, models, "a model")
    require_no_input(linter.settings.outputs, paths, linter.settings)
    outcomes = {}
    for path, outcome in _outcomes(linter, paths, jobs):
        outcomes[path] = outcome
        on_progress()
    return assemble(linter, [outcomes[path] for path in paths])


def assemble(linter: Linter, outcomes: Sequence[Outcome]) -> Result:
    """Also writes the baseline, if that was asked for and nothing failed."""
    if outcomes:
        require_fitting(
            linter.settings, {outcome.path: outcome.input_names for outcome in outcomes}
        )
    failures = tuple(failure for outcome in outcomes for failure in outcome.failures)
    unused = list(_unused_suppressions(linter, outcomes))
    if baseline := linter.baseline:
        if not linter.settings.update_baseline:
            outdated = [entry for outcome in outcomes for entry in outcome.unused_entries]
            unused += _unused_entries([*outdated, *baseline.of_missing_files()], baseline.path)
        elif not failures:
            checked = {outcome.baseline_name: outcome.rules for outcome in outcomes}
            baseline.update(checked, (e for outcome in outcomes for e in outcome.new_entries))
    selected = {name for names in {each.rules for each in outcomes} for name in names}
    selected |= {each.rule for outcome in outcomes for each in outcome.diagnostics}
    return Result(
        files=tuple(outcome.file for outcome in outcomes),
        diagnostics=tuple(each for outcome in outcomes for each in outcome.diagnostics),
        failures=failures,
        rules={
            name: rule.manual for name, rule in linter.plugins.rules.items() if name in selected
        },
        suppressed=tuple(each for outcome in outcomes for each in outcome.suppressed),
        unused_suppressions=tuple(unused),
        collected={
            name: {each.file: each.collected[name] for each in outcomes if name in each.collected}
            for name in (reporter.name for reporter in linter.reporters if reporter.collect)
        },
    )


def _outcomes(
    linter: Linter, paths: Sequence[Path], jobs: int | None
) -> Iterator[tuple[Path, Outcome]]:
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
    for number, suppressor in enumerate(linter.suppressors):
        uses = [each.suppressions[number] for each in outcomes if number in each.suppressions]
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
