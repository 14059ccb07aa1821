"""`onnxlint fix`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from onnxlint.api.fix import Note
from onnxlint.cli import options
from onnxlint.cli.output import complain, prints_diverted, standard_output
from onnxlint.errors import Error
from onnxlint.host.discovery import require_existing
from onnxlint.host.linter import Linter
from onnxlint.phrases import byte_size, counted, listed, printable
from onnxlint.repair.fixing import Fixed, fix

_PLACES_SHOWN = 20  # Of each rule.


@click.command("fix")
@click.argument("model", type=options.PATH)
@click.option("-o", "out", type=options.PATH, metavar="OUT", help="Write the result to this file.")
@click.option("--in-place", is_flag=True, help="Replace MODEL with the result.")
@click.option("--dry-run", is_flag=True, help="List the changes, and write nothing.")
@click.option("--unsafe", is_flag=True, help="Also make repairs that change inputs and outputs.")
@click.option("--opset", type=int, metavar="N", help="Convert to this opset of ai.onnx first.")
@options.selection_options
@options.dim_option
@options.fail_on_option("Exit 1 if a finding of this severity or above remains.")
@options.config_options
@options.baseline_option
def command(
    model: Path,
    out: Path | None,
    in_place: bool,
    dry_run: bool,
    unsafe: bool,
    opset: int | None,
    fail_on: Any,
    **flags: Any,
) -> int:
    """Repair a model without changing what it computes.

    It lists the changes and what remains, and exits as `check` would on the result.
    """
    if sum([out is not None, in_place, dry_run]) != 1:
        raise click.UsageError("give exactly one of -o OUT, --in-place and --dry-run")
    if require_existing(model).is_dir():
        raise Error(f"{model} is a folder, and fix takes one model")
    if in_place and not model.is_file():
        raise Error(f"{model} is not a regular file; name one for the result with -o")
    settings = options.settings_from(**flags)
    with prints_diverted():
        linter = Linter(settings)
        fixed = fix(linter, model, model if in_place else out, unsafe, opset)

    with standard_output() as stream:
        print(*map(printable, _account(fixed)), sep="\n", file=stream)
        linter.plugins.reporter("text").write(fixed.result, stream)
    complain(*fixed.result.failures)
    return fixed.result.exit_code(fail_on or settings.config.fail_on)


def _account(fixed: Fixed) -> Iterator[str]:
    yield from _by_rule("fixed" if fixed.written else "would fix", fixed.changes)
    yield from _by_rule("left", fixed.left)
    count = sum(map(len, fixed.changes.values()))
    made = counted(count, "change") if count else "No changes"
    yield f"{made}; wrote {listed(fixed.written) or 'nothing'}"
    for old, new, _, saved in fixed.compacted:
        yield f"{new} is {byte_size(saved)} smaller than {old}, which the result no longer needs"
    yield ""


def _by_rule(verb: str, notes: Mapping[str, Sequence[Note]]) -> Iterator[str]:
    for rule, places in notes.items():
        yield f"{verb}  {rule}"
        yield from (f"  {location}: {text}" for location, text in places[:_PLACES_SHOWN])
        if more := places[_PLACES_SHOWN:]:
            yield f"  and {len(more):,} more"
    if notes:
        yield ""
