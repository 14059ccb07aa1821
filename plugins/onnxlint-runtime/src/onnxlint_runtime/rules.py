"""The rules. They share one trial of each model, and are off until selected."""

from onnxlint import Context, Model, rule
from onnxlint_runtime.outcomes import outcomes_of


@rule("runtime/load-failure", on=Model, severity="error", default=False)
def load_failure(model: Model, ctx: Context) -> None:
    """The installed ONNX Runtime refuses the model, or crashes while loading it.

    It is loaded for the CPU with the default options, so no custom operators are registered.
    """
    _report(ctx, "load")


@rule("runtime/run-failure", on=Model, severity="error", default=False)
def run_failure(model: Model, ctx: Context) -> None:
    """A run fails on inputs of the declared shapes, whatever values they hold.

    The model is run at batch sizes 1 and 3. A failure that may come from the generated values, or
    from a guessed size, is `runtime/inconclusive` instead.
    """
    _report(ctx, "run")


@rule("runtime/nan-output", on=Model, severity="warning", default=False)
def nan_output(model: Model, ctx: Context) -> None:
    """An output holds NaN, for float inputs between 0.1 and 0.9 and integer inputs of 1.

    The finding is at the node that first gives NaN. Real data may never lead there.
    """
    _report(ctx, "nan")


@rule("runtime/inconclusive", on=Model, severity="warning", default=False)
def inconclusive(model: Model, ctx: Context) -> None:
    """The model was not shown to run, and may be sound all the same.

    A run failed in a way that the generated inputs may have caused, the time limit passed, or no
    inputs could be generated. `--dim NAME=SIZE` replaces a guessed size.
    """
    _report(ctx, "inconclusive")


def _report(ctx: Context, kind: str) -> None:
    for outcome in ctx.cached(outcomes_of):
        if outcome.kind == kind:
            ctx.report(outcome.subject, outcome.message, hint=outcome.hint)
