"""What inference knows of one value, and the `Type` that rules see of it."""

import math
from collections.abc import Callable, Collection, Hashable, Iterator
from typing import NamedTuple, TypeAlias, TypeVar

from onnxlint import limits
from onnxlint.index.graph import Value
from onnxlint.index.types import Type
from onnxlint.inference import contents as elements
from onnxlint.inference.contents import Contents
from onnxlint.symbolic.formula import CONDITIONS, Form, Variable, counts_in
from onnxlint.symbolic.size import UNKNOWN, Dim, Size, variable

SizedType: TypeAlias = Type[Size]  # An unknown size is `None` here, as it is in any `Type`.
Shapes: TypeAlias = tuple[tuple[Dim, ...] | None, ...]
Items: TypeAlias = Shapes | Dim  # The shape of each tensor in a sequence, or only their number.
A = TypeVar("A")
B = TypeVar("B")


class Extremes(NamedTuple):
    """The least and the greatest element of a tensor. Unless it is empty, both occur in it."""

    low: Dim
    high: Dim
    counts: bool = False  # Along the last axis, every row goes up by one from `low` to `high`.
    columns: tuple["Extremes | None", ...] = ()  # For each index along the last axis, if known.
    unpadded: bool = False  # They hold for inputs without padding. With it, positions are lower.


class Known:
    """There is one for each distinct state of knowledge, so comparing them costs nothing."""

    def __init__(
        self,
        type_: SizedType | None,
        contents: Contents | None,
        extremes: Extremes | None,
        is_stored: bool,
        items: Items | None,
        public: Type | None,
    ) -> None:
        self.type = type_
        self.contents = contents
        self.extremes = extremes
        self.is_stored = is_stored  # The model holds its elements, and they have not been read.
        self.items = items
        self.public = public
        self.has_unknown_sizes = any(size is None for size in (type_ and type_.shape) or ())
        self.constant = elements.to_proto(contents, type_)


NOTHING = Known(None, None, None, False, None, None)


def length_of(items: Items | None) -> Dim:
    return UNKNOWN if items is None else len(items) if isinstance(items, tuple) else items


def known_of(value: Value | None) -> Known:
    return (value and value._known) or NOTHING


class Knowledge:
    """Makes the `Known` of one model. `as_run` takes ONNX Runtime's side on disputed sizes."""

    def __init__(self, input_names: Collection[str], as_run: bool = False) -> None:
        self.as_run = as_run
        self._input_names = input_names
        self._made: dict[Hashable, Known] = {}

    def __call__(
        self,
        type_: SizedType | None,
        contents: Contents | None = None,
        extremes: Extremes | None = None,
        is_stored: bool = False,
        items: Items | None = None,
    ) -> Known:
        shape = (type_ and type_.shape) or ()
        items = None if items is UNKNOWN else items
        # Equal sizes may come with different bounds, and so may what follows from them.
        sizes = (*shape, *(contents or ()), *(extremes or ())[:2], items)
        bounds = tuple([(each.low, each.high) for each in sizes if isinstance(each, Size)])
        key = type_, contents, extremes, is_stored, items, bounds
        if (known := self._made.get(key)) is None:
            if type_ and len(shape) > limits.RANK:
                type_ = type_._replace(shape=None)
            small = elements.small_shape(type_)
            if small is None or math.prod(small) != len(contents or ()):
                contents = None
            public = with_sizes(type_, self._spelt)
            known = self._made[key] = Known(type_, contents, extremes, is_stored, items, public)
        return known

    def sizes(self) -> Iterator[Size]:
        """Each that is the length of an axis somewhere."""
        shapes = (known.type.shape or () for known in self._made.values() if known.type)
        return (size for shape in shapes for size in shape if isinstance(size, Size))

    def _spelt(self, size: Size) -> str | None:
        if not is_plain(size) or any(each.kind != "named" for each in size.variables):
            return None
        text = str(size)
        if size.form is Form.VARIABLE:
            return text
        while text in self._input_names:  # Equal strings promise equal sizes.
            text = f"({text})"
        return text if len(text) <= limits.SYMBOL_LENGTH else None


def is_plain(size: object) -> bool:
    """Whether it follows from the inputs' sizes by arithmetic alone, with numbers for divisors."""
    if not isinstance(size, Size):
        return isinstance(size, int)
    if size is UNKNOWN or size.form in (*CONDITIONS, Form.WHERE, Form.BROADCAST):
        return False
    if size.form is Form.QUOTIENT and isinstance(size.operands[1], Size):
        return False
    return all(each.is_size for each in size.variables) and all(map(is_plain, size.parts))


def with_sizes(type_: Type[A] | None, change: Callable[[A], B | None]) -> Type[B] | None:
    """`type_`, with each size that is neither a number nor unknown changed."""
    if type_ is None:
        return None
    kind, dtype, old, element = type_
    sizes = [d if d is None or isinstance(d, int) else change(d) for d in old or ()]
    return Type(kind, dtype, None if old is None else tuple(sizes), with_sizes(element, change))


def named(name: str) -> Size:
    return variable(Variable("named", name))


def counts_of(type_: SizedType | None) -> frozenset[Variable]:
    return counts_in(*type_.shape or ()) | counts_of(type_.element) if type_ else frozenset()
