"""`onnxlint targets`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from onnxlint.cli import options
from onnxlint.cli.output import show, show_json
from onnxlint.errors import Error, UnreadableModelError
from onnxlint.phrases import counted, listed, printable

if TYPE_CHECKING:
    from onnxlint.api.target import Target
    from onnxlint.host.linter import Linter
    from onnxlint.index.model import Model

Row = dict[str, Any]

# Their errors stop a model wherever it runs.
_SOUNDNESS_FAMILIES = {"validity", "opsets", "operands", "shapes"}
_OBSTACLES_SHOWN = 3


@click.command("targets")
@click.argument("path", metavar="[MODEL]", type=options.PATH, required=False)
@options.text_or_json_option
@options.dim_option
@options.config_options
def command(path: Path | None, format_name: str, **flags: Any) -> None:
    """List the targets; with a model, which of them can run it."""
    from onnxlint.host.linter import Linter
    from onnxlint.host.loading import collector_paused
    from onnxlint.host.targets import known_targets

    linter = Linter(options.settings_from(**flags))
    known = known_targets(linter.plugins, linter.settings)
    targets = [known[name] for name in sorted(known)]
    document: Row = {"targets": list(map(_about, targets))}
    if path:
        with collector_paused():
            document |= _judged(path, targets, linter)
    if format_name == "json":
        show_json(document)
    else:
        lines = _comparison(document) if path else _listing(document["targets"])
        show("\n".join(printable(line.rstrip()) for line in lines))


def _about(target: "Target") -> Row:
    return {
        "name": target.name,
        "version": target.version,
        "evidence": target.evidence,
        "summary": target.summary,
    }


def _judged(path: Path, targets: Sequence["Target"], linter: "Linter") -> Row:
    from onnxlint.host.blame import explain_exception
    from onnxlint.host.loading import load_model, require_sizes
    from onnxlint.inference.inputs import size_names
    from onnxlint.targets.assessment import Assessor
    from onnxlint.targets.comparison import compare, oldest_onnxruntime

    try:
        model = load_model(path, linter.plan(path).dims)
    except UnreadableModelError as error:
        raise Error(f"{path}: {error}") from None
    require_sizes(linter.settings.flags.dims, size_names(model))
    faults = _count_faults(model, linter)
    assessor = Assessor(model)
    rows = []
    for target in targets:
        try:
            rows.append(_about(target) | compare(assessor.assess(target), is_sound=not faults))
        except Exception as error:
            raise Error(f"the target {target.name} failed: {explain_exception(error)}") from error
    return {
        "file": path.as_posix(),
        "errors": faults,
        "oldest_onnxruntime": None if faults else oldest_onnxruntime(assessor),
        "targets": rows,
    }


def _count_faults(model: "Model", linter: "Linter") -> int:
    from onnxlint.host.one_pass import run_rules
    from onnxlint.host.selection import activate

    rules = [
        activate(rule, {})
        for rule in linter.plugins.rules.values()
        if rule.family in _SOUNDNESS_FAMILIES and rule.default and rule.severity == "error"
    ]
    return sum(
        len({report.group or report.message for report in run.reports})
        for run in run_rules(model, rules, ())
    )


def _listing(rows: Sequence[Row]) -> Iterator[str]:
    keys = ("name", "version", "evidence", "summary")
    yield from _aligned([("target", *keys[1:]), *([row[key] for key in keys] for row in rows)])
    yield ""
    yield "Check for one with `--target NAME`, or compare all with `onnxlint targets MODEL`."


def _comparison(document: Row) -> Iterator[str]:
    cells: list[Sequence[str]] = [("target", "version", "evidence", "runs", "")]
    for row in document["targets"]:
        first, *rest = list(_remarks(row)) or [""]
        runs = {True: "yes", False: "no", None: "unknown"}[row["runs"]]
        cells.append((row["name"], row["version"], row["evidence"], runs, first))
        cells += (("", "", "", "", remark) for remark in rest)
    yield from _aligned(cells)
    yield ""
    if document["errors"]:
        errors = counted(document["errors"], "error")
        yield f"The model has {errors} whatever the target: see `onnxlint check`."
    elif oldest := document["oldest_onnxruntime"]:
        yield f"The oldest ONNX Runtime release that loads it: {_with_floor(oldest)}."
    else:
        yield "No ONNX Runtime release loads and runs it."
    yield "`onnxlint check --target NAME` gives the places, and what would work."


def _with_floor(release: str) -> str:
    from onnxlint.targets.releases import series

    return f"{release}, the oldest that onnxlint knows" if release == series()[0] else release


def _remarks(row: Row) -> Iterator[str]:
    """What stops the model; if nothing does, what to know before running it."""
    from onnxlint.targets.judge import LACKS_OPERATOR

    obstacles = row["obstacles"]
    stopping = [each for each in obstacles if each["effect"] == "error"]
    shown = stopping or [each for each in obstacles if each["effect"] != "cpu-fallback"]
    if not stopping and (split := row["cpu_fallback"]):
        cut = f"; the graph is cut into {split['pieces']:,} pieces" if split["pieces"] > 1 else ""
        yield f"{split['nodes']:,} of {counted(split['of'], 'node')} on the CPU{cut}"
    if lacking := [each for each in shown if each["reason"] == LACKS_OPERATOR]:
        yield f"it lacks {listed((each['operator'] for each in lacking), most=6)}"
        shown = [each for each in shown if each["reason"] != LACKS_OPERATOR]
    for each in shown[:_OBSTACLES_SHOWN]:
        prefix = "" if stopping else f"{each['effect'].replace('-', ' ')}: "
        subject = f"{each['operator']} ({each['count']:,}): " if each["operator"] else ""
        yield f"{prefix}{subject}{each['reason']}"
    if more := len(shown[_OBSTACLES_SHOWN:]):
        yield f"and {more:,} more"
    if not stopping and row["unknown_operators"]:
        yield f"nothing is known of {listed(row['unknown_operators'])}"


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)) for row in rows)
