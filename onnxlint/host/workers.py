"""Linting many files in worker processes, so that a crash costs one file and names it."""

import gc
import multiprocessing
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from onnxlint.host.blame import explain_exception
from onnxlint.host.linter import Linter, Outcome
from onnxlint.host.settings import Settings

# To hand over a small file costs a third as much as to lint it, so many go in batches. Each worker
# still gets several, lest one be left with all the large files.
_LARGEST_BATCH = 64
_BATCHES_PER_WORKER = 16
# Windows waits on at most 63 handles. This is the margin that `concurrent.futures` keeps.
_MOST_WINDOWS_WORKERS = 61


class _Worker:
    """A process with one batch at a time. An executor would not tell which file killed it."""

    def __init__(self, settings: Settings) -> None:
        self.connection: Any
        self.connection, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.Process(target=_serve, args=(settings, theirs))
        self.process.start()
        theirs.close()
        self.paths: Sequence[Path] = ()

    def start(self, paths: Sequence[Path]) -> None:
        self.paths = paths
        with suppress(OSError):  # If it has died, `finish` says so.
            self.connection.send(paths)

    def finish(self) -> list[Outcome] | str:
        """An outcome for each path, or what went wrong with one of them."""
        try:
            answer: list[Outcome] | str = self.connection.recv()
        except (EOFError, OSError):
            self.process.join()
            code = self.process.exitcode or 0
            name = next((sent.name for sent in signal.Signals if sent == -code), f"signal {-code}")
            end = f"was ended by {name}" if code < 0 else f"exited with {code}"
            return f"the process that was linting it {end}"
        return answer

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


def lint_in_workers(
    settings: Settings, paths: Sequence[Path], jobs: int
) -> Iterator[tuple[Path, Outcome]]:
    """Each path with its outcome, as they finish."""
    if sys.platform == "win32":
        jobs = min(jobs, _MOST_WINDOWS_WORKERS)
    size = min(1 + len(paths) // (jobs * _BATCHES_PER_WORKER), _LARGEST_BATCH)
    waiting = [paths[start : start + size] for start in reversed(range(0, len(paths), size))]
    busy: dict[Any, _Worker] = {}

    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                worker = _Worker(settings)
                busy[worker.connection] = worker
                worker.start(waiting.pop())
            for connection in wait(list(busy)):
                worker = busy[connection]
                batch, outcomes = worker.paths, worker.finish()
                if isinstance(outcomes, str) and len(batch) > 1:
                    waiting += ([path] for path in batch)  # One by one, to find the file.
                    outcomes = []
                elif isinstance(outcomes, str):
                    outcomes = [Outcome.of(batch[0], outcomes)]
                if waiting and worker.process.is_alive():
                    worker.start(waiting.pop())
                else:
                    busy.pop(connection).stop()
                yield from zip(batch, outcomes, strict=False)
    finally:
        for worker in busy.values():
            worker.stop()


def _serve(settings: Settings, connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C for all.
    sys.stdout = sys.stderr  # What a plugin prints must not end up in a report.
    linter = Linter(settings)
    gc.freeze()  # To look for garbage among the parent's objects would copy their pages.
    parent = multiprocessing.parent_process()
    assert parent
    while parent.sentinel not in wait([connection, parent.sentinel]):
        outcomes = list(map(linter.lint, connection.recv()))
        try:
            connection.send(outcomes)
        except Exception as error:
            reason = explain_exception(error)
            connection.send(f"what a format collected cannot be pickled: {reason}")
