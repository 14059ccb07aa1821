"""Contracts of the operators that reduce, accumulate or rank along an axis, losses included."""

from onnxlint.inference.contracts.clauses import (
    FLAG,
    NON_NEGATIVE,
    Axes,
    Bounds,
    Choices,
    Clause,
    Contracts,
    Operands,
    Tolerated,
    When,
)
from onnxlint.inference.contracts.clauses.named import label, number_of
from onnxlint.inference.contracts.clauses.numbers import check_indices
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site
from onnxlint.opsets.categories import REDUCTIONS


def _enough_to_rank(site: Site) -> None:
    name = "K" if site.version >= 10 else "k"
    shape, count = site.shape(0), number_of(site, name)
    if shape and count is not None:
        axis = site.axis(site.attr("axis"))
        if isinstance(size := shape[axis], int) and count > size:
            raise Fault(
                Kind.OPERAND,
                f"takes the top {count} by {label(site, name)}, but axis {axis} of "
                f"{site.describe(0)} has only {size}",
                f"lower {name} to at most {size}",
            )


def _loss(scores: str, labels: str, weights: str) -> list[Clause]:
    return [
        Operands(**{scores: "batch classes *sizes", labels: "batch *sizes"}),
        Operands(**{weights: "classes"}),
        lambda site: check_indices(site, labels, 1, ignored=site.attr("ignore_index")),
        lambda site: check_indices(site, labels, 0, of=2, ignored=site.attr("ignore_index")),
        Tolerated(Operands(**{scores: "batch classes ...", weights: "classes"})),
        Tolerated(Choices(reduction="none sum mean")),
    ]


_REDUCE: list[Clause] = [
    Operands(axes="count"),
    When(lambda site: site.shape(0) or site.version >= 11, Axes("axes")),
    Tolerated(Axes("axes", distinct=True), Bounds(keepdims=FLAG, noop_with_empty_axes=FLAG)),
]
_ARGUMENT: list[Clause] = [Axes("axis"), Tolerated(Bounds(keepdims=FLAG, select_last_index=FLAG))]
_CUMULATIVE: list[Clause] = [
    Bounds(exclusive=FLAG, reverse=FLAG),
    Operands(x="size ...", axis="| 1"),
    Axes("axis"),
]

CONTRACTS: Contracts = {
    **dict.fromkeys(REDUCTIONS, _REDUCE),
    **dict.fromkeys(("Hardmax", "LogSoftmax", "Softmax", "LogCumSumExp"), (Axes("axis"),)),
    "ArgMax": _ARGUMENT,
    "ArgMin": _ARGUMENT,
    "CumProd": _CUMULATIVE,
    "CumSum": _CUMULATIVE,
    "NegativeLogLikelihoodLoss": _loss("input", "target", "weight"),
    "SoftmaxCrossEntropyLoss": _loss("scores", "labels", "weights"),
    "TopK": [
        Axes("axis"),
        Operands(K="1"),
        Bounds(K=NON_NEGATIVE, k=NON_NEGATIVE),
        _enough_to_rank,
    ],
    "Unique": [Axes("axis"), Tolerated(Bounds(sorted=FLAG))],
}
