"""What loading and running a model shows, sorted by how sure it is."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from onnxlint import Model, Node, Tensor, Value
from onnxlint.opsets import operator_names
from onnxlint_runtime import blame, non_finite
from onnxlint_runtime.feeds import Plan, Run
from onnxlint_runtime.trial import TIMEOUT_VARIABLE, Trial, is_runnable, reason, try_model

_KILLED = -9  # As by a system that is out of memory.
_SHORT_OF_MEMORY = re.compile("bad_alloc|bad allocation|Failed to allocate")
_ON_REAL_DATA = "give real data with the option `samples`"
ANYWHERE = "*"


class Outcome(NamedTuple):
    kind: Literal["load", "run", "nan", "inconclusive"]
    subject: Model | Node | Value
    message: str
    hint: str
    cause: Node | Tensor | str | None = None  # Where a built-in rule would report it, if elsewhere.


def outcomes_of(model: Model, plan: Plan) -> list[Outcome]:
    if not is_runnable(model):
        message = "the model was not run, since it is not in a binary file"
        return [Outcome("inconclusive", model, message, "save it as .onnx, and lint that")]
    floats = [value.name for value in blame.computed(model, blame.FLOATS)]
    floats += (v.name for v in model.fed_inputs if v.type and v.type.dtype in blame.FLOATS)
    trial = try_model("trial", model, plan.runs, floats=floats)
    loads = trial.steps("load")
    if loads and "error" in loads[0]:
        return [_load_failure(model, trial, loads[0]["error"])]
    found = [
        *_run_failures(model, plan, trial),
    ]
    for trace in trial.steps("trace")[-1:]:
        starts = non_finite.starts(model, plan.runs[trace["run"]], trace)
        found += (Outcome("nan", *start) for start in starts)
    if not loads or not trial.steps("done"):
        found.append(_cut_short(model, trial, has_loaded=bool(loads)))
    elif plan.obstacle:
        extent = "not run on every input" if plan.runs else "not run"
        message = f"the model loads, but was {extent}: {plan.obstacle}"
        found.append(Outcome("inconclusive", model, message, _ON_REAL_DATA))
    return found


def _load_failure(model: Model, trial: Trial, error: str) -> Outcome:
    for custom in model.nodes():
        is_named = f"{custom.domain}:{custom.op_type}(-1) is not a registered" in error
        if is_named and not operator_names(custom.domain):
            message = f"{trial.runtime} cannot load the model without {custom.operator}"
            hint = "this plugin registers no custom operators: try it where their library is loaded"
            return Outcome("inconclusive", custom, message, hint)
    node = blame.failing_node(model, "".join(event["error"] for event in trial.steps("locate")))
    return Outcome(
        "inconclusive" if _SHORT_OF_MEMORY.search(error) else "load",
        node or model,
        f"{trial.runtime} cannot load the model: {reason(error)}",
        "mend any other errors first; if there are none, try a newer onnxruntime",
        # The runtime stops at the first fault, and may see it at another place than a rule does.
        node if node and model.is_sound and not _has_wrong_declaration(node) else ANYWHERE,
    )


def _has_wrong_declaration(node: Node) -> bool:
    return any(
        value.type.dtype != value.declared_type.dtype
        or value.type.shape_differs(value.declared_type)
        for value in node.outputs
        if value and value.type and value.declared_type
    )


def _run_failures(model: Model, plan: Plan, trial: Trial) -> Iterator[Outcome]:
    """One for each node, and a sure one if there is any."""
    runs = [
        pair for pair in zip(plan.runs, trial.steps("run"), strict=False) if not pair[0].is_guess
    ]
    passed = [run for run, event in runs if "error" not in event]
    located = (blame.failing_node(model, event["error"]) for event in trial.steps("locate"))
    found: dict[Node | None, Outcome] = {}
    for run, error in ((run, event["error"]) for run, event in runs if "error" in event):
        node = next(located, None)
        contrast = f", though it runs on {passed[0]}" if passed else ""
        message = f"{trial.runtime} fails on {run}{contrast}: {reason(error)}"
        doubt = _doubt(model, run, passed, node, error)
        if node not in found or (not doubt and found[node].kind != "run"):
            hint = doubt or _advice(model, run, passed)
            cause = _static_cause(model, run, node)
            found[node] = Outcome(
                "inconclusive" if doubt else "run", node or model, message, hint, cause
            )
    return iter(found.values())


def _doubt(model: Model, run: Run, passed: list[Run], node: Node | None, error: str) -> str:
    """What other than the model may be to blame."""
    # A run that passed clears the sizes that it shares with the one that failed.
    if run.guesses and not any(other.guesses == run.guesses for other in passed):
        return "the generated sizes may be the cause; give real ones with --dim NAME=SIZE"
    if not run.sample and blame.may_depend_on_values(model, node):
        return f"the generated values may be the cause; {_ON_REAL_DATA}"
    if _SHORT_OF_MEMORY.search(error) or not (node or "status code returned while" in error):
        return "the cause may lie outside the model, such as a lack of memory"
    return ""


def _advice(model: Model, run: Run, passed: list[Run]) -> str:
    if run.sample or any(model.declared):
        return "hold the input against what `onnxlint info` says that the model requires"
    return "look for a node that assumes a batch size" if passed else "correct the node's operands"


def _static_cause(model: Model, run: Run, node: Node | None) -> Node | str | None:
    if not model.is_sound:
        return node if node and node.fault else ANYWHERE
    broken = [each.requirement.node for each in model.counterexamples if each.input is not None]
    return broken[0] if broken and not run.sample and node not in broken else None


def _cut_short(model: Model, trial: Trial, has_loaded: bool) -> Outcome:
    doing = "running" if has_loaded else "loading"
    if trial.exit_code is None:
        message = f"{trial.runtime} had not finished {doing} the model after {trial.seconds:g} s"
        return Outcome("inconclusive", model, message, f"set {TIMEOUT_VARIABLE} to more seconds")
    message = f"{trial.runtime} crashed while {doing} the model (exit code {trial.exit_code})"
    message = trial.ending if trial.steps("failure") else message
    if has_loaded or trial.exit_code == _KILLED:
        return Outcome("inconclusive", model, message, "try it on real data, with more memory")
    return Outcome("load", model, message, "mend any other errors first", ANYWHERE)
