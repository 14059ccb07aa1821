"""Linting many files in worker processes, so that a crash costs one file and names it."""

import multiprocessing
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from onnxlint.host.blame import explain_exception
from onnxlint.host.linter import Linter, Outcome, failed
from onnxlint.host.settings import Settings


class _Worker:
    """A process with one file at a time. An executor would not tell which file killed it."""

    def __init__(self, settings: Settings) -> None:
        self.connection: Any
        self.connection, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.Process(target=_serve, args=(settings, theirs))
        self.process.start()
        theirs.close()
        self.path = Path()

    def start(self, path: Path) -> None:
        self.path = path
        with suppress(OSError):  # If it has died, `finish` says so.
            self.connection.send(path)

    def finish(self) -> Outcome:
        try:
            outcome: Outcome = self.connection.recv()
        except (EOFError, OSError):
            self.process.join()
            code = self.process.exitcode or 0
            name = next((each.name for each in signal.Signals if each == -code), f"signal {-code}")
            end = f"was ended by {name}" if code < 0 else f"exited with {code}"
            return failed(self.path, f"the process that was linting it {end}")
        return outcome

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


def lint_in_workers(
    settings: Settings, paths: Sequence[Path], jobs: int
) -> Iterator[tuple[Path, Outcome]]:
    """Each path with its outcome, as they finish."""
    waiting = list(reversed(paths))
    busy: dict[Any, _Worker] = {}

    def assign(worker: _Worker | None = None) -> None:
        worker = worker or _Worker(settings)
        busy[worker.connection] = worker
        worker.start(waiting.pop())

    try:
        while waiting and len(busy) < jobs:
            assign()
        while busy:
            for connection in wait(list(busy)):
                worker = busy[connection]
                done = worker.path, worker.finish()
                if waiting and worker.process.is_alive():
                    assign(worker)
                else:
                    busy.pop(connection).stop()
                    if waiting:
                        assign()
                yield done
    finally:
        for worker in busy.values():
            worker.stop()


def _serve(settings: Settings, connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C for all.
    sys.stdout = sys.stderr  # What a plugin prints must not end up in a report.
    linter = Linter(settings)
    parent = multiprocessing.parent_process()
    assert parent
    while parent.sentinel not in wait([connection, parent.sentinel]):
        path = connection.recv()
        outcome = linter.lint(path)
        try:
            connection.send(outcome)
        except Exception as error:
            problem = f"what a format collected cannot be pickled: {explain_exception(error)}"
            connection.send(failed(path, problem))
