"""`onnxlint metadata`."""

import os
from pathlib import Path

import click

from onnxlint.cli import options
from onnxlint.cli.output import note, show, standard_output
from onnxlint.phrases import as_json, nearest, printable, quoted
from onnxlint.reading.model_file import read_model
from onnxlint.reading.strings import text


@click.command("metadata")
@options.model_argument
@click.argument("key", required=False)
def command(path: Path, key: str | None) -> int:
    """Print one metadata value exactly as stored, or all entries as JSON."""
    entries = read_model(path).proto.metadata_props
    stored = {text(entry.key): entry.value for entry in entries}  # Of two, the last wins.
    if key is None:
        show(as_json({name: text(value) for name, value in stored.items()}))
        return 0
    value = stored.get(text(os.fsencode(key)))
    if value is None:
        match = nearest(key, stored)
        others = f"; did you mean {quoted(match)}? Its keys:" if match else ". Its keys:"
        note(f"{path} has no metadata key {quoted(key)}{others if stored else ', nor any other'}")
        for name in stored:
            note(f"  {name}")
        return 1
    with standard_output() as out:
        if out.isatty():
            print(*map(printable, text(value).split("\n")), sep="\n", file=out)
        else:  # Not as text, which would recode it and, on Windows, change its line endings.
            out.buffer.write((value if isinstance(value, bytes) else value.encode()) + b"\n")
    return 0
