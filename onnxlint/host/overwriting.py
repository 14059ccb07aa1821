"""Keeping what a run writes apart from what it reads, and from files of another kind."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from os.path import realpath
from pathlib import Path

import click

from onnxlint import atomic
from onnxlint.api.reporter import Reporter
from onnxlint.errors import Error
from onnxlint.host.settings import Settings
from onnxlint.interface.contract_file import contract_path
from onnxlint.reading.model_file import STANDARD_INPUT

_HEAD_LENGTH = 2**20  # The characters that a signature is matched against.


def write_report(path: Path, reporter: Reporter, report: str) -> None:
    """Raises `Error` if that would replace anything but an earlier report in this format."""
    if atomic.would_replace_content(path):
        with path.open(encoding="utf-8", errors="replace") as stream:
            head = click.unstyle(stream.read(_HEAD_LENGTH))
        if not re.match(reporter.signature or _first_line_of(report), head):
            raise Error(
                f"will not overwrite {path}, which does not look like a report in this format; "
                "delete it, or name another file"
            )
    atomic.write_text(path, report)


def is_same_file(first: Path | None, second: Path) -> bool:
    with suppress(OSError, ValueError):
        return first is not None and first.samefile(second)
    return False


def require_apart(outputs: Collection[Path], inputs: Iterable[Path], what: str) -> None:
    """Raises `Error` if an output is one of `inputs`, or would become it."""
    for path in inputs if outputs else ():
        for output in outputs:
            is_there = os.path.isfile(output) and is_same_file(path, output)
            would_be = not os.path.exists(output) and realpath(path) == realpath(output)
            if is_there or would_be:
                raise Error(f"will not overwrite {output}, which is {what}")


def require_no_input(outputs: Collection[Path], models: Iterable[Path], settings: Settings) -> None:
    """For all that is known before a model is read, other than the models."""
    contracts = (contract_path(path) for path in models if str(path) != STANDARD_INPUT)
    require_apart(outputs, contracts, "a model's contract")
    config = settings.config
    own = (settings.config_path, settings.baseline, config.baseline, *config.target_files)
    # Which of a rule's options are paths is the rule's affair, so any text may be one.
    texts = _texts([config.plugins, [layer.rules for layer in (config, *config.overrides)]])
    named = [*(settings.root / text for text in texts), *map(Path, _texts(settings.flags.rules))]
    existing = filter(os.path.isfile, named)
    require_apart(outputs, [*filter(None, own), *existing], "part of this run's configuration")


def _first_line_of(report: str) -> str:
    """A pattern for it, up to the first with a word: a lone bracket starts many kinds of file."""
    opening = re.match(r"\W*\w[^\r\n]*", report)
    return re.escape(opening[0] if opening else report) + ("(?m:$)" if opening else r"\Z")


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(part)
