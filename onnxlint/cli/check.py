"""`onnxlint check`."""

import io
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from onnxlint.api.reporter import Reporter
from onnxlint.api.result import Result
from onnxlint.cli import options
from onnxlint.cli.output import complain, note, prints_diverted, standard_output, with_progress
from onnxlint.errors import Error
from onnxlint.host.blame import explain_exception
from onnxlint.host.declarations import unchecked_flags
from onnxlint.host.discovery import affected_models, find_models
from onnxlint.host.linter import Linter
from onnxlint.host.overwriting import write_report
from onnxlint.host.run import lint_files

# Refused by name, as a model that cannot be read does not tell where its weights are.
_MODEL_SUFFIXES = (".onnx", ".onnx.data", ".onnx_data")


def _outputs(ctx: click.Context, param: click.Parameter, given: Sequence[str]) -> dict[Path, str]:
    outputs: dict[Path, str] = {}
    for pair in given:
        name, _, written = pair.partition("=")
        if not name or not written:
            raise click.BadParameter(f"{pair!r} is not FORMAT=PATH, such as sarif=onnxlint.sarif")
        path = options.home_expanded(written)
        if written == "-":
            raise click.BadParameter(f"for a report on stdout, use --format {name}")
        if path.name.lower().endswith(_MODEL_SUFFIXES):
            raise Error(f"--output would overwrite {path}, which is no report")
        if path in outputs:
            raise click.BadParameter(f"two reports would be written to {written!r}")
        outputs[path] = name
    return outputs


@click.command("check")
@click.argument("paths", nargs=-1, required=True, type=options.PATH, metavar="PATH...")
@options.selection_options
@options.dim_option
@click.option(
    "--format",
    "format_name",
    default="text",
    metavar="FORMAT",
    shell_complete=options.completing(lambda plugins: plugins.reporters),
    help="For stdout: text, json, sarif, github, gitlab, junit, markdown, html, or a plugin's.",
)
@click.option(
    "--output",
    "outputs",
    multiple=True,
    callback=_outputs,
    metavar="FORMAT=PATH",
    help="Write a further report from the same run; repeatable.",
)
@options.fail_on_option("Exit 1 for a finding of this severity or above.")
@options.config_options
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Lint this many files at once.  [default: one for each core]",
)
@click.option(
    "--changed",
    is_flag=True,
    help="For hooks: a file that is no model, such as a tokenizer, stands for those beside it.",
)
@options.baseline_option
@click.option("--update-baseline", is_flag=True, help="Write today's findings to the baseline.")
def command(
    paths: Sequence[Path],
    format_name: str,
    outputs: dict[Path, str],
    fail_on: Any,
    jobs: int | None,
    changed: bool,
    **flags: Any,
) -> int:
    """Lint models: files, folders, or - for standard input."""
    formats = tuple(dict.fromkeys([format_name, *outputs.values()]))
    settings = options.settings_from(formats=formats, outputs=tuple(outputs), **flags)
    with prints_diverted():
        linter = Linter(settings)
        find = affected_models if changed else partial(find_models, orphans=True)
        files = find(paths, settings.config.exclude, settings.root)
        for remark in unchecked_flags(linter, files):
            note(remark)
        result = lint_files(linter, files, jobs, with_progress)

    reports: list[tuple[Path | None, str]] = [(None, format_name), *outputs.items()]
    written = [_write(linter.plugins.reporter(name), result, path) for path, name in reports]
    complain(*result.failures)
    if settings.update_baseline and linter.baseline:
        note(f"{'Did not write' if result.failures else 'Wrote'} {linter.baseline.path}")
    return result.exit_code(fail_on or settings.config.fail_on) if all(written) else 2


def _write(reporter: Reporter, result: Result, path: Path | None) -> bool:
    """To stdout without a path. A report that fails does not stop the others."""
    try:
        if path is None:
            with standard_output() as out, prints_diverted():
                reporter.write(result, out)
        else:
            with prints_diverted():
                reporter.write(result, report := io.StringIO())
            write_report(path, reporter, report.getvalue())
    except (Exception, SystemExit) as error:
        complain(f"format {reporter.name} failed: {explain_exception(error)}")
        return False
    return True
