"""Clauses on the ranks and sizes of operands, written as patterns.

A pattern has a word for each axis:

    channels        a size, the same wherever the name recurs; or an integer attribute
    4*hidden_size   a product of names and numbers
    batch?          that size, or 1
    _               any size
    ...             any number of axes
    *shape          any number of axes, the same wherever the name recurs

The empty pattern is a scalar, and `|` separates alternatives.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from onnxlint.inference.context import InferenceContext
from onnxlint.inference.operands import Operand, Shape
from onnxlint.observations import Fault, RankFault
from onnxlint.phrases import listed
from onnxlint.symbolic.size import UNKNOWN, Dim, Size


class Bound(NamedTuple):
    """The size that a name in a pattern stands for."""

    dim: Dim
    position: int | None = None  # The input that it was read from.


Bindings = dict[str, Bound]
Pattern = list[str]
SINGLE = "| 1"  # One value for a whole tensor, which runtimes also take in a vector.


class Operands:
    """The shapes of inputs, in order or by name: `Operands("batch channels ...", "channels")`.

    A function among the `first` works out the sizes that are neither an axis nor an attribute.
    """

    def __init__(self, *first: str | Callable[[InferenceContext], Bindings], **named: str) -> None:
        self.given = next((given for given in first if not isinstance(given, str)), None)
        self.names = tuple(named)
        in_order = (pattern for pattern in first if isinstance(pattern, str))
        self._patterns: list[tuple[Operand, str]] = [*enumerate(in_order), *named.items()]

    def __call__(self, op: InferenceContext) -> None:
        sizes = self.given(op) if self.given else {}
        for operand, text in self._patterns:
            position = _position(op, operand)
            if position is not None and (shape := op.shape(position)) is not None:
                name = operand if isinstance(operand, str) else f"input {operand}"
                _Match(op, name, position, shape, _alternatives(text)).check(sizes)


@cache
def _alternatives(text: str) -> list[Pattern]:
    return [pattern.split() for pattern in text.split("|")]


class Scalars:
    """Inputs that hold one number. Runtimes take it in a tensor of any rank."""

    def __init__(self, *names: str) -> None:
        self.names = names

    def __call__(self, op: InferenceContext) -> None:
        for name in self.names:
            if (position := _position(op, name)) is None:
                continue
            if not all(op.require_equal(dim, 1, position) for dim in op.shape(position) or ()):
                message = f"needs one value as {name}, but gets {op.describe(position)}"
                raise Fault(message, f"make {name} a scalar", key=name)


def _position(op: InferenceContext, operand: Operand) -> int | None:
    """A name that can never match would let every node pass."""
    if isinstance(operand, str) and not (op.node.schema or operand in op.node.input_names):
        raise ValueError(f"{operand!r} is not among the `inputs` of its Operator")
    return op.position(operand)


def require_same(op: InferenceContext, a: Sequence[Dim], b: Sequence[Dim], *positions: int) -> bool:
    """Whether two shapes can be equal."""
    pairs = zip(a, b, strict=True)
    return len(a) == len(b) and all(op.require_equal(x, y, *positions) for x, y in pairs)


class _Match(NamedTuple):
    """One input, held against its patterns."""

    op: InferenceContext
    name: str
    position: int
    shape: Shape
    patterns: list[Pattern]

    def check(self, sizes: Bindings) -> None:
        fitting = [each for each in self.patterns if self._has_rank(each, sizes)]
        if not fitting:
            raise self._rank_fault(self.patterns, sizes)
        *others, last = fitting
        fuller = [each for each in self.patterns if each not in ([], ["1"])]
        if last == ["1"] and fuller and isinstance(self.shape[0], int) and self.shape[0] != 1:
            raise self._rank_fault(fuller, sizes, "one value or ")
        another_fits = reduce(or_, (self._fits(each, sizes) for each in others), False)
        if another_fits == 0:
            self.check_sizes(last, sizes)
        else:  # With a choice left, no size is pinned.
            self.op.require(another_fits | self._fits(last, sizes), self.position)

    def _fits(self, pattern: Pattern, sizes: Bindings) -> Dim:
        return self.op.condition_for(
            lambda op: self._replace(op=op).check_sizes(pattern, {**sizes})
        )

    def _has_rank(self, pattern: Pattern, sizes: Bindings) -> bool:
        fewest, is_open = _rank(pattern, sizes)
        return len(self.shape) >= fewest if is_open else len(self.shape) == fewest

    def check_sizes(self, pattern: Pattern, sizes: Bindings) -> None:
        spare = len(self.shape) - len(pattern) + 1
        words = []
        for word in pattern:
            if word == "...":
                words += ["_"] * spare
            elif word.startswith("*"):
                sizes.setdefault(word, Bound(spare, self.position))
                words += [f"{word[1:]}[{index}]" for index in range(spare)]
            else:
                words.append(word)
        for axis, (word, dim) in enumerate(zip(words, self.shape, strict=True)):
            if word.endswith("?") and isinstance(dim, Size):
                if size := self._lookup(word[:-1], sizes):
                    self.op.require(Size.equal(dim, 1) | Size.equal(dim, size.dim), self.position)
            elif word != "_" and not (word.endswith("?") and dim == 1):
                self._check_size(axis, word.removesuffix("?").split("*"), sizes)

    def _check_size(self, axis: int, factors: list[str], sizes: Bindings) -> None:
        dim = self.shape[axis]
        known = [(each, size) for each in factors if (size := self._lookup(each, sizes))]
        free = [each for each in factors if each not in dict(known)]
        product = math.prod(size.dim for _, size in known)
        if not free:
            sources = {size.position for _, size in known if size.position is not None}
            if not self.op.require_equal(dim, product, *sorted({self.position, *sources})):
                raise self._size_fault(axis, f"size {product}", known, product)
        elif not self.op.require_equal(dim % product, 0, self.position):
            raise self._size_fault(axis, f"a multiple of {product}", known, product)
        elif len(free) == 1:
            sizes[free[0]] = Bound(dim // product, self.position)
        if len(factors) == 1 and isinstance(dim, int) and not isinstance(product, int):
            sizes[factors[0]] = Bound(dim, self.position)  # A number says more than a name.

    def _lookup(self, factor: str, sizes: Bindings) -> Bound | None:
        if factor.isdigit():
            return Bound(int(factor))
        if factor in sizes:
            return None if sizes[factor].dim is UNKNOWN else sizes[factor]
        value = self.op.attr(factor)
        return Bound(value) if isinstance(value, int) else None

    def _rank_fault(self, patterns: list[Pattern], sizes: Bindings, choice: str = "") -> Fault:
        ranks = sorted({_rank(pattern, sizes) for pattern in patterns})
        needed = listed((f"{rank} or more" if is_open else rank for rank, is_open in ranks), "or")
        shared = (sizes[w].position for w in self.patterns[-1] if w[0] == "*" and w in sizes)
        origin = next((f" to go with {self.op.describe(p)}" for p in shared if p is not None), "")
        return RankFault(
            f"needs {choice}rank {needed} for {self.name}{origin}, but "
            f"{self.op.describe(self.position)} has rank {len(self.shape)}",
            self._hint(),
            key=self.name,
        )

    def _size_fault(
        self, axis: int, needed: str, known: list[tuple[str, Bound]], product: Dim
    ) -> Fault:
        origins = listed(
            f"{name} is {dim}" + ("" if at is None else f" in {self.op.describe(at)}")
            for name, (dim, at) in dict(known).items()
            if not name.isdigit()
        )
        return Fault(
            f"needs {needed} on axis {axis} of {self.name}, but "
            f"{self.op.describe(self.position)} has {self.shape[axis]}"
            + (origins and f"; {origins}"),
            self._hint(),
            disputed={self.shape[axis], product, *(size.dim for _, size in known)},
            key=self.name,
        )

    def _hint(self) -> str:
        if self.patterns == [[]]:
            return f"make {self.name} a scalar, of shape []"
        if self.patterns == [["*shape"]]:
            return "give both the same shape"
        shapes = (f"[{', '.join(map(_spelt, pattern))}]" for pattern in self.patterns)
        return f"give {self.name} the shape {listed(shapes, 'or')}"


def _rank(pattern: Pattern, sizes: Bindings) -> tuple[int, bool]:
    """The fewest axes that fit, and whether more do too."""
    for word in pattern:
        if word == "..." or word.startswith("*"):
            length = sizes[word].dim if word in sizes else None
            return len(pattern) - 1 + (length if isinstance(length, int) else 0), length is None
    return len(pattern), False


def _spelt(word: str) -> str:
    if word.startswith("*"):
        return f"{word[1:]}..."
    return "any" if word == "_" else word.replace("?", " or 1")


def require_filled(op: InferenceContext, axes: Iterable[int]) -> None:
    """These axes of the first input are not empty, unless another one is too."""
    shape = op.shape(0) or ()
    wanted = {op.axis(axis) for axis in axes} if shape else set()
    if any(size == 0 for axis, size in enumerate(shape) if axis not in wanted):
        return
    for axis in sorted(wanted):
        if not op.require_at_most(1, shape[axis], because="for {0} not to be empty"):
            message = f"gets nothing to work on: axis {axis} of {op.describe(0)} is empty"
            raise Fault(message, "feed a larger input")
