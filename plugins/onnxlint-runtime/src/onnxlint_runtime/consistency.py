"""Whether the other rows of a batch, padding, or the use of a cache change a model's result."""

import json
from typing import Any

from onnxlint import Context, Dependence, Model, Node, Value
from onnxlint_runtime import blame, parting, ports
from onnxlint_runtime.bench import Bench
from onnxlint_runtime.divergence import at_outputs
from onnxlint_runtime.outcomes import ANYWHERE
from onnxlint_runtime.trial import Trial, is_runnable, try_model

_FLOAT32, _FLOAT16, _QUANTIZED = 1e-4, 0.01, 0.05  # What rounding explains.
_RESCALED = 0.3  # The same where a fused operator chooses its own scale.
_HINTS = {
    "batch": "look for a layer without `batch_first`, a wrong `dim`, or a view for a transpose",
    "right": "apply the mask here: in attention, in pooling, and in each count of tokens",
    "first": "a token sees later ones: export with several tokens, so that the causal mask is kept",
    "later": "check that positions go on from the past's length, and what each `present` holds",
    "scale": "quantize statically, or only the weights, if results must be repeatable",
}


def report_batch(ctx: Context, bench: Bench, tolerance: float | None) -> None:
    if names := ports.batch(bench.model, bench.plan.runs):
        cause = next((mixing.node for mixing in bench.model.mixing()), None)
        _report(ctx, bench, "batch", names, tolerance, cause)


def report_padding(ctx: Context, bench: Bench, names: ports.Names, tolerance: float | None) -> None:
    if (
        _has_all(ctx, "padding", names)
        and (text := ports.text(bench.model, names))
        and text["mask"]
    ):
        _report(ctx, bench, "padding", text, tolerance, None)


def report_side(ctx: Context, bench: Bench, names: ports.Names, tolerance: float | None) -> None:
    text = ports.text(bench.model, names)
    trial = _attempt(ctx, bench, "padding", text, tolerance) if text and text["mask"] else None
    for event in trial.steps("one side") if trial else ():
        side = "right" if event["way"] == "left" else "left"
        message = f"the model needs its padding on the {side}: {_told(event)}"
        ctx.report(ctx.model, message, hint=f'give the tokenizer `padding_side="{side}"`')


def report_cache(ctx: Context, bench: Bench, names: ports.Names, tolerance: float | None) -> None:
    model = bench.model
    if not (_has_all(ctx, "cache", names) and (caches := ports.caches(model, names))):
        return
    if unfed := [past.name for past, present in caches.items() if not present]:
        hint = "pair each with its output in the option `caches`"
        _report_undone(ctx, "cache", f'no output is known to feed "{unfed[0]}"', hint)
    elif not (text := ports.text(model, names)):
        hint = "export with free lengths, or name the input in the option `tokens`"
        _report_undone(ctx, "cache", "no input is known to take any number of tokens", hint)
    else:
        dependence = model.cached(Dependence)
        forgetful = (new for old, new in caches.items() if new and not dependence.reads(new, old))
        _report(ctx, bench, "cache", text, tolerance, next(forgetful, None))


def _has_all(ctx: Context, way: str, names: ports.Names) -> bool:
    if lacking := names.lacking(ctx.model):
        _report_undone(ctx, way, f'the model has no "{lacking[0]}"', "correct the option")
    return not lacking


def _report_undone(ctx: Context, what: str, why: str, hint: str = "") -> None:
    message = f"the effect of the {what} could not be measured: {why}"
    ctx.report(ctx.model, message, hint=hint, key="undone", cause=ANYWHERE, severity="info")


def _report(
    ctx: Context,
    bench: Bench,
    way: str,
    names: dict[str, Any],
    tolerance: float | None,
    cause: Node | Value | None,
) -> None:
    model, trial = bench.model, _attempt(ctx, bench, way, names, tolerance)
    if not (trial and trial.steps("done")):
        why = trial.ending if trial else bench.plan.obstacle or "the model is in no binary file"
        _report_undone(ctx, way, why, "give real data with the option `samples`")
        return
    if not trial.steps("done")[0]["pairs"]:
        _report_undone(ctx, way, "each output is random, or has no part to compare")
    for event in trial.steps("differs")[-1:]:
        values = model.graph.values
        outputs = {values[n]: e for n, e in event["errors"].items() if e > event["tolerance"]}
        inner = {values[n]: e for n, e in event.get("inner", {}).items() if e is not None}
        found = parting.find_parting(model, inner, outputs, event["tolerance"] >= _FLOAT16)
        node = values[event["scale"]].producer if event["scale"] else found and found.node
        message = _told(event) + (f"; the runs part at this {node.op_type}" if node else "")
        ctx.report(
            node or max(outputs, key=outputs.__getitem__),
            message + ", which takes one scale for all that it is fed" * bool(event["scale"]),
            hint=_HINTS["scale" if event["scale"] else event["way"]],
            cause=cause,
            severity="info" if event["scale"] else None,
        )


def _told(event: dict[str, Any]) -> str:
    return f"{event['label']}: {at_outputs(event['errors'], event['tolerance'])}"


def _attempt(
    ctx: Context, bench: Bench, way: str, names: dict[str, Any], tolerance: float | None
) -> Trial | None:
    model, trials = bench.model, ctx.cached(_trials)
    usual = [run for run in bench.plan.runs[: 2 if way == "batch" else 1] if not run.edge]
    runs = [run for run in bench.plan.runs if run.sample] or usual[-1:]  # The second has 3 rows.
    key = json.dumps([way, names, tolerance, runs], default=str)
    if key not in trials and runs and is_runnable(model):
        dependence = model.cached(Dependence)
        floats = [v for v in blame.computed(model, blame.FLOATS) if not dependence.is_fixed(v)]
        dynamic = [n for n in model.graph.nodes if n.op_type.startswith("DynamicQuantize")]
        plain = [node for node in dynamic if node.operator == "DynamicQuantizeLinear"]
        rounding = _rounding(model) if dynamic == plain else _RESCALED
        trials[key] = try_model(
            "feed",
            model,
            runs,
            way=way,
            names=names,
            floats=[value.name for value in floats],
            tolerance=rounding if tolerance is None else tolerance,
            least=_FLOAT32 if tolerance is None else tolerance,
            scales=[v.name for n in dynamic for v in n.outputs[n in plain :] if v],
            can_fix=dynamic == plain,
        )
    return trials.get(key)


def _rounding(model: Model) -> float:
    """Where values are rounded to few bits, the order of a sum can tip one to the next number."""
    operators = (op_type for _, op_type in model.by_operator)
    if any(
        "Quantize" in name or name.startswith("QLinear") or "NBits" in name for name in operators
    ):
        return _QUANTIZED
    return _FLOAT16 if blame.computed(model, {"float16", "bfloat16"}) else _FLOAT32


def _trials(model: Model) -> dict[str, Trial]:
    return {}
