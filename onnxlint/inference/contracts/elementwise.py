"""Contracts of the operators that work element by element."""

from onnxlint.inference.contracts.clauses import (
    FLAG,
    Before,
    Bounds,
    Broadcast,
    BroadcastsTo,
    Choices,
    Clause,
    Contracts,
    Operands,
    Scalars,
    Since,
    Span,
    Tolerated,
    When,
    no_gaps,
)
from onnxlint.inference.contracts.clauses.named import known_numbers, label
from onnxlint.inference.contracts.clauses.patterns import can_match
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site
from onnxlint.opsets.categories import BROADCASTING


def _is_integer(site: Site) -> bool:
    return "int" in (site.dtype(0) or "")


def _no_zero_divisor(site: Site) -> None:
    if _is_integer(site) and not all(each.all() for each in known_numbers(site, "B")):
        message = f"divides integers by the 0 in {label(site, 'B')}"
        raise Fault(Kind.OPERAND, message, "correct the divisor", disputed=[None])


def _fmod_for_floats(site: Site) -> None:
    if site.dtype(0) and not _is_integer(site) and not site.attr("fmod"):
        raise Fault(
            Kind.ATTRIBUTE_VALUE,
            f"has fmod = 0, which before opset 28 is for integers only, on {site.describe(0)}",
            "set fmod to 1, with which the result has the sign of the dividend",
        )


def _same_shapes(site: Site) -> None:
    first = site.shape(0)
    for position in site.present()[1:]:
        shape = site.shape(position)
        if first is None or shape is None:
            continue
        if not can_match(site, first, shape, 0, position):
            raise Fault(
                Kind.OPERAND,
                f"needs one shape for {site.describe(0, position)} at opset {site.node.opset}",
                "expand the smaller one: this version of the operator does not broadcast",
            )


_BROADCAST = [
    Since(7, Broadcast()),
    Before(7, When(lambda site: not site.attr("broadcast"), Tolerated(_same_shapes))),
]
_VARIADIC: list[Clause] = [no_gaps, Since(8, Broadcast()), Before(8, _same_shapes)]
_CAST: list[Clause] = [Choices(round_mode="up down nearest"), Tolerated(Bounds(saturate=FLAG))]
_RATIO = Bounds(ratio=Span(0, 1 - 2**-53, "at least 0 and less than 1"))

CONTRACTS: Contracts = {
    **dict.fromkeys(BROADCASTING, _BROADCAST),
    **dict.fromkeys(("Max", "Mean", "Min", "Sum"), _VARIADIC),
    "BitShift": [Choices(direction="LEFT RIGHT"), Broadcast()],
    "Cast": _CAST,
    "CastLike": _CAST,
    "Clip": [Operands(min="| 1", max="| 1"), Tolerated(Operands(min="", max=""))],
    "Div": [*_BROADCAST, _no_zero_divisor],
    "Dropout": [
        Scalars("ratio", "training_mode"),
        When(lambda site: site.scalar(2), _RATIO),
        Tolerated(_RATIO),  # Runtimes remove a Dropout that is not training.
    ],
    "GeGLU": [Choices(approximate="none tanh"), Operands(A="*shape", B="*shape")],
    "Gelu": [Choices(approximate="none tanh")],
    "Mod": [Bounds(fmod=FLAG), Before(28, _fmod_for_floats), Broadcast(), _no_zero_divisor],
    "PRelu": [Since(7, Broadcast(), Tolerated(BroadcastsTo("slope")))],
    "SwiGLU": [Operands(A="*shape", B="*shape")],
}
