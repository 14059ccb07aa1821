"""`onnxlint check`."""

import io
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from onnxlint.cli import options
from onnxlint.cli.output import complain, note, progress, standard_output
from onnxlint.errors import Error

if TYPE_CHECKING:
    from onnxlint.api.reporter import Reporter
    from onnxlint.api.result import Result


def _outputs(ctx: click.Context, param: click.Parameter, given: Sequence[str]) -> dict[Path, str]:
    outputs: dict[Path, str] = {}
    for each in given:
        name, _, written = each.partition("=")
        if not name or not written:
            raise click.BadParameter(f"{each!r} is not FORMAT=PATH, such as sarif=onnxlint.sarif")
        path = Path(written).expanduser()  # A shell does not expand the ~ after "json=".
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
@click.option(
    "--fail-on",
    type=click.Choice(["error", "warning", "info", "never"]),
    help="Exit 1 for a finding of this severity or above.  [default: error]",
)
@options.config_options
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Lint this many files at once.  [default: one for each core]",
)
@click.option(
    "--baseline", type=options.PATH, metavar="FILE", help="Hide the findings listed here."
)
@click.option("--update-baseline", is_flag=True, help="Write today's findings to the baseline.")
def command(
    paths: Sequence[Path],
    format_name: str,
    outputs: dict[Path, str],
    fail_on: Any,
    jobs: int | None,
    **flags: Any,
) -> int:
    """Lint models: files, folders, or - for standard input."""
    from onnxlint import atomic
    from onnxlint.host.discovery import find_models
    from onnxlint.host.linter import Linter
    from onnxlint.host.run import lint_files

    formats = tuple(dict.fromkeys([format_name, *outputs.values()]))
    settings = options.settings_from(formats=formats, **flags)
    with redirect_stdout(sys.stderr):  # What a plugin prints must not end up in a report.
        linter = Linter(settings)
        files = find_models(paths, settings.config.exclude, settings.root)
        _refuse_to_overwrite(files, outputs)
        with progress(len(files)) as advance:
            result = lint_files(linter, files, jobs, advance)

    with standard_output() as out:
        _write(linter.plugins.reporter(format_name), result, out)
    for path, name in outputs.items():
        _write(linter.plugins.reporter(name), result, report := io.StringIO())
        atomic.write_text(path, report.getvalue())
    for failure in result.failures:
        complain(f"{failure.file}: {failure.message}")
    if settings.update_baseline and linter.baseline:
        note(f"{'Did not write' if result.failures else 'Wrote'} {linter.baseline.path}")
    return result.exit_code(fail_on or settings.config.fail_on)


def _refuse_to_overwrite(models: Sequence[Path], outputs: dict[Path, str]) -> None:
    for path in outputs:
        if path.exists() and any(model.exists() and path.samefile(model) for model in models):
            raise Error(f"--output would overwrite the model {path}")


def _write(reporter: "Reporter", result: "Result", out: TextIO) -> None:
    from onnxlint.host.plugins import explain_exception

    try:
        reporter.write(result, out)
    except BrokenPipeError:
        raise
    except (Exception, SystemExit) as error:
        raise Error(f"format {reporter.name} failed: {explain_exception(error)}") from error
