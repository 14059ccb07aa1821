"""The operators that normalize."""

import math

from onnxlint import InferenceContext, Operator, dtypes
from onnxlint.clauses import (
    FLAG,
    POSITIVE,
    UNBOUNDED,
    Axes,
    Before,
    Bounds,
    BroadcastsTo,
    Interval,
    Mixes,
    Operands,
    Rows,
    RowsContext,
    Since,
    Tolerated,
    When,
    between,
    joined,
    leading,
    mixes,
)
from onnxlint.operators.kit import rows, sums
from onnxlint.operators.kit.operands import UNKNOWN, Step
from onnxlint.operators.kit.results import like


def _statistics(shape: str) -> dict[str, str]:
    return dict.fromkeys(("scale", "B", "mean", "var", "input_mean", "input_var"), shape)


def _statistics_are_read(op: InferenceContext) -> bool:
    """With a `training_mode` other than 1, runtimes leave those outputs unset."""
    return any(value and (value.uses or value.is_output) for value in op.node.outputs[1:])


def _is_spatial(op: InferenceContext) -> bool:
    return bool(op.attr("spatial", 1) == 1)


def _skip_normalization(op: InferenceContext) -> None:
    like(0, outputs=(0, 3))(op)
    if shape := op.shape(0):
        op.output(1, None, [*shape[:-1], 1])
        op.output(2, None, [*shape[:-1], 1])


def _simplified(op: InferenceContext) -> None:
    shape = op.shape(0)
    op.output(0, None, shape)
    op.output(1, dtypes.NAMES.get(op.attr("stash_type")), shape and [UNKNOWN] * len(shape))


def _scale_fits(op: InferenceContext) -> None:
    """Older releases take any shape with as many elements as are normalized together."""
    if not (shape := op.shape(0)):
        return
    for position in op.given[1:]:
        if op.element_count(position) != math.prod(shape[op.axis(op.attr("axis")) :]):
            BroadcastsTo(op.node.input_names[position])(op)


def _runtime_groups(layout: str) -> Step:
    return Operands(X=layout, gamma="channels", beta="channels", bias="channels")


def _batch_rows(op: RowsContext) -> Rows | None:
    if op.attr("training_mode", 0) or any(op.node.outputs[1:]):
        raise Mixes("takes its statistics from the batch", "call model.eval() and export again")
    return joined(op, lambda at, axis: None if at or axis == 1 else axis)


def _skipped_rows(op: RowsContext) -> Rows | None:
    last = len(op.result) - 1
    is_alike = op.shape(0) == op.shape(1)
    return joined(op, lambda at, axis: axis if at < 2 and axis < last and is_alike else None)


_RUNTIME_GROUPS: list[Step] = [
    Bounds(groups=POSITIVE),
    When(lambda op: op.attr("channels_last"), _runtime_groups("batch height width channels")),
    When(lambda op: not op.attr("channels_last"), _runtime_groups("batch channels height width")),
    Operands(gamma="groups*channels_per_group"),
]
_WEIGHED = {"weighed": range(5)}
_LEARNED = _WEIGHED | {"parameter": range(1, 5)}

batch = Operator(
    "BatchNormalization",
    When(_statistics_are_read, Bounds(training_mode=FLAG)),
    Tolerated(Bounds(training_mode=FLAG)),
    When(_is_spatial, Operands(X="batch channels ... | batch", **_statistics("channels"))),
    When(
        lambda op: not _is_spatial(op),
        Operands(X="batch *features", **_statistics("*features")),
    ),
    result=like(0),
    roles=_LEARNED,
    values=sums.batch_normalized,
    axes=_batch_rows,
)
group = Operator(
    "GroupNormalization",
    Bounds(num_groups=POSITIVE),
    Operands(X="batch num_groups*channels_per_group ..."),
    Operands(X="batch channels ...", scale="channels", bias="channels"),
    roles=_LEARNED,
    values=sums.normalized(lambda op: slice(1, None), 1, 2),
    axes=leading(),
)
instance = Operator(
    "InstanceNormalization",
    Operands(input="batch channels size ...", scale="channels", B="channels"),
    result=like(0),
    roles=_LEARNED,
    values=sums.normalized(lambda op: slice(2, None), 1, 2),
    axes=leading(),
)
layer = Operator(
    "LayerNormalization",
    Axes("axis"),
    Before(17, _scale_fits),  # It was ONNX Runtime's own then.
    Since(17, BroadcastsTo("Scale", "B")),
    roles=_LEARNED,
    values=sums.normalized(sums.from_axis, 1, 2),
    axes=rows.FROM_AXIS,
)
rms = Operator(
    "RMSNormalization",
    Axes("axis"),
    BroadcastsTo("scale"),
    roles=_LEARNED,
    values=sums.normalized(sums.from_axis, 1, 2),
    axes=rows.FROM_AXIS,
)
local_response = Operator(
    "LRN", Bounds(size=POSITIVE), Operands(X="batch channels ..."), values=UNBOUNDED, axes=leading()
)
lp = Operator(
    "LpNormalization",
    Bounds(p=Interval(1, 2, "1 or 2")),
    Axes("axis"),
    values=between(-1, 1),
    axes=mixes(),
)
mean_variance = Operator(
    "MeanVarianceNormalization",
    Since(13, When(lambda op: op.has("axes"), Axes("axes"))),
    Tolerated(Axes("axes")),
    result=like(0),
)

simplified = Operator(
    "SimplifiedLayerNormalization",
    Axes("axis"),
    _scale_fits,
    result=_simplified,
    roles=_WEIGHED,
    values=sums.normalized(sums.from_axis, 1, 2),
    axes=rows.FROM_AXIS,
)
skip_layer = Operator(
    ["com.microsoft::SkipLayerNormalization", "com.microsoft::SkipSimplifiedLayerNormalization"],
    Operands(input="... length hidden", skip="... length hidden"),
    Operands(input="... hidden", gamma="hidden", beta="hidden", bias="hidden"),
    result=_skip_normalization,
    roles=_WEIGHED,
    values={
        "SkipLayerNormalization": sums.normalized(sums.from_axis, 2, 3),
        "SkipSimplifiedLayerNormalization": sums.normalized(sums.from_axis, 2),
    },
    axes=_skipped_rows,
)
runtime_group = Operator(
    "com.microsoft::GroupNorm", *_RUNTIME_GROUPS, result=like(0), roles=_WEIGHED, axes=leading()
)
skip_group = Operator(
    "com.microsoft::SkipGroupNorm", *_RUNTIME_GROUPS, result=like(0, outputs=(0, 1)), partial=True
)
