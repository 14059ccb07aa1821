"""Limits on the size of the file, the parameters, the weights, the peak memory and the cost."""

from typing import Annotated, TypeAlias

from onnxlint import Context, Model, rule
from onnxlint.describe import storage
from onnxlint.describe.cost import cost
from onnxlint.describe.memory import memory
from onnxlint.interface.ports import unbound_sizes
from onnxlint.phrases import byte_size, counted, listed
from onnxlint.rules.budget.quantities import COUNT, SIZE, constraint, to_bytes, to_count

# Quoted, so that msgspec is imported only when there is a configuration to check.
Number: TypeAlias = "Annotated[float, constraint(ge=0, le=1e18)]"
Size: TypeAlias = "Number | Annotated[str, constraint(pattern=SIZE)] | None"
Count: TypeAlias = "Number | Annotated[str, constraint(pattern=COUNT)] | None"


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


@rule("peak-memory-too-large", on=Model, family="budget", severity="error", default=False)
def peak_memory_too_large(
    model: Model, ctx: Context, *, max_size: Size = None, allow_unknown: bool = False
) -> None:
    """The weights and the tensors alive at one time take more bytes than `max-size`.

    This is the `peak` of `onnxlint info`: the nodes run in file order, and each tensor is freed
    after its last use. A runtime fuses some tensors away and needs memory of its own, so leave a
    margin. Give a number of bytes, or a size such as `"512 MiB"`. Nothing is limited until it is
    set.

    Bind dynamic input sizes to the largest that you serve, with `--dim` or `dims`. While any
    tensor's size is unknown the budget cannot be shown to hold, and that is reported too. Set
    `allow-unknown` to hold only the tensors of known size to it.
    """
    if max_size is None:
        return
    peak = memory(model, ctx.cached(storage.weights)).peak
    if peak.bytes > to_bytes(max_size):
        ctx.report(
            model,
            f"the tensors alive at once take {_over(peak.bytes, max_size, peak.unknown > 0)}",
            hint="use smaller inputs or narrower types; `onnxlint info` shows the parts",
            figure=peak.bytes,
        )
    elif peak.unknown and not allow_unknown:
        message = (
            f"the peak memory cannot be held to its budget of {_shown(max_size)}: it is "
            f"{byte_size(peak.bytes)} without {counted(peak.unknown, 'tensor')} of unknown size"
        )
        _report_unknown(model, ctx, message, "the tensors of known size")


@rule("too-many-macs", on=Model, family="budget", severity="error", default=False)
def too_many_macs(
    model: Model, ctx: Context, *, max_count: Count = None, allow_unknown: bool = False
) -> None:
    """One run takes more multiply-accumulates than `max-count`.

    This is the cost that `onnxlint info` shows: that of matrix products, convolutions, attention
    and recurrences. Give a number, or a count such as `"4.1G"`. Nothing is limited until it is set.

    Bind dynamic input sizes to the largest that you serve, with `--dim` or `dims`. While the cost
    of any node is unknown the budget cannot be shown to hold, and that is reported too. Set
    `allow-unknown` to hold only the other nodes to it.
    """
    if max_count is None:
        return
    (total, by_operator), limit = cost(model), to_count(max_count)
    counts = {name: macs.known or 0 for name, macs in by_operator.items()}
    if (known := sum(counts.values())) > limit:
        dearest = max(counts, key=counts.__getitem__)
        ctx.report(
            model,
            f"a run takes {'at least ' if total.number is None else ''}"
            f"{counted(known, 'multiply-accumulate')}, over the budget of {limit:,}",
            hint=f"use smaller inputs or a smaller model: {dearest} takes {counts[dearest]:,}",
            figure=known,
        )
    elif total.number is None and not allow_unknown:
        open_ended = listed(name for name, macs in by_operator.items() if macs.number is None)
        unknown = f"that of {open_ended} is not a known number"
        message = f"the cost cannot be held to its budget of {limit:,}: {unknown}"
        _report_unknown(model, ctx, message, "the nodes whose cost is known")


def _report_unknown(model: Model, ctx: Context, message: str, known_part: str) -> None:
    values = (value for graph in model.graphs for value in graph.values.values())
    if any(node.fault for node in model.nodes()) or not all(v.definitions for v in values):
        return  # That is why sizes are unknown, and it has a finding of its own.
    hint = f"set `allow-unknown = true` to count only {known_part}"
    if unbound := unbound_sizes(model):
        hint = f"bind {listed(unbound)} with `--dim NAME=SIZE`, or `dims` in the configuration"
    ctx.report(model, message, hint=hint, key="unknown")


def _over(size: int, budget: float | str, is_partial: bool) -> str:
    excess = byte_size(size - to_bytes(budget))
    return (
        f"{'at least ' if is_partial else ''}{counted(size, 'byte')}, "
        f"{excess} over the budget of {_shown(budget)}"
    )


def _shown(budget: float | str) -> str:
    return budget.strip() if isinstance(budget, str) else counted(int(budget), "byte")
