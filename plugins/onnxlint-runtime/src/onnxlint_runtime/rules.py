"""The rules. Those with the same samples share their runs, and all are off until selected."""

from pathlib import Path

from onnxlint import Context, Error, Graph, Model, rule
from onnxlint_runtime import consistency, divergence, float16, optimizer
from onnxlint_runtime.bench import Bench, Samples, overdue
from onnxlint_runtime.ports import Names

# The built-in rules that foretell a failure, and those that foretell NaN.
_FAULTS = (
    *("validity", "operands", "opsets", "unmet-requirement", "unknown-operator"),
    *("operator-too-new", "removed-operator", "unsupported-operator", "unsupported-model"),
)
_FAILURES = (*_FAULTS, "runtime/load-failure", "runtime/run-failure", "runtime/inconclusive")


@rule("runtime/load-failure", on=Model, severity="error", default=False, defers_to=_FAULTS)
def load_failure(model: Model, ctx: Context, *, samples: Samples = ()) -> None:
    """The installed ONNX Runtime refuses the model, or crashes while loading it.

    It is loaded for the CPU with the default options, so no custom operators are registered. A
    model that needs one is `runtime/inconclusive` instead.
    """
    _report(ctx, samples, "load")


@rule("runtime/run-failure", on=Model, severity="error", default=False, defers_to=_FAULTS)
def run_failure(model: Model, ctx: Context, *, samples: Samples = ()) -> None:
    """A run fails on one of the `samples`, or on generated inputs whatever values they hold.

    Generated inputs have batch sizes 1 and 3, and each end of each declared range. A failure that
    may come from their values, or from a guessed size, is `runtime/inconclusive` instead.
    """
    _report(ctx, samples, "run")


@rule("runtime/nan-output", on=Model, severity="warning", default=False, defers_to=["weights"])
def nan_output(model: Model, ctx: Context, *, samples: Samples = ()) -> None:
    """An output holds NaN or infinity, or an overflow of float16 changes it.

    The finding is at the node where that starts, and gives the input. Without `samples`, the runs
    have zeros, each end of each declared range, an empty mask and random points. Each float16 value
    is rounded to float16, as on a GPU. An infinity that is stored, as in a mask, is no fault.
    """
    _report(ctx, samples, "nan")


# Graphs are visited after the model, so by then the other rules have made their runs.
@rule("runtime/inconclusive", on=Graph, severity="warning", default=False, defers_to=_FAULTS)
def inconclusive(graph: Graph, ctx: Context, *, samples: Samples = ()) -> None:
    """The model was not shown to run, and may be sound all the same.

    A run failed in a way that the generated inputs may have caused, the time limit passed, no
    inputs could be generated, or the model needs a library of custom operators. `--dim NAME=SIZE`
    replaces a guessed size, and `samples` all guesses.
    """
    if graph is not ctx.model.graph:
        return
    _report(ctx, samples, "inconclusive")
    if all(outcome.kind == "nan" for outcome in Bench.of(ctx, samples).outcomes):
        for message in ctx.cached(overdue):
            ctx.report(ctx.model, message, key="overdue")


@rule("runtime/diverges", on=Model, severity="error", default=False, defers_to=_FAILURES)
def diverges(
    model: Model,
    ctx: Context,
    *,
    reference: Path | None = None,
    samples: Samples = (),
    tolerance: float = 0.01,
    absolute_tolerance: float = 1e-5,
) -> None:
    """The outputs differ from a `reference` model's, or from those that the `samples` expect.

    An output's error is relative to its size, and may be up to `tolerance`; an output in which no
    element is off by more than `absolute-tolerance` always passes. The finding is at the node where
    the two models part. Without a reference or expected outputs, nothing is compared. A folder as
    `reference` gives each model the file of its name.
    """
    _require_numbers(tolerance=tolerance, absolute_tolerance=absolute_tolerance)
    if reference or samples:
        bench = Bench.of(ctx, samples)
        divergence.report_divergence(ctx, bench, reference, tolerance, absolute_tolerance)


@rule("runtime/float16-overflow", on=Model, severity="info", default=False, defers_to=_FAILURES)
def float16_overflow(
    model: Model, ctx: Context, *, samples: Samples = (), limit: float = float16.LARGEST
) -> None:
    """A node of a float32 model makes or reads a number that float16 cannot hold.

    Converted to float16 it would give infinity, and then often NaN. The hint lists all such nodes,
    and those that square in a normalization, as a call of `OnnxModel` from
    `onnxruntime.transformers.onnx_model`. Use real `samples`, and lower `limit` to leave a margin.
    """
    _require_numbers(limit=limit)
    float16.report_overflow(ctx, Bench.of(ctx, samples), limit)


@rule(
    "runtime/optimizer-changes-result",
    on=Model,
    severity="warning",
    default=False,
    defers_to=_FAILURES,
)
def optimizer_changes_result(
    model: Model, ctx: Context, *, samples: Samples = (), tolerance: float | None = None
) -> None:
    """ONNX Runtime's graph optimizations break the model, or change its result past `tolerance`.

    The finding names the lowest level that does, and all are on by default. The tolerance is 0.001,
    or 0.1 for a model with quantized or 16-bit tensors. Random outputs are not compared.
    """
    _require_numbers(tolerance=tolerance or 0)
    optimizer.report_optimizer(ctx, Bench.of(ctx, samples), tolerance)


@rule(
    "runtime/batch-changes-result",
    on=Model,
    severity="warning",
    default=False,
    defers_to=["batches", *_FAILURES],
)
def batch_changes_result(
    model: Model, ctx: Context, *, samples: Samples = (), tolerance: float | None = None
) -> None:
    """A row gives one result alone, and another among other rows of a batch.

    The finding is at the node where the two runs part. The `tolerance` is 0.0001, or 0.01 with
    float16 values, or 0.05 with quantized ones. If only dynamic quantization's one scale for the
    whole batch is to blame, the finding is an info.
    """
    _require_numbers(tolerance=tolerance or 0)
    consistency.report_batch(ctx, Bench.of(ctx, samples), tolerance)


@rule(
    "runtime/padding-changes-result",
    on=Model,
    severity="warning",
    default=False,
    defers_to=_FAILURES,
)
def padding_changes_result(
    model: Model,
    ctx: Context,
    *,
    samples: Samples = (),
    tolerance: float | None = None,
    tokens: str | None = None,
    mask: str | None = None,
    positions: str | None = None,
) -> None:
    """Padding that the mask hides changes a text's result, on whichever side it is put.

    The finding is at the node where the two runs part. `tokens`, `mask` and `positions` name the
    inputs, if they are not `input_ids`, `attention_mask` and `position_ids`. The `tolerance` is as
    for `runtime/batch-changes-result`.
    """
    _require_numbers(tolerance=tolerance or 0)
    names = Names(tokens, mask, positions, {})
    consistency.report_padding(ctx, Bench.of(ctx, samples), names, tolerance)


@rule("runtime/padding-side", on=Model, severity="info", default=False)
def padding_side(
    model: Model,
    ctx: Context,
    *,
    samples: Samples = (),
    tolerance: float | None = None,
    tokens: str | None = None,
    mask: str | None = None,
    positions: str | None = None,
) -> None:
    """Padding leaves a text's result as it is on one side, and changes it on the other.

    That is no fault, but the tokenizer must pad on that side. The runs and the options are those of
    `runtime/padding-changes-result`, which also tells if they could not be made.
    """
    _require_numbers(tolerance=tolerance or 0)
    names = Names(tokens, mask, positions, {})
    consistency.report_side(ctx, Bench.of(ctx, samples), names, tolerance)


@rule(
    "runtime/cache-changes-result",
    on=Model,
    severity="warning",
    default=False,
    defers_to=["cache-mismatch", *_FAILURES],
)
def cache_changes_result(
    model: Model,
    ctx: Context,
    *,
    samples: Samples = (),
    tolerance: float | None = None,
    tokens: str | None = None,
    mask: str | None = None,
    positions: str | None = None,
    caches: dict[str, str] | None = None,
) -> None:
    """A text gives one result at once, and another in pieces through `past` and `present`.

    Tracing removed the causal mask, positions start again at each step, or an output holds the
    wrong tensor. `caches` gives the output that feeds each input, if their names do not tell. The
    other options are those of `runtime/padding-changes-result`.
    """
    _require_numbers(tolerance=tolerance or 0)
    names = Names(tokens, mask, positions, caches or {})
    consistency.report_cache(ctx, Bench.of(ctx, samples), names, tolerance)


def _report(ctx: Context, samples: Samples, kind: str) -> None:
    for outcome in Bench.of(ctx, samples).outcomes:
        if outcome.kind == kind:
            ctx.report(outcome.subject, outcome.message, hint=outcome.hint, cause=outcome.cause)


def _require_numbers(**options: float) -> None:
    for name, number in options.items():
        if not number >= 0:
            raise Error(f"{name.replace('_', '-')} must be 0 or more, not {number}")
