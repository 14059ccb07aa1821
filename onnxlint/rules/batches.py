"""The `batches` family: a result that depends on what else is in the batch."""

from collections.abc import Iterator

from onnxlint import Context, Mixing, Model, rule


def _mixing(model: Model, is_scale: bool) -> Iterator[Mixing]:
    if model.declared.bound.get(model.batch or "") != 1:
        yield from (found for found in model.mixing() if found.is_scale == is_scale)


@rule(
    "mixed-batch-rows",
    on=Model,
    family="batches",
    severity="warning",
    defers_to=["batchnorm-in-training-mode", "pinned-dynamic-size"],
)
def mixed_batch_rows(model: Model, ctx: Context) -> None:
    """The result for one row of a batch depends on the other rows.

    Such a model passes its test on one sample, and is wrong when samples are served together. The
    usual causes are a layer without `batch_first`, a wrong `dim`, and a view in place of a
    transpose. The finding is at the first node that mixes.

    The batch is the size whose name holds `batch` or is `bs`, or the one that `batch = "N"` in the
    configuration names. If you always feed one sample, declare that with `--dim batch=1`.
    """
    for node, message, hint, _ in _mixing(model, is_scale=False):
        ctx.report(node, f"{node.op_type} {message}, so one sample changes another", hint=hint)


@rule("batch-shares-scale", on=Model, family="batches", severity="info")
def batch_shares_scale(model: Model, ctx: Context) -> None:
    """Dynamic quantization takes one scale for the whole batch, so rows change each other a little.

    How a sample is rounded then depends on the largest number in any sample beside it. If results
    must be repeatable, or samples of different users must not touch, feed one at a time or quantize
    statically.
    """
    for node, message, *_ in _mixing(model, is_scale=True):
        ctx.report(
            node,
            f"{node.op_type} {message}, so a sample's result varies a little with its neighbours",
            hint="feed one sample at a time, or quantize statically, if results must be repeatable",
        )
