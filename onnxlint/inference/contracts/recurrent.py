"""Contracts of RNN, GRU and LSTM."""

from onnxlint.inference.contracts.clauses import (
    FLAG,
    POSITIVE,
    Bounds,
    Choices,
    Clause,
    Contracts,
    Lengths,
    Operands,
    Size,
    Sizes,
    Span,
    When,
)
from onnxlint.inference.contracts.clauses.attributes import Count, unknown_choice
from onnxlint.inference.contracts.clauses.named import dim_of, label
from onnxlint.inference.contracts.clauses.numbers import first_outside
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site

_ACTIVATIONS = [
    *("Relu", "Tanh", "Sigmoid", "Affine", "LeakyRelu", "ThresholdedRelu", "ScaledTanh"),
    *("HardSigmoid", "Elu", "Softsign", "Softplus"),
]
_FOLDED = {name.lower() for name in _ACTIVATIONS}


def _directions(site: Site) -> int:
    return 2 if site.attr("direction") == "bidirectional" else 1


def _sizes(site: Site) -> Sizes:
    return {"directions": Size(_directions(site))}


def _known_activations(site: Site) -> None:
    for name in site.attr("activations", ()):
        # In GRU and LSTM, runtimes ignore the case.
        if name not in _ACTIVATIONS and (site.node.op_type == "RNN" or name.lower() not in _FOLDED):
            raise unknown_choice(site, "activations", name, _ACTIVATIONS)


def sequence_lengths(site: Site, time_axis: int) -> None:
    steps = dim_of(site, 0, time_axis)
    span = Span(0, steps) if isinstance(steps, int) else Span(0)
    if (length := first_outside(site, "sequence_lens", span)) is not None:
        raise Fault(
            Kind.INDEX,
            f"has the length {length} in {label(site, 'sequence_lens')}, but along axis "
            f"{time_axis} of {site.describe(0)} a length is {span}",
            "correct the lengths",
            disputed=[None],
        )


def _recurrent(gates: int, functions: int) -> list[Clause]:
    def activations(site: Site) -> Count | None:
        if functions == 1 and len(site.attr("activations")) == 2:
            return None  # RNN's own default has two, whatever the direction.
        return functions * _directions(site), f"{functions} for each direction"

    def operands(x: str, state: str) -> Clause:
        return Operands(
            _sizes,
            X=x,
            W=f"directions {gates}*hidden_size input_size",
            R=f"directions {gates}*hidden_size hidden_size",
            B=f"directions {2 * gates}*hidden_size",
            sequence_lens="batch",
            initial_h=state,
            initial_c=state,
            P="directions 3*hidden_size",
        )

    return [
        Choices(direction="forward reverse bidirectional"),
        Bounds(hidden_size=POSITIVE, layout=FLAG),
        _known_activations,
        Lengths(activations=activations),
        When(
            lambda site: not site.attr("layout"),
            operands("steps batch input_size", "directions batch hidden_size"),
        ),
        When(
            lambda site: site.attr("layout"),
            operands("batch steps input_size", "batch directions hidden_size"),
        ),
        lambda site: sequence_lengths(site, site.attr("layout", 0)),
    ]


CONTRACTS: Contracts = {
    "GRU": [Bounds(clip=POSITIVE), *_recurrent(gates=3, functions=2)],
    "LSTM": [Bounds(clip=POSITIVE), *_recurrent(gates=4, functions=3)],
    "RNN": _recurrent(gates=1, functions=1),
}
