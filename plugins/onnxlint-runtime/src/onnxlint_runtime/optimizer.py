"""Whether ONNX Runtime's graph optimizations break a model or change what it computes."""

from onnxlint import Context
from onnxlint_runtime import parting
from onnxlint_runtime.bench import Bench, overdue
from onnxlint_runtime.divergence import at_outputs
from onnxlint_runtime.outcomes import ANYWHERE
from onnxlint_runtime.trial import reason

_UNDONE = "the levels of optimization could not be compared"


def report_optimizer(ctx: Context, bench: Bench, tolerance: float | None) -> None:
    if tolerance is None:  # Fused kernels round narrow types at other places.
        tolerance = 0.1 if parting.narrow_types(bench.model) else 0.001
    trial = bench.attempt("levels", tolerance=tolerance)
    if trial and trial.exit_code is None:
        message = f"{_UNDONE}: {trial.ending}"
        ctx.cached(overdue).append(message)
        ctx.report(bench.model, message, key="undone", cause=ANYWHERE, severity="info")
        return
    levels = ["ORT_DISABLE_ALL", *(e["level"] for e in trial.steps("trying"))] if trial else []
    if not (trial and levels[1:] and (trial.steps("done") or trial.exit_code not in (0, -9))):
        bench.report_undone(ctx, _UNDONE, trial)
        return
    if not trial.steps("done"):
        effect = f"crashes (exit code {trial.exit_code})"
    elif not (differing := trial.steps("differs")):
        return
    elif "error" in (event := differing[0]):
        effect = f"fails, though the model works at {levels[-2]}: {reason(event['error'])}"
    else:
        run, outputs = bench.plan.runs[event["run"]], at_outputs(event["errors"], tolerance)
        effect = f"gives another result than with no optimization: on {run}, {outputs}"
    ctx.report(
        bench.model,
        f"at the level {levels[-1]}, {trial.runtime} {effect}",
        hint=f"set the session's graph_optimization_level to {levels[-2]}, and report the fault",
    )
