"""`onnxlint metadata`."""

import os
from pathlib import Path

import click

from onnxlint.cli import options
from onnxlint.cli.output import note, show, standard_output
from onnxlint.host.discovery import require_existing
from onnxlint.phrases import as_json, nearest, printable, quoted
from onnxlint.reading.model_file import read_model
from onnxlint.reading.strings import text


@click.command("metadata")
@click.argument("path", type=options.PATH, metavar="MODEL")
@click.argument("key", required=False)
def command(path: Path, key: str | None) -> int:
    """Print one metadata value exactly as stored, or all entries as JSON."""
    require_existing(path)
    entries = read_model(path).proto.metadata_props
    stored = {text(entry.key): entry.value for entry in entries}  # Of two, the last wins.
    if key is None:
        show(as_json({name: text(value) for name, value in stored.items()}))
        return 0
    value = stored.get(text(os.fsencode(key)))
    if value is None:
        _list_keys(path, key, list(stored))
        return 1
    with standard_output() as out:
        if out.isatty():
            print(*map(printable, text(value).split("\n")), sep="\n", file=out)
        else:  # Not as text, which would recode it and, on Windows, change its line endings.
            out.buffer.write((value if isinstance(value, bytes) else value.encode()) + b"\n")
    return 0


def _list_keys(path: Path, key: str, keys: list[str]) -> None:
    missing = f"{path} has no metadata key {quoted(key)}"
    if not keys:
        note(f"{missing}, nor any other")
        return
    match = nearest(key, keys)
    note(missing + (f"; did you mean {quoted(match)}? Its keys:" if match else ". Its keys:"))
    for each in keys:
        note(f"  {each}")
