"""Holding a model's outputs against a reference model's, and against those that samples expect."""

import math
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from onnxlint import Context, Error, Model, Node, load
from onnxlint_runtime import parting
from onnxlint_runtime.bench import Bench
from onnxlint_runtime.feeds import quoted_list
from onnxlint_runtime.neighbours import original_in
from onnxlint_runtime.trial import Trial, is_runnable, source


def report_divergence(
    ctx: Context, bench: Bench, path: Path | None, tolerance: float, floor: float
) -> None:
    model = bench.model
    if path and path.is_dir():
        path = _original(ctx, path)
    if not (path or any(run.expects for run in bench.plan.runs)):
        return
    reference = _reference(path) if path else model
    inputs, outputs = _ports(model, reference)
    pairs = parting.pair_values(model, reference) if path else {}
    trial = bench.attempt(
        "compare",
        floor=floor,
        tolerance=tolerance,
        reference=path and source(reference),
        inputs=inputs,
        outputs=outputs,
        pairs=list(pairs.values()),
    )
    if trial and trial.steps("load") and not trial.steps("reference"):
        raise Error(f"the reference {path} does not load: {trial.ending}")
    if not (trial and trial.steps("done")):
        bench.report_undone(ctx, "the outputs could not be compared", trial)
        return
    if event := _worst(trial, "expected", tolerance):
        errors, run = event["expected"], bench.plan.runs[event["run"]]
        ctx.report(
            model.graph.values[max(errors, key=errors.get)],
            f"the outputs differ from those of {run}: {at_outputs(errors, tolerance)}",
            hint="" if path else "give the original as `reference` to find the node",
            key="expected",
            figure=max(errors.values()),
            is_worse=partial(_has_doubled, max(errors.values())),
        )
    if path and (event := _worst(trial, "reference", tolerance)):
        _report_parting(ctx, bench, reference, pairs, trial, event, tolerance)


def _original(ctx: Context, folder: Path) -> Path | None:
    """`None` for a model that is itself one of the originals, or has none."""
    own = ctx.model.path
    if own and (original := original_in(folder, own)):
        return None if original.samefile(own) else original
    ctx.report(
        ctx.model,
        f"the outputs could not be compared: the reference {folder.name} has no model of this name",
        hint="put the original there, or name it as this file's `reference` in an override",
        key="no reference",
    )
    return None


def _reference(path: Path) -> Model:
    try:
        reference = load(path)
    except Error as error:
        raise Error(f"the reference {path}: {error}") from None
    if not is_runnable(reference):
        raise Error(f"the reference {path} must be a binary .onnx file")
    return reference


def _ports(model: Model, reference: Model) -> tuple[dict[str, str], dict[str, str]]:
    inputs = parting.pair_names(model.fed_inputs, reference.fed_inputs)
    outputs = parting.pair_names(model.graph.outputs, reference.graph.outputs)
    if lacking := [v.name for v in reference.fed_inputs if v.name not in inputs.values()]:
        raise Error(f"the reference takes {quoted_list(lacking)}, and the model does not")
    if not outputs:
        raise Error("the reference and the model have no output in common")
    return inputs, outputs


def _worst(trial: Trial, against: str, tolerance: float) -> dict[str, Any] | None:
    def error(event: dict[str, Any]) -> float:
        return float(max(event.get(against, {}).values(), default=0))

    worst = max(trial.steps("run"), key=error)
    return worst if error(worst) > tolerance else None


def _report_parting(
    ctx: Context,
    bench: Bench,
    reference: Model,
    pairs: Mapping[Any, parting.Pair],
    trial: Trial,
    event: dict[str, Any],
    tolerance: float,
) -> None:
    model, run = bench.model, bench.plan.runs[event["run"]]
    traced = {name: e for each in trial.steps("trace") for name, e in each["errors"].items()}
    errors = {v: traced[p.probed] for v, p in pairs.items() if traced.get(p.probed) is not None}
    outputs = {model.graph.values[n]: e for n, e in event["reference"].items() if e > tolerance}
    is_lossy = parting.narrow_types(model) != parting.narrow_types(reference)
    found = parting.find_parting(model, errors, outputs, is_lossy)
    name = reference.path.name if reference.path else ""
    result = f"on {run}, {at_outputs(event['reference'], tolerance)}"
    if event.get("is_random"):
        hint = "the model gives other results on each run; replace its random operators to compare"
    elif is_lossy:
        widening = _widening(found.node if found else None)
        hint = f"{widening}, or raise `tolerance` if the results are good enough"
    else:
        hint = f"`onnxlint diff {name} MODEL --graph` shows what changed"
    if found is None:
        message = f"the outputs differ from those of {name}: {result}"
    else:
        there = f"is about {found.error:.2g}" if found.error < math.inf else "is NaN or infinite"
        message = (
            f"the model parts from {name} at this {found.node.op_type}, where the error {there} "
            f"after {found.before:.2g} before it; {result}"
        )
    subject = found.node if found else max(outputs, key=outputs.__getitem__)
    error = max(event["reference"].values())
    ctx.report(subject, message, hint=hint, figure=error, is_worse=partial(_has_doubled, error))


def _widening(node: Node | None) -> str:
    """A node that is wide already only shows an error that a narrow one before it made."""
    if node and node.subgraphs:  # A merged decoder has all of its layers in one If.
        return f"convert fewer of the layers in this {node.op_type}"
    narrow = node and parting.narrow_source(node)
    if narrow is None:
        return "convert fewer layers"
    if narrow is node:
        return "keep this layer in a wider type"
    return f"keep the layer of the {narrow.op_type} at {narrow.location} in a wider type"


def _has_doubled(error: float, accepted: float | list[str]) -> bool:
    """A baseline leaves a margin, since a measured error differs from machine to machine."""
    return isinstance(accepted, list) or error > 2 * accepted


def at_outputs(errors: Mapping[str, float], tolerance: float) -> str:
    """The outputs that are past the tolerance, the worst first."""
    past = sorted(
        (n for n in errors if errors[n] > tolerance), key=errors.__getitem__, reverse=True
    )
    told = [
        f'"{name}" has an error of {errors[name]:.2g}'
        if errors[name] < math.inf
        else f'"{name}" has another shape, or NaN or infinity elsewhere'
        for name in past[:3]
    ]
    more = f" and {len(past) - 3:,} more differ" if past[3:] else ""
    return f"{', '.join(told)}{more} (tolerance {tolerance:g})"
