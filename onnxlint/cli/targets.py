"""`onnxlint targets`."""

from collections.abc import Iterator, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

import click

from onnxlint import Model
from onnxlint.api.assessment import Assessment
from onnxlint.api.target import EFFECTS, BaseTarget
from onnxlint.cli import options
from onnxlint.cli.output import show, show_json
from onnxlint.describe.drawing.tables import Table, aligned
from onnxlint.errors import Error, UnreadableModelError
from onnxlint.host.blame import explain_exception
from onnxlint.host.linter import Linter
from onnxlint.host.one_pass import RuleTable
from onnxlint.host.selection import activate
from onnxlint.host.targets import known_targets
from onnxlint.phrases import counted, listed

Row = dict[str, Any]

_OBSTACLES_SHOWN = 3
_EVIDENCE = 'Only "measured" tables were held against real runs; the rest follow source or docs.'
_ABOUT = ("name", "version", "evidence", "summary")


@click.command("targets")
@click.argument("path", metavar="[MODEL]", type=options.PATH, required=False)
@options.format_option("text", "json")
@options.dim_option
@options.config_options
def command(path: Path | None, format_name: str, **flags: Any) -> None:
    """List the targets; with a model, which of them can run it."""
    linter = Linter(options.settings_from(**flags))
    known = known_targets(linter.plugins, linter.settings)
    rows = [{key: getattr(known[name], key) for key in _ABOUT} for name in sorted(known)]
    document: Row = {"targets": rows}
    if path:
        document |= _judge(path, rows, known, linter)
    if format_name == "json":
        show_json(document)
    else:
        oldest_known = known["onnxruntime"].releases[0]
        lines = _comparison(document, oldest_known) if path else _listing(rows)
        show("\n".join(map(str.rstrip, lines)))


def _judge(path: Path, rows: list[Row], known: dict[str, BaseTarget], linter: Linter) -> Row:
    """Adds to each target's row, and returns what holds for all."""
    try:
        model = linter.load(path)
    except UnreadableModelError as error:
        raise Error(f"{path}: {error}") from None
    faults = _count_faults(model, linter)
    for row in rows:
        try:
            row.update(_row(Assessment(known[row["name"]], model), is_sound=not faults))
        except Exception as error:
            raise Error(f"the target {row['name']} failed: {explain_exception(error)}") from error
    oldest = None if faults else _oldest(known["onnxruntime"], model)
    return {"file": path.as_posix(), "errors": faults, "oldest_onnxruntime": oldest}


def _oldest(runtime: BaseTarget, model: Model) -> str | None:
    """With a patch number only if the series' first release does not do."""

    def runs(release: str) -> bool:
        return not Assessment(runtime.at(release), model).is_refused()

    if (series := next(filter(runs, runtime.releases), None)) is None:
        return None
    patch = next(number for number in count() if runs(f"{series}.{number}"))
    return f"{series}.{patch}" if patch else series


def _row(assessment: Assessment, is_sound: bool) -> Row:
    """Whether a model that is faulty in itself runs is unknown at best."""
    obstacles: dict[object, Row] = {}
    for objection in chain.from_iterable(map(assessment.of, EFFECTS)):
        verdict = objection.verdict
        if (alike := (verdict.effect, objection.operator, verdict.reason)) not in obstacles:
            obstacles[alike] = {
                "effect": verdict.effect,
                "operator": objection.operator,
                "key": verdict.key,
                "reason": verdict.message,
                "hint": verdict.hint,
                "location": objection.subject.location,
                "count": 0,
            }
        obstacles[alike]["count"] += 1
    split, is_in_doubt = assessment.split, assessment.unknown or not is_sound
    return {
        "runs": False if assessment.of("error") else None if is_in_doubt else True,
        "obstacles": list(obstacles.values()),
        "cpu_fallback": split and {"nodes": split.moved, "of": split.nodes, "pieces": split.pieces},
        "unknown_operators": sorted({node.operator for node in assessment.unknown}),
    }


def _count_faults(model: Model, linter: Linter) -> int:
    rules = (rule for rule in linter.plugins.rules.values() if rule.manual.stops_every_target)
    runs = RuleTable(activate(rule, {}) for rule in rules).run(model, ())
    return sum(len({report.group or report.message for report in run.reports}) for run in runs)


def _listing(rows: Sequence[Row]) -> Iterator[str]:
    yield from aligned(Table("", [("target", *_ABOUT[1:]), *([*row.values()] for row in rows)]))
    yield ""
    yield _EVIDENCE
    yield "Check for one with `--target NAME`, or compare all with `onnxlint targets MODEL`."


def _comparison(document: Row, oldest_known: str) -> Iterator[str]:
    cells: list[Sequence[str]] = [("target", "version", "evidence", "runs", "")]
    for row in document["targets"]:
        first, *rest = list(_remarks(row)) or [""]
        runs = {True: "yes", False: "no", None: "unknown"}[row["runs"]]
        if row["runs"] and (split := row["cpu_fallback"]) and split["nodes"] == split["of"]:
            runs = "CPU only"
        cells.append((row["name"], row["version"], row["evidence"], runs, first))
        cells += (("", "", "", "", remark) for remark in rest)
    yield from aligned(Table("", cells))
    yield ""
    yield _EVIDENCE
    if document["errors"]:
        errors = counted(document["errors"], "error")
        yield f"The model has {errors} whatever the target: see `onnxlint check`."
    elif oldest := document["oldest_onnxruntime"]:
        floor = ", the oldest that onnxlint knows" if oldest == oldest_known else ""
        yield f"The oldest ONNX Runtime release that loads it: {oldest}{floor}."
    else:
        yield "No ONNX Runtime release loads and runs it."
    yield "`onnxlint check --target NAME` gives the places, and what would work."


def _remarks(row: Row) -> Iterator[str]:
    """What stops the model; if nothing does, what to know before running it."""
    obstacles = row["obstacles"]
    stopping = [found for found in obstacles if found["effect"] == "error"]
    shown = stopping or [found for found in obstacles if found["effect"] != "cpu-fallback"]
    if not stopping and (split := row["cpu_fallback"]):
        cut = f"; the graph is cut into {split['pieces']:,} pieces" if split["pieces"] > 1 else ""
        yield f"{split['nodes']:,} of {counted(split['of'], 'node')} on the CPU{cut}"
    if lacking := [found for found in shown if found["operator"] and found["key"] == "operator"]:
        yield f"it lacks {listed((found['operator'] for found in lacking), most=6)}"
        shown = [found for found in shown if found not in lacking]
    for found in shown[:_OBSTACLES_SHOWN]:
        prefix = "" if stopping else f"{found['effect'].replace('-', ' ')}: "
        subject = f"{found['operator']} ({found['count']:,}): " if found["operator"] else ""
        yield f"{prefix}{subject}{found['reason']}"
    if more := len(shown[_OBSTACLES_SHOWN:]):
        yield f"and {more:,} more"
    if not stopping and row["unknown_operators"]:
        yield f"nothing is known of {listed(row['unknown_operators'])}"
