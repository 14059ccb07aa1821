"""A reporter: one output format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TextIO

from onnxlint.api.result import Diagnostic, Result
from onnxlint.index.model import Model


@dataclass(frozen=True)
class Reporter:
    name: str  # What `--format` and `--output` call it.
    write: Callable[[Result, TextIO], None]  # Called once for each run.
    # Called for each model that could be read, while it is in memory. It returns picklable data,
    # which `write` finds in `result.collected[name][file]`.
    collect: Callable[[Model, Sequence[Diagnostic]], Any] | None = None
