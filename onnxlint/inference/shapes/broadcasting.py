"""Shapes of the operators that broadcast, or that make a tensor of a given shape."""

from onnxlint import limits
from onnxlint.index.types import Shape
from onnxlint.inference import symbols
from onnxlint.inference.shapes.forms import Rule, gemm, matmul
from onnxlint.inference.site import Site
from onnxlint.opsets.categories import BROADCASTING


def _requested_shape(site: Site, position: int) -> Shape | None:
    dims = site.elements(position)
    return None if dims is None or len(dims) > limits.RANK else dims


def _elementwise(site: Site) -> None:
    # Before opset 7, only a second input is stretched, to the shape of the first.
    positions = site.present() if site.version >= 7 else [0]
    site.give(symbols.broadcast_shapes(map(site.shape, positions)))


def _expand(site: Site) -> None:
    site.give(symbols.broadcast_shapes([site.shape(0), _requested_shape(site, 1)]))


def _constant_of_shape(site: Site) -> None:
    site.give(_requested_shape(site, 0))


def _range(site: Site) -> None:
    start, limit, delta = map(site.scalar, range(3))
    length = None
    if isinstance(delta, int) and delta:
        span = symbols.subtract(limit, start) if delta > 0 else symbols.subtract(start, limit)
        length = symbols.ceil_divide(symbols.maximum(span, 0), abs(delta))
    elif start == 0 and delta == 1 and isinstance(limit, str):  # A size that was cast to float.
        length = symbols.maximum(limit, 0)
    site.give([length])


def _tile(site: Site) -> None:
    shape, repeats = site.shape(0), _requested_shape(site, 1)
    if site.version < 6 or repeats is None:
        return
    if shape is None:
        site.give([None] * len(repeats))
    elif len(shape) == len(repeats):
        site.give(list(map(symbols.multiply, shape, repeats)))


def _gemm(site: Site) -> None:
    if site.version <= 13:  # Later versions take more than matrices.
        gemm(0, 1)(site)


RULES: dict[str, Rule] = {
    **dict.fromkeys(BROADCASTING, _elementwise),
    "Expand": _expand,
    "ConstantOfShape": _constant_of_shape,
    "Range": _range,
    "Tile": _tile,
    "MatMul": matmul(0, 1),
    "MatMulInteger": matmul(0, 1),
    "QLinearMatMul": matmul(0, 3),
    "Gemm": _gemm,
}
