"""Contracts of the operators that normalize."""

from onnxlint.inference.contracts.clauses import (
    POSITIVE,
    Axes,
    Bounds,
    BroadcastsTo,
    Contracts,
    Operands,
    Span,
    When,
)
from onnxlint.inference.site import Site


def _statistics(shape: str) -> dict[str, str]:
    return dict.fromkeys(("scale", "B", "mean", "var", "input_mean", "input_var"), shape)


def _is_spatial(site: Site) -> bool:
    return bool(site.attr("spatial", 1))


CONTRACTS: Contracts = {
    "BatchNormalization": [
        When(_is_spatial, Operands(X="batch channels ... | batch", **_statistics("channels"))),
        When(
            lambda site: not _is_spatial(site),
            Operands(X="batch *features", **_statistics("*features")),
        ),
    ],
    "GroupNormalization": [
        Bounds(num_groups=POSITIVE),
        Operands(X="batch num_groups*channels_per_group ..."),
        Operands(X="batch channels ...", scale="channels", bias="channels"),
    ],
    "InstanceNormalization": [
        Operands(input="batch channels size ...", scale="channels", B="channels")
    ],
    "LRN": [Bounds(size=POSITIVE), Operands(X="batch channels ...")],
    "LayerNormalization": [Axes("axis"), BroadcastsTo("Scale", "B")],
    "LpNormalization": [Bounds(p=Span(1, 2, "1 or 2")), Axes("axis")],
    "MeanVarianceNormalization": [Axes("axes")],
    "RMSNormalization": [Axes("axis"), BroadcastsTo("scale")],
}
