"""The operators for signal processing."""

from onnxlint import Fault, IndexFault, InferenceContext, Operator, Range, RangeContext, Size
from onnxlint.clauses import (
    FLAG,
    NON_NEGATIVE,
    POSITIVE,
    Bound,
    Bounds,
    Interval,
    Operands,
    Rows,
    RowsContext,
    Scalars,
    TakenAs,
    Tolerated,
    When,
    across,
    as_scalar,
    between,
    leading,
)
from onnxlint.operators.kit import costs, rows
from onnxlint.operators.kit.operands import Dim, whole


def _number_of(op: InferenceContext, name: str) -> int | None:
    """The one whole number in an attribute or input, if it is known."""
    match op.elements(name):
        case [int(number)]:
            return number
    return None


def _transformed_axis(op: InferenceContext) -> None:
    axis = _number_of(op, "axis")
    if axis is not None and (axes := op.rank()) and op.axis(axis) == axes - 1:
        raise IndexFault(
            f"uses axis {axis}, which in {op.describe(0)} holds the real and imaginary parts",
            "transform along an earlier axis",
        )


def _frame(op: InferenceContext) -> Dim:
    return whole(op, 3) if op.has(3) else op.size(2, 0, rank=1)


def _frame_fits(op: InferenceContext) -> None:
    frame, length = _frame(op), op.size(0, 1)
    if not op.require_at_most(frame, length, because="for a frame to fit in {0}"):
        message = f"has frames of {frame} samples, but {op.describe(0)} has only {length}"
        raise Fault(message, "pad the signal to at least one frame")


def _stft(op: InferenceContext) -> None:
    frames = (op.size(0, 1) - _frame(op)) // whole(op, 1) + 1
    bins = _frame(op) // 2 + 1 if op.attr("onesided") else _frame(op)
    op.output(0, None, [op.size(0, 0), frames, bins, 2])


def _edges_within_spectrum(op: InferenceContext) -> None:
    length, rate = _number_of(op, "dft_length"), _number_of(op, "sample_rate")
    if length is None or length < 1 or not rate:
        return
    for name in ("lower_edge_hertz", "upper_edge_hertz"):
        for edge in (float(numbers[0]) for numbers in op.chunks(name)):
            if (length + 1) * edge / rate >= length // 2 + 1:
                raise Fault(
                    f"has {name} = {edge:g}, past the last bin of a DFT of length {length} at a "
                    f"sample_rate of {rate}",
                    "keep the edges below half the sample rate",
                )


def _transformed(op: RangeContext) -> tuple[float, float]:
    window = op.range(2, Range(1, 1)).peak if op.node.op_type == "STFT" else 1
    most = op.range(0).peak * window * op.count(0)[1]
    return -most, most


def _rows(op: RowsContext) -> Rows | None:
    given = rows.listed_axes(op, position=2)
    axes = given or ([op.attr("axis", None) if op.attr("axis", None) is not None else -2])
    return across(lambda op: None if given is None else [*axes, -1])(op)


window = Operator(
    ["BlackmanWindow", "HammingWindow", "HannWindow"],
    Scalars("size"),
    Bounds(size=NON_NEGATIVE),
    Tolerated(Bounds(periodic=FLAG)),
    TakenAs(as_scalar),
    result=lambda op: op.output(0, None, [whole(op, 0)]),
    values=between(-1e-6, 1),
)
dft = Operator(
    "DFT",
    Operands(input="... samples 1 | ... samples 2"),
    When(lambda op: op.attr("onesided") and not op.attr("inverse"), Operands(input="... 1")),
    Scalars("dft_length", "axis"),
    Bounds(dft_length=POSITIVE),
    _transformed_axis,
    TakenAs(as_scalar, 1, 2),
    macs=costs.uncounted,
    values=_transformed,
    axes=_rows,
)
mel_weights = Operator(
    "MelWeightMatrix",
    Scalars("num_mel_bins", "dft_length", "sample_rate"),
    Scalars("lower_edge_hertz", "upper_edge_hertz"),
    Bounds(
        num_mel_bins=NON_NEGATIVE, dft_length=Interval(-1, words="positive"), sample_rate=POSITIVE
    ),
    Bounds(lower_edge_hertz=NON_NEGATIVE, upper_edge_hertz=NON_NEGATIVE),
    _edges_within_spectrum,
    Tolerated(Bounds(dft_length=POSITIVE)),  # Halved toward zero, -1 and 0 give one bin.
    TakenAs(as_scalar, 0, 1),
    result=lambda op: op.output(0, None, [Size.maximum(whole(op, 1), 0) // 2 + 1, whole(op, 0)]),
    values=between(0, 1),
)
stft = Operator(
    "STFT",
    Scalars("frame_step", "frame_length"),
    Bounds(frame_step=POSITIVE, frame_length=POSITIVE),
    # Rank 2 is left to ONNX's inference, which refuses it without losing the output's shape.
    When(lambda op: op.rank() != 2, Operands(signal="batch samples 1 | batch samples 2")),
    When(lambda op: op.rank() != 2 and op.attr("onesided", 0), Operands(signal="_ _ 1")),
    Operands(lambda op: {"frame_length": Bound(whole(op, 3), 3)}, window="frame_length"),
    _frame_fits,
    # ONNX Runtime loads a model with an older inference, which takes it without its last axis.
    TakenAs(lambda shape: (*shape, 1) if len(shape) == 2 else shape, 0, loads=True),
    TakenAs(as_scalar, 1, 3),
    result=_stft,
    macs=costs.uncounted,
    values=_transformed,
    axes=leading(),
)
