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

from collections.abc import Callable, Sequence
from typing import NamedTuple

from onnxlint.index.types import Dim, Shape
from onnxlint.inference import symbols
from onnxlint.inference.contracts.clauses.named import position_of
from onnxlint.inference.remarks import Fault, Kind
from onnxlint.inference.site import Site, show
from onnxlint.phrases import listed


class Size(NamedTuple):
    dim: Dim
    position: int | None = None  # The input that it was read from.


Sizes = dict[str, Size]
Pattern = list[str]


class Operands:
    """The shapes of inputs: `Operands(input="batch channels ...", scale="channels")`.

    `given` works out the sizes that are neither an axis nor an attribute.
    """

    def __init__(self, given: Callable[[Site], Sizes] | None = None, /, **patterns: str) -> None:
        self.given = given
        self.names = {
            name: [each.split() for each in text.split("|")] for name, text in patterns.items()
        }

    def __call__(self, site: Site) -> None:
        sizes = self.given(site) if self.given else {}
        for name, patterns in self.names.items():
            position = position_of(site, name)
            if position is not None and (shape := site.shape(position)) is not None:
                _Match(site, name, position, shape, patterns).check(sizes)


class Scalars:
    """Inputs that hold one number. Runtimes take it in a tensor of any rank."""

    def __init__(self, *names: str) -> None:
        self.names = names

    def __call__(self, site: Site) -> None:
        for name in self.names:
            if (position := position_of(site, name)) is None:
                continue
            if any(isinstance(dim, int) and dim != 1 for dim in site.shape(position) or ()):
                message = f"needs one value as {name}, but gets {site.describe(position)}"
                raise Fault(Kind.OPERAND, message, f"make {name} a scalar")


def can_match(site: Site, a: Sequence[Dim], b: Sequence[Dim], *positions: int) -> bool:
    """Whether two shapes can be equal."""
    pairs = zip(a, b, strict=True)
    return len(a) == len(b) and all(site.can_equal(x, y, *positions) for x, y in pairs)


class _Match(NamedTuple):
    """One input, held against its patterns."""

    site: Site
    name: str
    position: int
    shape: Shape
    patterns: list[Pattern]

    def check(self, sizes: Sizes) -> None:
        fitting = [each for each in self.patterns if self._has_rank(each, sizes)]
        if not fitting:
            raise self._rank_fault(sizes)
        *others, last = fitting
        for pattern in others:
            before = len(self.site.remarks)
            try:
                self._check_sizes(pattern, dict(sizes))
            except Fault:
                continue
            else:
                return
            finally:
                del self.site.remarks[before:]  # With a choice left, no size is pinned.
        self._check_sizes(last, sizes)

    def _has_rank(self, pattern: Pattern, sizes: Sizes) -> bool:
        fewest, is_open = _rank(pattern, sizes)
        return len(self.shape) >= fewest if is_open else len(self.shape) == fewest

    def _check_sizes(self, pattern: Pattern, sizes: Sizes) -> None:
        spare = len(self.shape) - len(pattern) + 1
        words = []
        for word in pattern:
            if word == "...":
                words += ["_"] * spare
            elif word.startswith("*"):
                sizes.setdefault(word, Size(spare, self.position))
                words += [f"{word[1:]}[{index}]" for index in range(spare)]
            else:
                words.append(word)
        for axis, (word, dim) in enumerate(zip(words, self.shape, strict=True)):
            may_broadcast = word.endswith("?") and (dim == 1 or not isinstance(dim, int))
            if word != "_" and dim is not None and not may_broadcast:
                self._check_size(axis, word.removesuffix("?").split("*"), sizes)

    def _check_size(self, axis: int, factors: list[str], sizes: Sizes) -> None:
        dim = self.shape[axis]
        known = [(each, size) for each in factors if (size := self._lookup(each, sizes))]
        free = [each for each in factors if each not in dict(known)]
        product = symbols.product(size.dim for _, size in known)
        if not free:
            sources = {size.position for _, size in known if size.position is not None}
            if not self.site.can_equal(dim, product, *sorted({self.position, *sources})):
                raise self._size_fault(axis, f"size {show(product)}", known, product)
        elif isinstance(dim, int) and isinstance(product, int) and product and dim % product:
            raise self._size_fault(axis, f"a multiple of {product}", known, product)
        elif len(free) == 1 and (quotient := symbols.exact_quotient(dim, product)) is not None:
            sizes[free[0]] = Size(quotient, self.position)
        if len(factors) == 1 and isinstance(dim, int) and not isinstance(product, int):
            sizes[factors[0]] = Size(dim, self.position)  # A number says more than a name.

    def _lookup(self, factor: str, sizes: Sizes) -> Size | None:
        if factor.isdigit():
            return Size(int(factor))
        if factor in sizes:
            return None if sizes[factor].dim is None else sizes[factor]
        value = self.site.attr(factor)
        return Size(value) if isinstance(value, int) else None

    def _rank_fault(self, sizes: Sizes) -> Fault:
        ranks = sorted({_rank(pattern, sizes) for pattern in self.patterns})
        needed = listed((f"{rank} or more" if is_open else rank for rank, is_open in ranks), "or")
        shared = (sizes[w].position for w in self.patterns[-1] if w[0] == "*" and w in sizes)
        origin = next((f" to go with {self.site.describe(p)}" for p in shared if p is not None), "")
        return Fault(
            Kind.OPERAND,
            f"needs rank {needed} for {self.name}{origin}, but "
            f"{self.site.describe(self.position)} has rank {len(self.shape)}",
            self._hint(),
        )

    def _size_fault(
        self, axis: int, needed: str, known: list[tuple[str, Size]], product: Dim
    ) -> Fault:
        origins = listed(
            f"{name} is {show(dim)}" + ("" if at is None else f" in {self.site.describe(at)}")
            for name, (dim, at) in dict(known).items()
            if not name.isdigit()
        )
        return Fault(
            Kind.OPERAND,
            f"needs {needed} on axis {axis} of {self.name}, but "
            f"{self.site.describe(self.position)} has {show(self.shape[axis])}"
            + (origins and f"; {origins}"),
            self._hint(),
            disputed={self.shape[axis], product, *(size.dim for _, size in known)},
        )

    def _hint(self) -> str:
        if self.patterns == [[]]:
            return f"make {self.name} a scalar, of shape []"
        shapes = (f"[{', '.join(map(_spelt, pattern))}]" for pattern in self.patterns)
        return f"give {self.name} the shape {listed(shapes, 'or')}"


def _rank(pattern: Pattern, sizes: Sizes) -> tuple[int, bool]:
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
