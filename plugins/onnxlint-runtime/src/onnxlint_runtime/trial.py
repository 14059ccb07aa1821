"""Trying a model in a child process, where a crash or a hang cannot take the linter with it."""

import json
import math
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import onnx

from onnxlint import Error, Model
from onnxlint_runtime.feeds import Run

TIMEOUT_VARIABLE = "ONNXLINT_RUNTIME_TIMEOUT"
_DEFAULT_SECONDS = "60"
# ONNX Runtime's status prefix, and the C++ file and function that raised.
_NOISE = re.compile(
    r"\[ONNXRuntimeError\] : \d+ : \w+ : |Load model from .{1,4096}? failed:"
    r"|\S+\.(?:cc|h):\d+ (?:[^()]{0,300}\([^()]{0,900}\)(?: const)?(?: \[with [^]]{0,300}\])? )?"
)


class Trial(NamedTuple):
    events: list[dict[str, Any]]  # What `child` logged.
    exit_code: int | None  # None if it was stopped at the time limit.
    seconds: float

    def steps(self, name: str) -> list[dict[str, Any]]:
        return [event for event in self.events if event["step"] == name]

    @property
    def runtime(self) -> str:
        return " ".join(["onnxruntime", *(event["version"] for event in self.steps("start"))])

    @property
    def ending(self) -> str:
        """Why it is not done."""
        for event in self.steps("failure"):
            return f"{self.runtime} failed: {reason(event['error'])}"
        if self.exit_code is None:
            return (
                f"{self.runtime} had not finished after {self.seconds:g} s; see {TIMEOUT_VARIABLE}"
            )
        return f"{self.runtime} crashed (exit code {self.exit_code})"


def is_runnable(model: Model) -> bool:
    format_of = onnx.serialization.registry.get_format_from_file_extension
    return model.path is not None and format_of(model.path.suffix) in (None, "protobuf")


def reason(error: str) -> str:
    return _NOISE.sub("", " ".join(error.rpartition("Status Message: ")[2][:4000].split()))[:500]


def source(model: Model) -> dict[str, Any]:
    """What the child needs to run a model: its file, and the float16 values that nodes make."""
    assert model.path
    made = (value for node in model.nodes() for value in node.outputs if value and value.type)
    halves = {v.name for v in made if v.type and v.type[:2] == ("tensor", "float16")}
    return {"path": model.path.absolute(), "halves": sorted(halves)}


def try_model(task: str, model: Model, runs: Sequence[Run], **arguments: Any) -> Trial:
    """`task` names a function in `child.tasks`."""
    names = {
        "inputs": [value.name for value in model.fed_inputs],
        "outputs": [value.name for value in model.graph.outputs],
    }
    arguments["runs"] = [
        {"feeds": run.feeds, "sample": run.sample, "seed": seed, "is_guess": run.is_guess, **names}
        for seed, run in enumerate(runs)
    ]
    seconds = _time_limit()
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "events.jsonl")
        log.touch()
        job = {"task": task, "model": source(model), "log": log, **arguments}
        try:
            ended = subprocess.run(
                # -P keeps the working directory, with whatever Python it holds, off the path.
                [sys.executable, "-P", "-m", "onnxlint_runtime.child"],
                input=json.dumps(job, default=str),
                capture_output=True,
                errors="replace",
                env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"},
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            ended = None
        whole_lines = log.read_text().split("\n")[:-1]
    if ended and not whole_lines:
        last_line = ended.stderr.strip().rpartition("\n")[2]
        raise Error(f"onnxruntime did not start: {last_line}")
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
