"""The sizes of generated inputs: what is declared, and else what should work."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from onnxlint import Error, Model, Value

BATCH_SIZES = (1, 3)
OTHER_SIZE = 64  # Survives the halvings of an image network, and is a short sequence.
_LARGE_SIZES = (*range(544, 4097, 32), 8000, 8192, 16000, 16384)


class Point(NamedTuple):
    sizes: dict[str, int]  # By name, or by `INPUT[AXIS]`.
    guesses: dict[str, int]  # The sizes that are no batch, and that nobody declared.


def axes(value: Value) -> list[int | str]:
    shape = (value.type.shape if value.type else None) or ()
    return [f"{value.name}[{axis}]" if size is None else size for axis, size in enumerate(shape)]


def points(model: Model, inputs: Sequence[Value]) -> list[Point]:
    """One for each of `BATCH_SIZES`, and one for each end of each declared range."""
    chooser = _Chooser(model, inputs)
    found = [chooser.point(batch, {}) for batch in BATCH_SIZES]
    for name, ranges in chooser.declared.items():
        found += (chooser.point(1, {name: end}) for end in _ends(ranges))
    return [each for position, each in enumerate(found) if each not in found[:position]]


def _ends(ranges: Iterable[range]) -> Iterator[int]:
    return (each[end] for each in ranges for end in (0, -1))


class _Chooser:
    def __init__(self, model: Model, inputs: Sequence[Value]) -> None:
        self._model = model
        shapes = {value.name: axes(value) for value in inputs}
        named = {
            f"{name}[{axis}]": size
            for name, shape in shapes.items()
            for axis, size in enumerate(shape)
            if isinstance(size, str)
        }
        self._open = list(dict.fromkeys(named.values()))
        self._leading = {shape[0] for shape in shapes.values() if shape}
        self._batches = {shape[0] for shape in shapes.values() if _starts_with_batch(shape)}
        limits = [{named.get(s, s) for s in each.sizes} for each in model.requirements]
        self._limited = {name for names in limits for name in names}
        self._linked = {name for names in limits if len(names) > 2 for name in names}
        declared = {named.get(name, name): each for name, each in model.declared.dims.items()}
        self._bound = {n: each[0][0] for n, each in declared.items() if n not in self._open}
        self.declared = {name: each for name, each in declared.items() if name in self._open}

    def point(self, batch: int, fixed: Mapping[str, int]) -> Point:
        order = sorted(self._open, key=lambda name: name not in self.declared)
        sizes, stuck = self._sizes(batch, fixed, order)
        if stuck:  # The others left it no room, as a long input leaves none for a cache.
            retried, still = self._sizes(batch, fixed, [stuck, *order])
            sizes = sizes if still else retried
        own = (n for n in self._open if n not in self.declared and n not in self._batches)
        return Point(sizes, {name: sizes[name] for name in own})

    def _sizes(
        self, batch: int, fixed: Mapping[str, int], order: Sequence[str]
    ) -> tuple[dict[str, int], str | None]:
        """Each in turn takes the nearest value to the usual that the requirements allow.

        With them comes the name of the size for which no value would do, if there is one.
        """
        sizes, stuck = {**self._bound, **fixed}, None
        for name in order:
            if name not in sizes:
                options = self._options(name, batch if name in self._leading else OTHER_SIZE, sizes)
                is_free = name not in self._limited or not works(self._model, sizes, {})
                working = (
                    n for n in options if is_free or works(self._model, sizes | {name: n}, {})
                )
                if (size := next(working, None)) is None:
                    size, stuck = options[0], name
                sizes[name] = size
        return sizes, stuck

    def _options(self, name: str, usual: int, chosen: Mapping[str, int]) -> list[int]:
        if name in self.declared:
            return _nearest(self.declared[name], usual)
        if name in self._batches:
            return [usual]  # That a batch has rules of its own is a fault, and no reason to yield.
        # A mask is as long as a cache and the new tokens together, and a cache may be empty.
        others = {0, *chosen.values()}
        related = sorted({abs(a + sign * b) for a in others for b in others for sign in (1, -1)})
        options = [*_nearest([range(1, 513)], usual), *related[1:], *_LARGE_SIZES]
        if name not in self._linked:
            return options

        def fits(size: int) -> bool:
            return size >= 0 and works(self._model, {**chosen, name: size}, {})

        # Each try costs a proof, so a size that the others leave no choice in comes early.
        forced = (n for n in related if fits(n) and not (fits(n - 1) or fits(n + 1)))
        return [usual, *islice(forced, 1), *options, 0]


def works(model: Model, sizes: Mapping[str, int], elements: Mapping[str, range]) -> bool:
    try:
        return model.counterexample(dims=sizes, values=elements) is None
    except Error:  # It is undecided, so the run will tell.
        return True


def _nearest(ranges: Iterable[range], usual: int, most: int = 512) -> list[int]:
    near: set[int] = set()
    for each in ranges:
        at = min(max((usual - each.start) // each.step, 0), len(each))
        near.update(each[max(at - most, 0) : at + most])
    return sorted(near, key=lambda number: (abs(number - usual), number))[:most]


def _starts_with_batch(shape: Sequence[int | str]) -> bool:
    name = str(shape[0]).lower() if shape else ""
    # The N of a vector is as likely its length.
    return ("batch" in name and "[" not in name) or (name in ("n", "b", "bs") and len(shape) > 1)
