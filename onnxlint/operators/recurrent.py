"""RNN, GRU and LSTM, and the reversal of sequences that goes with them."""

import math

from onnxlint import AttributeFault, IndexFault, InferenceContext, Operator
from onnxlint.clauses import (
    FLAG,
    POSITIVE,
    Bindings,
    Bound,
    Bounds,
    Choices,
    Count,
    Interval,
    Lengths,
    Operands,
    Tolerated,
    When,
    among,
    first_outside,
    unknown_choice,
)
from onnxlint.operators.kit import costs, rows, sums
from onnxlint.operators.kit.operands import UNKNOWN, Step

_ACTIVATIONS = [
    *("Relu", "Tanh", "Sigmoid", "Affine", "LeakyRelu", "ThresholdedRelu", "ScaledTanh"),
    *("HardSigmoid", "Elu", "Softsign", "Softplus"),
]

_FOLDED = {name.lower() for name in _ACTIVATIONS}


def _directions(op: InferenceContext) -> int:
    return 2 if op.attr("direction") == "bidirectional" else 1


def _sizes(op: InferenceContext) -> Bindings:
    return {"directions": Bound(_directions(op))}


def _known_activations(op: InferenceContext) -> None:
    for name in op.attr("activations", ()):
        # In GRU and LSTM, runtimes ignore the case.
        if name not in _ACTIVATIONS and (op.node.op_type == "RNN" or name.lower() not in _FOLDED):
            raise unknown_choice(op, "activations", name, _ACTIVATIONS)


def sequence_lengths(op: InferenceContext, time_axis: int) -> None:
    span = Interval(0, op.size(0, time_axis))
    if (length := first_outside(op, "sequence_lens", span)) is not None:
        raise IndexFault(
            f"has the length {length} in {op.label('sequence_lens')}, but along axis "
            f"{time_axis} of {op.describe(0)} a length is {span}",
            "correct the lengths",
            disputed=[UNKNOWN],
        )


def _recurrent(gates: int, functions: int) -> list[Step]:
    def activations(op: InferenceContext) -> Count | None:
        if functions == 1 and len(op.attr("activations")) == 2:
            return None  # RNN's own default has two, whatever the direction.
        return functions * _directions(op), f"{functions} for each direction"

    def operands(x: str, state: str) -> Step:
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
            lambda op: not op.attr("layout"),
            operands("steps batch input_size", "directions batch hidden_size"),
        ),
        When(
            lambda op: op.attr("layout"),
            operands("batch steps input_size", "batch directions hidden_size"),
        ),
        lambda op: sequence_lengths(op, op.attr("layout", 0)),
    ]


def _quantized_lstm(op: InferenceContext) -> None:
    directions = 2 if op.attr("direction") == "bidirectional" else 1
    state = [directions, op.size(0, 1, rank=3), op.attr("hidden_size")]
    op.output(0, None, [op.size(0, 0, rank=3), *state])
    op.output(1, None, state)
    op.output(2, None, state)


def _two_axes_differ(op: InferenceContext) -> None:
    if op.attr("batch_axis") == op.attr("time_axis"):
        message = f"has {op.attr('time_axis')} as both batch_axis and time_axis"
        raise AttributeFault(message, "set one to 0 and the other to 1")


def _one_length_per_item(op: InferenceContext) -> None:
    batch_first = op.attr("time_axis") != 0
    (_BATCH_FIRST if batch_first else _TIME_FIRST)(op)
    sequence_lengths(op, time_axis=int(batch_first))


_BELOW_TWO = Interval(-math.inf, 1, "0 or 1")

_BATCH_FIRST = Operands(input="batch time ...", sequence_lens="batch")

_TIME_FIRST = Operands(input="time batch ...", sequence_lens="batch")


_LAYER = {"weighed": range(8), "parameter": range(1, 4)}

rnn = Operator(
    "RNN",
    *_recurrent(gates=1, functions=1),
    roles=_LAYER,
    macs=costs.recurrence(1),
    values=sums.recurrent,
    axes=rows.recurrent,
)
gru = Operator(
    "GRU",
    Bounds(clip=POSITIVE),
    *_recurrent(gates=3, functions=2),
    roles=_LAYER,
    macs=costs.recurrence(3),
    values=sums.recurrent,
    axes=rows.recurrent,
)
lstm = Operator(
    "LSTM",
    Bounds(clip=POSITIVE),
    *_recurrent(gates=4, functions=3),
    roles=_LAYER,
    macs=costs.recurrence(4),
    values=sums.recurrent,
    axes=rows.recurrent,
)
quantized_lstm = Operator(
    "com.microsoft::DynamicQuantizeLSTM",
    Operands(
        _sizes,
        X="steps batch input_size",
        W="directions input_size 4*hidden_size",
        R="directions hidden_size 4*hidden_size",
        B="directions 8*hidden_size",
        sequence_lens="batch",
        **dict.fromkeys(("initial_h", "initial_c"), "directions batch hidden_size"),
        P="directions 3*hidden_size",
        **dict.fromkeys(
            ("W_scale", "W_zero_point", "R_scale", "R_zero_point"),
            "directions | directions 4*hidden_size",
        ),
    ),
    lambda op: sequence_lengths(op, 0),
    result=_quantized_lstm,
    roles={"scale": [8, 10]},
    macs=costs.recurrence(4),
    values=sums.recurrent,
    axes=rows.with_shared_scale(rows.recurrent),
)
reverse_sequence = Operator(
    "ReverseSequence",
    Bounds(batch_axis=_BELOW_TWO, time_axis=_BELOW_TWO),
    Tolerated(Bounds(batch_axis=FLAG, time_axis=FLAG)),
    _two_axes_differ,
    _one_length_per_item,
    values=among(0),
)
