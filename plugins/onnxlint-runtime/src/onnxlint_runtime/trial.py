"""Trying a model in a child process, where a crash or a hang cannot take the linter with it."""

import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from onnxlint import Error
from onnxlint_runtime.feeds import Feed

TIMEOUT_VARIABLE = "ONNXLINT_RUNTIME_TIMEOUT"
_DEFAULT_SECONDS = "60"


class Trial(NamedTuple):
    events: list[dict[str, Any]]  # What `child` logged.
    exit_code: int | None  # None if it was stopped at the time limit.
    seconds: float

    def steps(self, name: str) -> list[dict[str, Any]]:
        return [event for event in self.events if event["step"] == name]


def try_model(path: Path, runs: list[list[Feed]]) -> Trial:
    seconds = _time_limit()
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "events.jsonl")
        log.touch()
        job = {"model": str(path.absolute()), "runs": runs, "log": str(log)}
        try:
            ended = subprocess.run(
                # -P keeps the working directory, with whatever Python it holds, off the path.
                [sys.executable, "-P", "-m", "onnxlint_runtime.child"],
                input=json.dumps(job),
                capture_output=True,
                errors="replace",
                env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"},
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            ended = None
        whole_lines = log.read_text().split("\n")[:-1]
    if ended and not whole_lines:
        reason = ended.stderr.strip().rpartition("\n")[2]
        raise Error(f"onnxruntime did not start: {reason}")
    return Trial(list(map(json.loads, whole_lines)), ended.returncode if ended else None, seconds)


def _time_limit() -> float:
    given = os.environ.get(TIMEOUT_VARIABLE) or _DEFAULT_SECONDS
    try:
        seconds = float(given)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= 86_400:
        raise Error(f"{TIMEOUT_VARIABLE} must be a number of seconds up to a day, not {given!r}")
    return seconds
