"""A reporter: one output format."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TextIO

from onnxlint.api.result import Diagnostic, Result
from onnxlint.api.rule import Subject
from onnxlint.api.target import BaseTarget
from onnxlint.index.connection import Connection, Mismatch
from onnxlint.index.model import Model


class Findings(tuple[Diagnostic, ...]):
    """One model's findings, with what is known of them only while it is in memory."""

    # By fingerprint, the part of the model that each is about. Two nodes can share a location.
    subjects: Mapping[str, Subject | str]
    targets: Sequence[BaseTarget]  # The runtimes that the model was checked for.
    connections: Mapping[Connection, Mismatch | None]  # All that its rules checked.


class Reporter(NamedTuple):
    """Return one from `onnxlint_reporters`."""

    name: str  # What `--format` and `--output` call it.
    write: Callable[[Result, TextIO], None]  # Called once for each run.
    # Called for each model that could be read, while it is in memory. It returns picklable data,
    # which `write` finds in `result.collected[name][file]`.
    collect: Callable[[Model, Findings], Any] | None = None
    # A regular expression that matches the start of each such report, and of no other file.
    # Without one, `--output` replaces only a file whose first line is that of the new report.
    signature: str | None = None
