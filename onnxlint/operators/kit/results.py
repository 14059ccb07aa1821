"""The results that many operators share, each for the positions of its own operands."""

from collections.abc import Iterable

from onnxlint import InferenceContext, Size, limits
from onnxlint.operators.kit.operands import UNKNOWN, Dim, Shape, Step, numbers


def like(position: int, outputs: tuple[int, ...] = (0,)) -> Step:
    """The outputs have the shape of an input."""

    def step(op: InferenceContext) -> None:
        for output in outputs:
            op.output(output, None, op.shape(position))

    return step


def broadcast(*positions: int) -> Step:
    return lambda op: op.output(0, None, broadcast_shapes(map(op.shape, positions)))


def broadcast_shapes(shapes: Iterable[Shape | None]) -> Shape | None:
    result: Shape = ()
    for shape in shapes:
        if shape is None:
            return None
        a, b = ((1,) * (max(len(result), len(shape)) - len(s)) + s for s in (result, shape))
        result = tuple(map(Size.broadcast, a, b))
    return result


def change_rank_by_axes(op: InferenceContext, sign: int) -> None:
    """Axes that come at run time still tell the rank, by their number."""
    shape, axes = op.shape(0), numbers(op, "axes", 1)
    if shape is not None and axes and 0 <= len(shape) + sign * len(axes) <= limits.RANK:
        op.output(0, None, [UNKNOWN] * (len(shape) + sign * len(axes)))


def replaced(shape: Shape, axis: int, size: Dim) -> Shape:
    return *shape[:axis], size, *shape[axis + 1 :]


def ceil_divide(a: Dim, b: int) -> Dim:
    return (a + b - 1) // b


def surely(a: Dim, b: Dim) -> bool:
    """Whether `a <= b` is certain."""
    return Size.at_most(a, b) is True
