"""Contracts of pooling and unpooling."""

from onnxlint.inference import symbols
from onnxlint.inference.contracts.clauses import (
    FLAG,
    POSITIVE,
    Bounds,
    Clause,
    Contracts,
    Operands,
    Span,
    Tolerated,
    When,
)
from onnxlint.inference.contracts.clauses.named import label, shown
from onnxlint.inference.contracts.clauses.numbers import first_outside
from onnxlint.inference.contracts.clauses.patterns import can_match
from onnxlint.inference.contracts.windows import SPATIAL, WINDOW, pads_or_auto_pad, window_fits
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.shapes.windows import spread, windows
from onnxlint.inference.site import Site


def _unpooled_indices(site: Site) -> None:
    shape, found = site.shape(0), windows(site, site.attr("kernel_shape"))
    if not shape or not found:
        return
    least = [*shape[:2], *(spread(*each) for each in zip(shape[2:], found, strict=True))]
    given = site.elements(2) if site.has(2) else least
    if given and not can_match(site, given[:2], shape[:2], 0, 2):
        message = f"changes the batch or the channels of {site.describe(0)} to {shown(given[:2])}"
        raise Fault(Kind.OPERAND, message, "start output_shape with the input's first two sizes")
    count = symbols.product(given or [None])
    if not isinstance(count, int):
        return
    if isinstance(needed := symbols.product(least), int) and count < needed:
        raise Fault(
            Kind.OPERAND,
            f"has room for {count} elements in {label(site, 'output_shape')}, but unpooling "
            f"{site.describe(0)} gives {needed}",
            f"make output_shape at least {shown(least)}",
        )
    if (index := first_outside(site, "I", Span(0, count - 1))) is not None:
        message = f"has {index} in {label(site, 'I')}, but its output has {count} elements"
        raise Fault(Kind.INDEX, message, f"use indices from 0 to {count - 1}")


_POOL: list[Clause] = [
    *WINDOW,
    Bounds(storage_order=FLAG),
    window_fits(strides=2),  # Runtimes round toward zero, and allow an empty result.
    When(lambda site: site.attr("ceil_mode"), Tolerated(window_fits(strides=1))),
    When(lambda site: not site.attr("ceil_mode"), Tolerated(window_fits())),
    Tolerated(Bounds(ceil_mode=FLAG), pads_or_auto_pad),
]

CONTRACTS: Contracts = {
    "AveragePool": _POOL,
    "GlobalAveragePool": [Operands(X=SPATIAL)],
    "GlobalLpPool": [Operands(X=SPATIAL), Tolerated(Bounds(p=POSITIVE))],
    "GlobalMaxPool": [Operands(X=SPATIAL)],
    "LpPool": [*_POOL, Tolerated(Bounds(p=POSITIVE))],
    "MaxPool": _POOL,
    "MaxUnpool": [
        *WINDOW,
        Operands(X="*shape", I="*shape", output_shape="rank"),
        _unpooled_indices,
    ],
}
