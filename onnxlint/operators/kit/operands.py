"""Reading the operands that hold a size, an axis or a list of them."""

from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Any

from onnxlint import InferenceContext, Size, limits

Dim = int | Size
Shape = tuple[Dim, ...]
Step = Callable[[InferenceContext], object]  # A demand or a result. It may raise `Fault`.
UNKNOWN = Size.UNKNOWN


def left_open(op: InferenceContext) -> None:
    """For a form of an operator whose demands are not all stated."""
    op.require(UNKNOWN)


def one_of(size: Dim, *choices: Dim) -> Dim:
    return reduce(or_, (Size.equal(size, choice) for choice in choices))


def depends_on_data(size: Dim) -> bool:
    return isinstance(size, Size) and size.depends_on_data


def scalar(op: InferenceContext, position: int) -> Any:
    known = op.constant(position)
    return known[0] if known and len(known) == 1 else UNKNOWN


def whole(op: InferenceContext, position: int) -> Dim:
    """A size that is given as a scalar input."""
    given = scalar(op, position)
    return given if isinstance(given, int | Size) else UNKNOWN


def ints(op: InferenceContext, position: int) -> tuple[int, ...] | None:
    """The elements of a small input, if all are known whole numbers."""
    known = op.elements(position)
    return known if known is not None and all(isinstance(e, int) for e in known) else None


def numbers(op: InferenceContext, name: str, position: int) -> tuple[Any, ...] | None:
    """A list that is an attribute in older opsets and an input in newer; empty if left out."""
    if op.node.schema and name in op.node.schema.attributes:
        return tuple(op.attr(name, ()))
    return op.elements(position) if op.has(position) else ()


def requested_shape(op: InferenceContext, position: int) -> Shape | None:
    dims = op.elements(position)
    return None if dims is None or len(dims) > limits.RANK else dims
