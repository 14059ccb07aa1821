"""Shape rules that many operators share, each for the positions of its own operands."""

from collections.abc import Callable

from onnxlint.index.types import Dim, Shape
from onnxlint.inference import symbols
from onnxlint.inference.site import Site

Rule = Callable[[Site], None]


def like(position: int, outputs: tuple[int, ...] = (0,)) -> Rule:
    """The outputs have the shape of an input."""

    def rule(site: Site) -> None:
        for output in outputs:
            site.give(site.shape(position), output)

    return rule


def of_rank(rank: int) -> Rule:
    return lambda site: site.give([None] * rank)


def broadcast(*positions: int) -> Rule:
    return lambda site: site.give(symbols.broadcast_shapes(map(site.shape, positions)))


def matmul(left: int, right: int) -> Rule:
    return lambda site: site.give(matrix_product(site.shape(left), site.shape(right)))


def gemm(left: int, right: int) -> Rule:
    def rule(site: Site) -> None:
        rows = size(site, left, 1 if site.attr("transA") else 0, rank=2)
        site.give([rows, size(site, right, 0 if site.attr("transB") else 1, rank=2)])

    return rule


def matrix_product(a: Shape | None, b: Shape | None) -> Shape | None:
    if not a or not b:
        return None
    batch = symbols.broadcast_shapes([a[:-2], b[:-2]]) or ()
    return (*batch, *a[-2:-1], *(b[-1:] if len(b) > 1 else ()))


def size(site: Site, position: int, axis: int, rank: int) -> Dim:
    """One size of an input, if it has the rank that is expected."""
    shape = site.shape(position)
    return shape[axis] if shape and len(shape) == rank else None


def length(site: Site, position: int) -> Dim:
    """A size that is given as a scalar input."""
    given = site.scalar(position)
    return given if isinstance(given, int | str) else None
