"""Contracts of the operators that make a tensor from a description of it."""

from onnxlint.inference.contracts.clauses import (
    NON_NEGATIVE,
    POSITIVE,
    Bounds,
    Contracts,
    Lengths,
    Operands,
    Tolerated,
    When,
)
from onnxlint.inference.contracts.clauses.named import label
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site


def _range_advances(site: Site) -> None:
    if site.scalar(2) == 0:
        message = f"never advances: {label(site, 'delta')} is 0"
        raise Fault(Kind.OPERAND, message, "give it a step other than 0")


CONTRACTS: Contracts = {
    "ConstantOfShape": [
        Lengths(value=lambda _: (1, "the one that fills the output")),
        Operands(input="rank ..."),
        Bounds(input=NON_NEGATIVE),
        Tolerated(Operands(input="rank")),
    ],
    "EyeLike": [Operands(input="rows columns")],
    "Multinomial": [Bounds(sample_size=POSITIVE), Operands(input="batch classes")],
    "RandomNormal": [Bounds(shape=NON_NEGATIVE)],
    "RandomUniform": [Bounds(shape=NON_NEGATIVE)],
    "Range": [
        # A vector of one is no slip: the bodies of ONNX's own functions use it.
        Operands(start="| 1", limit="| 1", delta="| 1"),
        # Runtimes that have no kernel for these types follow the specification to the letter.
        When(
            lambda site: site.dtype(0) in ("float16", "bfloat16"),
            Operands(start="", limit="", delta=""),
        ),
        _range_advances,
    ],
}
