"""A reporter: `--format csv`, for a spreadsheet."""

import csv
from typing import TextIO

from onnxlint import Reporter, Result


def onnxlint_reporters() -> list[Reporter]:
    return [Reporter("csv", write, signature="file,severity,rule,location,message\n")]


def write(result: Result, out: TextIO) -> None:
    rows = [("file", "severity", "rule", "location", "message")]
    rows += [(d.file, d.severity, d.rule, d.location, d.message) for d in result.diagnostics]
    rows += [(failure.file, "failure", "", "", failure.message) for failure in result.failures]
    csv.writer(out, lineterminator="\n").writerows(map(_cell, row) for row in rows)


def _cell(text: str) -> str:
    """Names come from the model: neither a terminal nor a spreadsheet may act on them."""
    shown = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return f"'{shown}" if shown.lstrip().startswith(("=", "+", "-", "@")) else shown
