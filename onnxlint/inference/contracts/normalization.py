"""Contracts of the operators that normalize."""

from onnxlint.inference.contracts.clauses import (
    FLAG,
    POSITIVE,
    Axes,
    Bounds,
    BroadcastsTo,
    Contracts,
    Operands,
    Since,
    Span,
    Tolerated,
    When,
)
from onnxlint.inference.contracts.clauses.named import is_given
from onnxlint.inference.site import Site


def _statistics(shape: str) -> dict[str, str]:
    return dict.fromkeys(("scale", "B", "mean", "var", "input_mean", "input_var"), shape)


def _statistics_are_read(site: Site) -> bool:
    """With a `training_mode` other than 1, runtimes leave those outputs unset."""
    return any(value and (value.uses or value.is_output) for value in site.node.outputs[1:])


def _is_spatial(site: Site) -> bool:
    return bool(site.attr("spatial", 1) == 1)


CONTRACTS: Contracts = {
    "BatchNormalization": [
        When(_statistics_are_read, Bounds(training_mode=FLAG)),
        Tolerated(Bounds(training_mode=FLAG)),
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
    "MeanVarianceNormalization": [
        Since(13, When(lambda site: is_given(site, "axes"), Axes("axes"))),
        Tolerated(Axes("axes")),
    ],
    "RMSNormalization": [Axes("axis"), BroadcastsTo("scale")],
}
