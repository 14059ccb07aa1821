"""Combining two statements about one type."""

from collections.abc import Callable
from typing import Any

from onnxlint.index.types import Type
from onnxlint.inference.known import SizedType, is_plain
from onnxlint.symbolic.size import Size

Slot = int | Size | None  # A size as a `Type` holds it.
Pick = Callable[[Slot, Slot], Slot]


def kinds_differ(a: Type[Any] | None, b: Type[Any] | None) -> bool:
    """Whether they contradict each other in anything but shape."""
    if a is None or b is None:
        return False
    if a.kind != b.kind:
        return True
    return bool(a.dtype and b.dtype and a.dtype != b.dtype) or kinds_differ(a.element, b.element)


def shapes_differ(a: Type[Any] | None, b: Type[Any] | None) -> bool:
    return a is not None and a.shape_differs(b)


def either(a: SizedType | None, b: SizedType | None) -> SizedType | None:
    """What is true of a value that has one type or the other."""
    if a is None or b is None or a.kind != b.kind:
        return shapeless(a or b)
    shape = None
    if a.shape is not None and b.shape is not None and len(a.shape) == len(b.shape):
        shape = tuple(x if x == y else None for x, y in zip(a.shape, b.shape, strict=True))
    return Type(a.kind, a.dtype or b.dtype, shape, either(a.element, b.element))


def completed(known: SizedType | None, other: SizedType | None, pick: Pick) -> SizedType | None:
    """`known`, with its gaps filled from `other`. `pick` chooses between their sizes."""
    if other is None:
        return known
    known = known or Type(other.kind)
    shape = known.shape
    if other.shape is not None:
        shape = tuple(map(pick, shape or (None,) * len(other.shape), other.shape))
    element = completed(known.element, other.element, pick)
    return Type(known.kind, known.dtype or other.dtype, shape, element)


def any_size(known: Slot, other: Slot) -> Slot:
    return other if known is None else known


def numbers_only(known: Slot, other: Slot) -> Slot:
    """Exporters label outputs with any name that they are given, so a name promises nothing."""
    return other if isinstance(other, int) and not is_plain(known) else known


def numbers_first(known: Slot, other: Slot) -> Slot:
    """How ONNX's checker merges: a declared number even replaces an inferred name."""
    return known if isinstance(known, int) or other is None else other


def shapeless(type_: Type[Any] | None) -> Type[Any] | None:
    return type_ and Type(type_.kind, type_.dtype, None, shapeless(type_.element))
