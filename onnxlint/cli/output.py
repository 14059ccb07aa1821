"""Writing to the terminal: reports on stdout, all else on stderr."""

import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from typing import TextIO, TypeVar

from onnxlint.errors import Error
from onnxlint.phrases import as_json, printable

T = TypeVar("T")

_PATIENCE = 1.0  # Seconds before a run counts as long.


def complain(*problems: object) -> None:
    for problem in problems:
        print(f"onnxlint: error: {printable(str(problem))}", file=sys.stderr)


def note(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def standard_output() -> Iterator[TextIO]:
    """Stdout, where a reader that has seen enough, as `head` does, changes no exit code."""
    if sys.stdout is None:
        raise Error("cannot write the output: standard output is closed")
    try:
        yield sys.stdout
        sys.stdout.flush()
    except OSError as error:
        # Python flushes once more when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise Error(f"cannot write the output: {error.strerror}") from None


def show(text: str) -> None:
    with standard_output() as out:
        print(text, file=out)


def show_json(fields: Mapping[str, object]) -> None:
    """The version rises when a key is removed or changes its meaning."""
    show(as_json({"version": 1, **fields}))


def prints_diverted() -> AbstractContextManager[TextIO]:
    """For wherever plugins run: what they print must not end up in a report."""
    return redirect_stdout(sys.stderr)


def with_progress(files: Iterator[T], total: int) -> Iterator[T]:
    """On a terminal, a bar appears once the run is long."""
    started = time.monotonic()
    for done, file in enumerate(files, 1):
        yield file
        if done < total and time.monotonic() - started > _PATIENCE and sys.stderr.isatty():
            yield from _with_bar(files, done, total)


def _with_bar(files: Iterator[T], before: int, total: int) -> Iterator[T]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    # No refresh thread: workers are forked while the bar is up.
    with Progress(*columns, console=console, transient=True, auto_refresh=False) as bar:
        task = bar.add_task("Linting", total=total, completed=before)
        for done, file in enumerate(files, before + 1):
            bar.update(task, completed=done, refresh=done % (total // 200 + 1) == 0)
            yield file
