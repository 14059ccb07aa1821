"""Writing to the terminal: reports on stdout, all else on stderr."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, redirect_stdout
from typing import TextIO

from onnxlint.errors import Error
from onnxlint.phrases import as_json, printable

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


def show_json(fields: Mapping[str, object], version: int = 1) -> None:
    """A command's `version` rises when one of its keys is removed or changes its meaning."""
    show(as_json({"version": version, **fields}))


def prints_diverted() -> AbstractContextManager[TextIO]:
    """For wherever plugins run: what they print must not end up in a report."""
    return redirect_stdout(sys.stderr)


@contextmanager
def progress(total: int) -> Iterator[Callable[[], None]]:
    """A function to call after each file. On a terminal, a bar appears once the run is long."""
    started, done, is_watched = time.monotonic(), 0, sys.stderr.isatty()
    update: Callable[[], None] | None = None

    def start_bar() -> Callable[[], None]:
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        # No refresh thread: workers are forked while the bar is up.
        bar = Progress(
            *Progress.get_default_columns(),
            MofNCompleteColumn(),
            console=Console(stderr=True),
            transient=True,
            auto_refresh=False,
        )
        task = stack.enter_context(bar).add_task("Linting", total=total)
        return lambda: bar.update(task, completed=done, refresh=done % (total // 200 + 1) == 0)

    def advance() -> None:
        nonlocal done, update
        done += 1
        is_long = done < total and time.monotonic() - started > _PATIENCE
        if update is None and is_long and is_watched:
            update = start_bar()
        if update:
            update()

    with ExitStack() as stack:
        yield advance
