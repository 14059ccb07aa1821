"""Shapes of the signal operators, where ONNX needs every size as a number."""

from onnxlint.index.types import Dim
from onnxlint.inference import symbols
from onnxlint.inference.shapes.forms import Rule, length, size
from onnxlint.inference.site import Site


def _one_sided(bins: Dim) -> Dim:
    return symbols.add(symbols.floor_divide(bins, 2), 1)


def _stft(site: Site) -> None:
    batch, samples = (*(site.shape(0) or ()), None, None)[:2]
    frame = length(site, 3) if site.has(3) else size(site, 2, 0, rank=1)
    steps = symbols.floor_divide(symbols.subtract(samples, frame), length(site, 1))
    bins = _one_sided(frame) if site.attr("onesided") else frame
    site.give([batch, symbols.add(steps, 1), bins, 2])


def _window(site: Site) -> None:
    site.give([length(site, 0)])


RULES: dict[str, Rule] = {
    **{f"{name}Window": _window for name in ("Blackman", "Hamming", "Hann")},
    "MelWeightMatrix": lambda site: site.give([_one_sided(length(site, 1)), length(site, 0)]),
    "STFT": _stft,
}
