"""Shapes of the operators that broadcast, or that make a tensor of a given shape."""

from collections.abc import Callable

from onnxlint import limits
from onnxlint.index.types import Shape
from onnxlint.inference import symbols
from onnxlint.inference.site import Site
from onnxlint.opsets.categories import BROADCASTING


def _requested_shape(site: Site, position: int) -> Shape | None:
    dims = site.elements(position)
    return None if dims is None or len(dims) > limits.RANK else dims


def _elementwise(site: Site) -> None:
    if site.version >= 7:  # Earlier versions broadcast by rules of their own.
        site.give(symbols.broadcast_shapes(map(site.shape, site.present())))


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


def _matmul(site: Site) -> None:
    a, b = site.shape(0), site.shape(1)
    if a and b and len(a) > 1 and len(b) > 1:
        site.give([*(symbols.broadcast_shapes([a[:-2], b[:-2]]) or ()), a[-2], b[-1]])


RULES: dict[str, Callable[[Site], None]] = {
    **dict.fromkeys(BROADCASTING, _elementwise),
    "Expand": _expand,
    "ConstantOfShape": _constant_of_shape,
    "Range": _range,
    "Tile": _tile,
    "MatMul": _matmul,
    "MatMulInteger": _matmul,
}
