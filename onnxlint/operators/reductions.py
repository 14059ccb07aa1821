"""The operators that reduce, accumulate or rank along an axis, losses included."""

import math
from functools import reduce
from typing import Any

from onnxlint import Extremes, Fault, InferenceContext, Operator
from onnxlint.clauses import (
    FLAG,
    NON_NEGATIVE,
    UNBOUNDED,
    Axes,
    Bounds,
    Choices,
    Operands,
    Tolerated,
    When,
    across,
    among,
    between,
    check_indices,
    mixes,
    require_filled,
)
from onnxlint.operators.kit import rows, sums
from onnxlint.operators.kit.elements import Operation, add, maximum, minimum, multiply
from onnxlint.operators.kit.extremes import without_padding
from onnxlint.operators.kit.folding import Array, on_arrays
from onnxlint.operators.kit.operands import UNKNOWN, Dim, Step, ints, scalar, whole
from onnxlint.operators.kit.results import change_rank_by_axes, replaced


def _top(op: InferenceContext) -> Dim:
    return whole(op, 1) if op.version >= 10 else op.attr("k")


def _enough_to_rank(op: InferenceContext) -> None:
    name = "K" if op.version >= 10 else "k"
    if shape := op.shape(0):
        axis = op.axis(op.attr("axis"))
        if not op.require_at_most(_top(op), shape[axis], because="to take the top of {0}"):
            raise Fault(
                f"takes the top {_top(op)} by {op.label(name)}, but axis {axis} of "
                f"{op.describe(0)} has only {shape[axis]}",
                f"lower {name} to at most {shape[axis]}, or feed a larger input",
            )


def _top_k(op: InferenceContext) -> None:
    if shape := op.shape(0):
        for position in (0, 1):
            op.output(position, None, replaced(shape, op.axis(op.attr("axis")), _top(op)))


def _unique(op: InferenceContext) -> None:
    shape, axis = op.shape(0), op.attr("axis")
    if axis is None:
        shape, axis = (op.element_count(0),), 0
    elif shape is not None:
        axis = op.axis(axis)
    length = shape[axis] if shape else UNKNOWN
    distinct = op.count(length, least=1)
    op.output(0, None, shape and replaced(shape, axis, distinct))
    for position, size in enumerate((distinct, length, distinct), start=1):
        op.output(position, None, [size])


def _reduce(op: InferenceContext) -> None:
    shape = op.shape(0)
    if shape is None or not op.has(1) or ints(op, 1):
        return
    if op.elements(1) == ():
        if not op.attr("noop_with_empty_axes"):
            shape = (1,) * len(shape) if op.attr("keepdims") else ()
        op.output(0, None, shape)
        return
    if op.attr("keepdims"):
        op.output(0, None, [1 if dim == 1 else UNKNOWN for dim in shape])
    else:
        change_rank_by_axes(op, -1)


def _counted(op: InferenceContext) -> Extremes | None:
    """Positions, as a running sum of a mask."""
    mask, axis, shape = without_padding(op.extremes(0)), scalar(op, 1), op.shape(0)
    if not (mask and shape and isinstance(axis, int)) or (mask.low, mask.high) != (1, 1):
        return None
    first, axis = 0 if op.attr("exclusive") else 1, op.axis(axis)
    counts = axis == len(shape) - 1 and not op.attr("reverse")
    return Extremes(first, shape[axis] - 1 + first, counts, unpadded=mask.unpadded)


def _reduction(name: str, function: Operation | None = None, *roles: str) -> Operator:
    def run(op: InferenceContext, shape: tuple[int, ...], data: Array) -> Any:
        is_total = math.prod(shape) == 1 and data.size
        return reduce(function, data.flat) if function and is_total else None

    return Operator(
        name,
        *_REDUCE,
        result=_reduce,
        fold=function and on_arrays(run, 1),
        roles=dict.fromkeys(roles, (0,)),
        values=sums.REDUCTIONS,
        axes=rows.REDUCED,
    )


def _loss(scores: str, labels: str, weights: str) -> list[Step]:
    return [
        Operands(**{scores: "batch classes *sizes", labels: "batch *sizes"}),
        Operands(**{weights: "classes"}),
        lambda op: check_indices(op, labels, 1, ignored=op.attr("ignore_index")),
        lambda op: check_indices(op, labels, 0, of=2, ignored=op.attr("ignore_index")),
        Tolerated(Operands(**{scores: "batch classes ...", weights: "classes"})),
        Tolerated(Choices(reduction="none sum mean")),
    ]


_REDUCE: list[Step] = [
    Operands(axes="count"),
    When(lambda op: op.shape(0) or op.version >= 11, Axes("axes")),
    Tolerated(Axes("axes", distinct=True), Bounds(keepdims=FLAG, noop_with_empty_axes=FLAG)),
]

_CUMULATIVE: list[Step] = [
    Bounds(exclusive=FLAG, reverse=FLAG),
    Operands(x="size ...", axis="| 1"),
    Axes("axis"),
]

total = _reduction("ReduceSum", add, "summed")
product = _reduction("ReduceProd", multiply)
least = _reduction("ReduceMin", minimum, "compared")
greatest = _reduction("ReduceMax", maximum, "compared")
mean = _reduction("ReduceMean", None, "averaged")
sum_of_squares = _reduction("ReduceSumSquare", None, "summed", "raised")
sum_of_magnitudes = _reduction("ReduceL1")
norm = _reduction("ReduceL2")
log_of_sum = _reduction("ReduceLogSum")
smooth_maximum = _reduction("ReduceLogSumExp", None, "exponentiated")
quantized_mean = Operator("com.microsoft::QLinearReduceMean", Axes("axes"), roles={"scale": [1, 3]})
softmax = Operator(
    ["LogSoftmax", "Softmax", "LogCumSumExp"],
    Axes("axis"),
    roles={"exponentiated": [0]},
    values={"Softmax": sums.softmax, "LogSoftmax": sums.softmax},
    axes=rows.SOFTMAX,
)
hardmax = Operator(
    "Hardmax", Axes("axis"), roles={"compared": [0]}, values=between(0, 1), axes=rows.SOFTMAX
)
argument = Operator(
    ["ArgMax", "ArgMin"],
    Axes("axis"),
    lambda op: require_filled(op, [op.attr("axis")]),
    Tolerated(Bounds(keepdims=FLAG, select_last_index=FLAG)),
    roles={"ranked": [0], "compared": [0]},
    values=sums.places,
    axes=mixes(),
)
cumulative_sum = Operator(
    "CumSum",
    *_CUMULATIVE,
    extremes=_counted,
    values=sums.running_sum,
    axes=across(rows.listed_axes),
)
cumulative_product = Operator(
    "CumProd", *_CUMULATIVE, values=UNBOUNDED, axes=across(rows.listed_axes)
)
likelihood = Operator("NegativeLogLikelihoodLoss", *_loss("input", "target", "weight"))
cross_entropy = Operator(
    "SoftmaxCrossEntropyLoss", *_loss("scores", "labels", "weights"), roles={"exponentiated": [0]}
)
top_k = Operator(
    "TopK",
    Axes("axis"),
    Operands(K="1"),
    Bounds(K=NON_NEGATIVE, k=NON_NEGATIVE),
    _enough_to_rank,
    result=_top_k,
    roles={"ranked": [0], "compared": [0]},
    values=lambda op: sums.places(op) if op.position else among(0)(op),
    axes=mixes(),
)
unique = Operator(
    "Unique",
    Axes("axis"),
    Tolerated(Bounds(sorted=FLAG)),
    result=_unique,
    roles={"compared": [0]},
    values=lambda op: (0, op.count(0)[1]) if op.position else among(0)(op),
)
