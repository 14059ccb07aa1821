"""`onnxlint diff`."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from onnxlint.cli import options
from onnxlint.cli.output import show, show_json
from onnxlint.errors import Error, UnreadableModelError
from onnxlint.phrases import counted, printable

if TYPE_CHECKING:
    from onnxlint.interface.change import Change
    from onnxlint.interface.comparison import Outline


@click.command("diff")
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
@options.text_or_json_option
def command(old: Path, new: Path, format_name: str) -> int:
    """Compare two models; exit 1 if NEW breaks the callers of OLD."""
    from onnxlint.interface.comparison import compare

    if str(old) == str(new) == "-":
        raise Error("only one of the two models can come from standard input")
    changes = compare(_outline(old), _outline(new))
    is_breaking = any(change.breaking for change in changes)
    if format_name == "json":
        document = {
            "old": old.as_posix(),
            "new": new.as_posix(),
            "breaking": is_breaking,
            "changes": [change._asdict() for change in changes],
        }
        show_json(document)
    else:
        show("\n".join(map(printable, _lines(changes))))
    return int(is_breaking)


def _outline(path: Path) -> "Outline":
    from onnxlint.host.discovery import require_existing
    from onnxlint.host.library import load
    from onnxlint.interface import contract_file
    from onnxlint.interface.comparison import outline_of

    require_existing(path)
    if path.name.lower().endswith(contract_file.SUFFIX):
        raise Error(
            f"{path} is a contract, and diff takes two models; `onnxlint check MODEL` holds a "
            "model to the contract beside it"
        )
    try:
        return outline_of(load(path))
    except UnreadableModelError as error:
        raise UnreadableModelError(f"{path}: {error}", error.hint) from None


def _lines(changes: Sequence["Change"]) -> Iterator[str]:
    for section, members in groupby(changes, key=lambda change: change.section):
        yield section
        for change in members:
            # No line starts with a model's text, which a CI log might take for a command.
            yield f"  {'breaking' if change.breaking else change.kind:8}  {change.message}"
        yield ""
    if changes:
        breaks = sum(change.breaking for change in changes)
        yield f"{counted(len(changes), 'change')}, {f'{breaks:,}' if breaks else 'none'} breaking"
    else:
        yield "No changes to inputs, outputs, opsets, metadata, operators or size"
