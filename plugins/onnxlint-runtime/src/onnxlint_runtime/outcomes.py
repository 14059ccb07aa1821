"""What a trial shows, sorted by how sure it is."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import onnx

from onnxlint import Model, Node, Value
from onnxlint_runtime import blame
from onnxlint_runtime.feeds import Feed, Plan, plan_runs
from onnxlint_runtime.trial import TIMEOUT_VARIABLE, Trial, try_model

_KILLED = -9  # As by a system that is out of memory.
# ONNX Runtime's status prefix, and the C++ file and function that raised.
_NOISE = re.compile(
    r"\[ONNXRuntimeError\] : \d+ : \w+ : |Load model from .{1,4096}? failed:"
    r"|\S+\.(?:cc|h):\d+ (?:[^()]{0,300}\([^()]{0,900}\)(?: const)?(?: \[with [^]]{0,300}\])? )?"
)
_SHORT_OF_MEMORY = re.compile("bad_alloc|bad allocation|Failed to allocate")


class Outcome(NamedTuple):
    kind: Literal["load", "run", "nan", "inconclusive"]
    subject: Model | Node | Value
    message: str
    hint: str


def outcomes_of(model: Model) -> list[Outcome]:
    path = model.path
    formats = onnx.serialization.registry
    if not path or formats.get_format_from_file_extension(path.suffix) not in (None, "protobuf"):
        message = "the model was not run, since it is not in a binary file"
        return [Outcome("inconclusive", model, message, "save it as .onnx, and lint that")]
    plan = plan_runs(model)
    trial = try_model(path, plan.runs)
    loads, runs = trial.steps("load"), trial.steps("run")
    if loads and "error" in loads[0]:
        return [_load_failure(model, trial, loads[0]["error"])]
    found = [*_run_failure(model, plan, trial), *_nan_outputs(model, plan, trial)]
    if not loads or len(runs) < len(plan.runs):
        found.append(_cut_short(model, trial, has_loaded=bool(loads)))
    elif plan.obstacle:
        message = f"the model loads, but was not run: {plan.obstacle}"
        found.append(Outcome("inconclusive", model, message, "try it on real data"))
    return found


def _load_failure(model: Model, trial: Trial, error: str) -> Outcome:
    return Outcome(
        "inconclusive" if _SHORT_OF_MEMORY.search(error) else "load",
        _located(model, trial) or model,
        f"{_runtime(trial)} cannot load the model: {_reason(error)}",
        "mend any other errors first; if there are none, try a newer onnxruntime",
    )


def _run_failure(model: Model, plan: Plan, trial: Trial) -> Iterator[Outcome]:
    runs = list(zip(plan.runs, trial.steps("run"), strict=False))
    failed = [(feeds, event["error"]) for feeds, event in runs if "error" in event]
    passed = [feeds for feeds, event in runs if "error" not in event]
    if not failed:
        return
    (feeds, error), node = failed[0], _located(model, trial)
    contrast = f", though it runs on {_shapes(passed[0])}" if passed else ""
    message = f"{_runtime(trial)} fails on {_shapes(feeds)}{contrast}: {_reason(error)}"
    # A run that passed clears the sizes that it shares with the one that failed.
    if plan.varies_guess if passed else plan.guesses_sizes:
        hint = "the generated sizes may be the cause; give real ones with --dim NAME=SIZE"
    elif blame.may_depend_on_values(model, node):
        hint = "the generated values may be the cause; try it on real data"
    elif _SHORT_OF_MEMORY.search(error) or not (node or "status code returned while" in error):
        hint = "the cause may lie outside the model; try it on real data"
    else:
        hint = (
            "look for a node that assumes a batch size" if passed else "correct the node's operands"
        )
        yield Outcome("run", node or model, message, hint)
        return
    yield Outcome("inconclusive", node or model, message, hint)


def _nan_outputs(model: Model, plan: Plan, trial: Trial) -> Iterator[Outcome]:
    runs = zip(plan.runs, trial.steps("run"), strict=False)
    feeds, names = next(((f, event["nan"]) for f, event in runs if event.get("nan")), ([], []))
    traced = {name for event in trial.steps("trace") for name in event["nan"]}
    reached: dict[Node | Value, list[str]] = {}
    for output in model.graph.outputs:
        if output.name in names:
            origin = blame.first_nan(output, traced) if output.name in traced else None
            reached.setdefault(origin or output, []).append(f'"{output.name}"')
    for subject, outputs in reached.items():
        start = f"{subject.op_type} gives NaN, which" if isinstance(subject, Node) else "NaN"
        message = f"{start} reaches {', '.join(outputs)} on {_shapes(feeds)}"
        hint = "look for NaN in the weights, 0/0, or the root or logarithm of a negative number"
        yield Outcome("nan", subject, message, hint)


def _cut_short(model: Model, trial: Trial, has_loaded: bool) -> Outcome:
    doing = "running" if has_loaded else "loading"
    if trial.exit_code is None:
        message = f"{_runtime(trial)} had not finished {doing} the model after {trial.seconds:g} s"
        return Outcome("inconclusive", model, message, f"set {TIMEOUT_VARIABLE} to more seconds")
    message = f"{_runtime(trial)} crashed while {doing} the model (exit code {trial.exit_code})"
    if has_loaded or trial.exit_code == _KILLED:
        return Outcome("inconclusive", model, message, "try it on real data, with more memory")
    return Outcome("load", model, message, "mend any other errors first")


def _located(model: Model, trial: Trial) -> Node | None:
    return blame.failing_node(model, "".join(event["error"] for event in trial.steps("locate")))


def _runtime(trial: Trial) -> str:
    return " ".join(["onnxruntime", *(event["version"] for event in trial.steps("start"))])


def _reason(error: str) -> str:
    return _NOISE.sub("", " ".join(error.rpartition("Status Message: ")[2][:4000].split()))[:500]


def _shapes(feeds: Sequence[Feed]) -> str:
    shown = [f'"{feed.name}" [{",".join(map(str, feed.shape))}]' for feed in feeds[:4]]
    if len(feeds) > len(shown):
        shown.append("...")
    return ", ".join(shown) or "no inputs"
