"""Contracts of the operators for signal processing."""

from onnxlint.inference.contracts.clauses import (
    FLAG,
    NON_NEGATIVE,
    POSITIVE,
    Bounds,
    Clause,
    Contracts,
    Operands,
    Scalars,
    Size,
    Sizes,
    Span,
    Tolerated,
    When,
)
from onnxlint.inference.contracts.clauses.named import (
    dim_of,
    known_numbers,
    length_of,
    number_of,
    rank,
)
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site


def _transformed_axis(site: Site) -> None:
    axis = number_of(site, "axis")
    if axis is not None and (axes := rank(site)) and site.axis(axis) == axes - 1:
        raise Fault(
            Kind.INDEX,
            f"uses axis {axis}, which in {site.describe(0)} holds the real and imaginary parts",
            "transform along an earlier axis",
        )


def _frame(site: Site) -> Sizes:
    return {"frame_length": Size(number_of(site, "frame_length"), 3)}


def _frame_fits(site: Site) -> None:
    frame = number_of(site, "frame_length") or length_of(site, "window")
    length = dim_of(site, 0, 1)
    if frame and isinstance(length, int) and frame > length:
        message = f"has frames of {frame} samples, but {site.describe(0)} has only {length}"
        raise Fault(Kind.OPERAND, message, "pad the signal to at least one frame")


def _edges_within_spectrum(site: Site) -> None:
    length, rate = number_of(site, "dft_length"), number_of(site, "sample_rate")
    if length is None or length < 1 or not rate:
        return
    for name in ("lower_edge_hertz", "upper_edge_hertz"):
        for edge in (float(numbers[0]) for numbers in known_numbers(site, name)):
            if (length + 1) * edge / rate >= length // 2 + 1:
                raise Fault(
                    Kind.OPERAND,
                    f"has {name} = {edge:g}, past the last bin of a DFT of length {length} at a "
                    f"sample_rate of {rate}",
                    "keep the edges below half the sample rate",
                )


_WINDOW: list[Clause] = [
    Scalars("size"),
    Bounds(size=NON_NEGATIVE),
    Tolerated(Bounds(periodic=FLAG)),
]

CONTRACTS: Contracts = {
    **dict.fromkeys(("BlackmanWindow", "HammingWindow", "HannWindow"), _WINDOW),
    "DFT": [
        Operands(input="... samples 1 | ... samples 2"),
        Scalars("dft_length", "axis"),
        Bounds(dft_length=POSITIVE),
        _transformed_axis,
    ],
    "MelWeightMatrix": [
        Scalars("num_mel_bins", "dft_length", "sample_rate"),
        Scalars("lower_edge_hertz", "upper_edge_hertz"),
        Bounds(
            num_mel_bins=NON_NEGATIVE, dft_length=Span(-1, words="positive"), sample_rate=POSITIVE
        ),
        Bounds(lower_edge_hertz=NON_NEGATIVE, upper_edge_hertz=NON_NEGATIVE),
        _edges_within_spectrum,
        Tolerated(Bounds(dft_length=POSITIVE)),  # Halved toward zero, -1 and 0 give one bin.
    ],
    "STFT": [
        Scalars("frame_step", "frame_length"),
        Bounds(frame_step=POSITIVE, frame_length=POSITIVE),
        # Rank 2 is left to ONNX's inference, which refuses it without losing the output's shape.
        When(lambda site: rank(site) != 2, Operands(signal="batch samples 1 | batch samples 2")),
        Operands(_frame, window="frame_length"),
        _frame_fits,
    ],
}
