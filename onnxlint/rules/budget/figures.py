"""Limits on the size of the file, the parameters, the weights, the peak memory and the cost."""

from typing import Annotated, TypeAlias

from onnxlint import Context, Model, rule
from onnxlint.describe import storage
from onnxlint.describe.cost import cost, symbolic_cost
from onnxlint.describe.memory import memory, symbolic_memory
from onnxlint.describe.worst_input import Figure, Worst, worst_input
from onnxlint.interface.ports import undeclared_sizes
from onnxlint.phrases import byte_size, counted, listed
from onnxlint.rules.budget.quantities import COUNT, SIZE, constraint, to_bytes, to_count

# Quoted, as `constraint` needs msgspec, which only a run with a configuration loads.
Number: TypeAlias = "Annotated[float, constraint(ge=0, le=1e18)]"
Size: TypeAlias = "Number | Annotated[str, constraint(pattern=SIZE)] | None"
Count: TypeAlias = "Number | Annotated[str, constraint(pattern=COUNT)] | None"
_FAULTS = ("validity", "operands", "operators", "opsets")  # Their findings say why sizes are lost.


@rule("file-too-large", on=Model, family="budget", severity="error", default=False)
def file_too_large(model: Model, ctx: Context, *, max_size: Size = None) -> None:
    """The model's file and its external data together are larger than `max-size`.

    Set it to what your package, download or device allows: a number of bytes, or a size such as
    `"50 MB"` (50,000,000 bytes) or `"48 MiB"`. Nothing is limited until it is set.
    """
    if max_size is None:
        return
    files = storage.files(model)
    if files.bytes > to_bytes(max_size):
        what = "the file and its external data take" if files.external else "the file takes"
        ctx.report(
            model,
            f"{what} {_over(files.bytes, max_size, None in files.external.values())}",
            hint="quantize the weights, or strip what the exporter recorded for debugging",
            figure=files.bytes,
        )


@rule("too-many-parameters", on=Model, family="budget", severity="error", default=False)
def too_many_parameters(model: Model, ctx: Context, *, max_count: Count = None) -> None:
    """The model stores more parameters than `max-count`.

    A parameter is one element of an initializer or a Constant, in any scope. Those of a function
    count once, however often it is called. Give a number, or a count such as `"25M"` or `"1.5B"`.
    Nothing is limited until it is set.
    """
    if max_count is None:
        return
    weights, limit = ctx.cached(storage.weights), to_count(max_count)
    if weights.parameters > limit:
        ctx.report(
            model,
            f"the model has {'at least ' if weights.unknown else ''}"
            f"{counted(weights.parameters, 'parameter')}, over the budget of {limit:,}",
            hint="export a smaller model, or raise `max-count`",
            figure=weights.parameters,
        )


@rule("weights-too-large", on=Model, family="budget", severity="error", default=False)
def weights_too_large(model: Model, ctx: Context, *, max_size: Size = None) -> None:
    """The weights take more bytes than `max-size`.

    Initializers and Constants count, in any scope, whether their data is in the file or beside it.
    Give a number of bytes, or a size such as `"50 MB"`. Nothing is limited until it is set.
    """
    if max_size is None:
        return
    weights = ctx.cached(storage.weights)
    if weights.bytes > to_bytes(max_size):
        dtype, largest = next(iter(weights.by_dtype.items()))
        ctx.report(
            model,
            f"the weights take {_over(weights.bytes, max_size, weights.unknown > 0)}",
            hint=f"prune them, or use a narrower type: {byte_size(largest.bytes)} is {dtype}",
            figure=weights.bytes,
        )


@rule(
    "peak-memory-too-large",
    on=Model,
    family="budget",
    severity="error",
    default=False,
    defers_to=_FAULTS,
)
def peak_memory_too_large(
    model: Model, ctx: Context, *, max_size: Size = None, allow_unknown: bool = False
) -> None:
    """The weights and the tensors alive at one time take more bytes than `max-size`.

    This is the `peak` of `onnxlint info`: the nodes run in file order, and each tensor is freed
    after its last use. A runtime fuses some tensors away and needs memory of its own, so leave a
    margin. Give a number of bytes, or a size such as `"512 MiB"`. Nothing is limited until it is
    set.

    Declare the input sizes that you serve with `--dim` and `--assume`. The budget must hold for all
    of them, and the finding names the worst. While any tensor's size is unknown the budget cannot
    be shown to hold, and that is reported too. Set `allow-unknown` to hold only the tensors of
    known size to it.
    """
    if max_size is None:
        return
    weights, limit = ctx.cached(storage.weights), to_bytes(max_size)
    peak = Figure(
        lambda inferred: memory(inferred, weights).peak,
        lambda inferred, sizes: symbolic_memory(inferred, weights, sizes).peak,
    )
    if (worst := worst_input(model, peak, limit)) is None:
        return
    unheld = f"the peak memory cannot be held to its budget of {_shown(max_size)}"
    if worst.amount > limit:
        over = _over(worst.amount, max_size, _may_be_more(worst))
        info = "with those sizes " * bool(worst.input)
        ctx.report(
            model,
            f"the tensors alive at once take {over}{_where(worst)}",
            hint=f"use smaller inputs or narrower types; `onnxlint info` {info}shows the parts",
            figure=worst.amount,
        )
    elif worst.unknown and not allow_unknown:
        lacking = f"without {counted(worst.unknown, 'tensor')} of unknown size"
        message = f"{unheld}: it is {byte_size(worst.amount)} {lacking}{_where(worst)}"
        _report_unknown(model, ctx, message, "the tensors of known size")
    elif worst.ceiling > limit or (worst.is_sampled and not allow_unknown):
        _report_unproven(ctx, unheld, byte_size(worst.amount), worst)


@rule(
    "too-many-macs", on=Model, family="budget", severity="error", default=False, defers_to=_FAULTS
)
def too_many_macs(
    model: Model, ctx: Context, *, max_count: Count = None, allow_unknown: bool = False
) -> None:
    """One run takes more multiply-accumulates than `max-count`.

    This is the cost that `onnxlint info` shows: that of matrix products, convolutions, attention
    and recurrences. Give a number, or a count such as `"4.1G"`. Nothing is limited until it is set.

    Declare the input sizes that you serve with `--dim` and `--assume`. The budget must hold for all
    of them, and the finding names the worst. While the cost of any node is unknown the budget
    cannot be shown to hold, and that is reported too. Set `allow-unknown` to hold only the other
    nodes to it.
    """
    if max_count is None:
        return
    limit = to_count(max_count)
    if (worst := worst_input(model, Figure(_known_cost, symbolic_cost), limit)) is None:
        return
    by_operator = cost(worst.model).by_operator
    unheld = f"the cost cannot be held to its budget of {limit:,}"
    if worst.amount > limit:
        name, macs = max(by_operator.items(), key=lambda item: item[1].known or 0)
        dearest = f": {name} takes {macs.known:,}" if macs.known else ""
        ctx.report(
            model,
            f"a run takes {'at least ' if _may_be_more(worst) else ''}"
            f"{counted(worst.amount, 'multiply-accumulate')}, over the budget of {limit:,}"
            f"{_where(worst)}",
            hint=f"use smaller inputs or a smaller model{dearest}",
            figure=worst.amount,
        )
    elif worst.unknown and not allow_unknown:
        open_ended = listed(name for name, macs in by_operator.items() if macs.number is None)
        lacking = f"that of {open_ended} is not a known number"
        _report_unknown(model, ctx, f"{unheld}: {lacking}", "the nodes whose cost is known")
    elif worst.ceiling > limit or (worst.is_sampled and not allow_unknown):
        _report_unproven(ctx, unheld, f"{worst.amount:,}", worst)


def _known_cost(model: Model) -> tuple[int, int]:
    parts = cost(model).by_operator.values()
    return sum(macs.known or 0 for macs in parts), sum(macs.number is None for macs in parts)


def _report_unknown(model: Model, ctx: Context, message: str, known_part: str) -> None:
    hint = f"set `allow-unknown = true` to count only {known_part}"
    values = (value for graph in model.graphs for value in graph.values.values())
    is_faulty = any(node.fault for node in model.nodes()) or not all(v.definitions for v in values)
    if is_faulty:
        hint = "sizes are lost at a fault in the model, which the default rules show; mend it first"
    elif undeclared := undeclared_sizes(model):
        hint = f"declare {listed(undeclared)} with `--dim`, or `dims` in the configuration"
    ctx.report(model, message, hint=hint, key="unknown", cause="*" if is_faulty else None)


def _report_unproven(ctx: Context, unheld: str, most: str, worst: Worst) -> None:
    ctx.report(
        ctx.model,
        f"{unheld}: not every declared input could be judged; the most found is {most}"
        f"{_where(worst)}",
        hint="declare a list of the sizes that you serve, or shorter ranges, so that all are tried",
        key="unknown",
    )


def _may_be_more(worst: Worst) -> bool:
    return worst.unknown > 0 or worst.is_sampled or worst.ceiling > worst.amount


def _where(worst: Worst) -> str:
    sizes = ", ".join(f"{name}={size}" for name, size in worst.input.items())
    return sizes and f", at {sizes}"


def _over(size: int, budget: float | str, is_partial: bool) -> str:
    excess = byte_size(size - to_bytes(budget))
    return (
        f"{'at least ' if is_partial else ''}{counted(size, 'byte')}, "
        f"{excess} over the budget of {_shown(budget)}"
    )


def _shown(budget: float | str) -> str:
    return budget.strip() if isinstance(budget, str) else counted(int(budget), "byte")
