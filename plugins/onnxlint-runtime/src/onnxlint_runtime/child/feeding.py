"""Ways to feed a model the same data. Each pairs a run on the whole with a run on a part of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onnxlint_runtime.child.sessions import Arrays

Run = Callable[[Arrays], tuple[Arrays, Arrays]]  # Gives the inputs back, and the outputs.
Cuts = Callable[[int, int], list[slice]]  # Where an axis of the whole may hold that of the part.

_ROWS = 3
_SHORTEST, _LONGEST = 7, 32


class Pair(NamedTuple):
    way: str  # The side of the padding, or which piece of the text it is.
    label: str
    whole: tuple[Arrays, Arrays]
    part: tuple[Arrays, Arrays]
    cuts: Cuts
    outputs: Sequence[str]  # Those that should agree.


def batch(
    run: Run, given: Arrays, axes: Mapping[str, int], varied: Sequence[str], free: Sequence[str]
) -> Iterator[Pair]:
    """Rows of a batch, and each alone. Nobody said what the `free` inputs hold."""
    name, axis = next(iter(axes.items()))
    count = given[name].shape[axis]
    rows = _taken(given, axes, np.arange(_ROWS) % count)
    yield from _rows_alone(run, rows, axes)
    unlike = rows | {name: _unlike(rows[name], axes[name]) for name in varied}
    yield from _rows_alone(run, unlike, axes)
    for means in ([2, -1, 0], [-2, 1, 0]) if free else ():
        signed = {name: _signed(rows[name], axes[name], means) for name in free}
        with suppress(Exception):  # The model may take no such numbers.
            yield from _rows_alone(run, unlike | signed, axes)


def _rows_alone(run: Run, rows: Arrays, axes: Mapping[str, int]) -> Iterator[Pair]:
    whole = run(rows)
    shapes = {n: a.shape for n, a in whole[1].items() if isinstance(a, np.ndarray)}
    for row in range(_ROWS):
        try:
            part = run(_taken(rows, axes, [row]))
        except Exception:  # Among copies of itself, a row is as good as alone.
            inputs, copies = run(_taken(rows, axes, [row] * _ROWS))
            part = inputs, {n: copies[n][[row]] for n in shapes if shapes[n][:1] == (_ROWS,)}
        outputs = [
            name
            for name in shapes.keys() & part[1].keys()
            if (_ROWS, 1) in zip(shapes[name], part[1][name].shape, strict=False)
        ]
        label = f"row {row} of a batch of {_ROWS} gives another result than it does alone"
        yield Pair("batch", label, whole, part, partial(_row_cuts, row), outputs)


def _row_cuts(row: int, whole: int, part: int) -> list[slice]:
    """In an axis such as `batch*heads`, the batch is the outer or the inner factor."""
    cuts = [slice(row * part, (row + 1) * part), slice(row, None, _ROWS)]
    return cuts if whole == part * _ROWS else []


def _unlike(array: NDArray[Any], axis: int) -> NDArray[Any]:
    """Rows that differ in their extremes or their order, all within what the array holds."""
    rows = list(np.moveaxis(array, axis, 0))
    if array.dtype.kind == "f" and array.size:
        rows[1], rows[2] = 0.3 * rows[1] + 0.7 * array.min(), 0.6 * rows[2] + 0.4 * array.max()
    else:
        rows = [np.roll(row, number) for number, row in enumerate(rows)]
    return np.stack(rows, axis).astype(array.dtype)


def _signed(array: NDArray[Any], axis: int, means: Sequence[int]) -> NDArray[Any]:
    random, shape = np.random.default_rng(0), array.take(0, axis).shape
    rows = [random.normal(mean, 1 + number, shape) for number, mean in enumerate(means)]
    return np.stack(rows, axis).astype(array.dtype)


class Text(NamedTuple):
    """The names of what a language model is fed."""

    rows: dict[str, int]  # The inputs with a batch, and its axis.
    tokens: dict[str, int]  # Those with something for each token, and the axis of that.
    mask: str | None
    positions: list[str]
    presents: dict[str, str]  # By `past` input.
    growing: dict[str, int]  # The `past` inputs with something for each token, and that axis.

    def first(self, given: Arrays) -> tuple[Arrays, int]:
        """The first row without its padding, and its length."""
        row = _taken(given, self.rows, [0])
        name, axis = next(iter(self.tokens.items()))
        length = row[name].shape[axis]
        kept = np.flatnonzero(row[self.mask][0, -length:]) if self.mask else np.arange(length)
        return _taken(row, self.tokens, kept), len(kept)

    def start(self, row: Arrays, past: int) -> Arrays:
        """A state starts at zero, and keys and values hold `past` tokens."""
        states = {name: np.zeros_like(row[name]) for name in self.presents}
        for name, axis in self.growing.items():
            shape = row[name].shape
            states[name] = np.resize(row[name], (*shape[:axis], past, *shape[axis + 1 :]))
        return states

    def step(self, row: Arrays, tokens: NDArray[Any], past: int) -> Arrays:
        """These tokens of the row, after `past` others. A token of -1 is padding."""
        fed, is_real = _taken(row, self.tokens, tokens), tokens >= 0
        for name, axis in self.tokens.items():
            np.moveaxis(fed[name], axis, 0)[~is_real] = 0
        if self.mask:
            fed[self.mask] = np.r_[np.ones(past), is_real][None].astype(row[self.mask].dtype)
        for name in self.positions:  # Without a batch, they are places in the cache.
            counts = is_real.cumsum().clip(1) - 1 if row[name].ndim > 1 else np.arange(len(tokens))
            shape = (*row[name].shape[:-1], len(tokens))
            fed[name] = np.broadcast_to(past + counts, shape).astype(row[name].dtype)
        total = past + len(tokens)
        for tense, length in (("past", past), ("current", total), ("total", total)):
            if (name := f"{tense}_sequence_length") in row:
                fed[name] = np.full_like(row[name], length)
        return fed


def padding(run: Run, given: Arrays, **names: Any) -> Iterator[Pair]:
    """A text padded on either side, and as it is."""
    text = Text(**names)
    row, length = text.first(given)
    name, axis = next(iter(text.tokens.items()))
    total = max(given[name].shape[axis], 2)
    tokens = np.arange(length if length < total else total // 2)
    row |= text.start(row, 0)
    try:
        part = run(text.step(row, tokens, 0))
    except Exception:  # Too short, as a few samples of sound are.
        tokens, total = np.arange(total), 2 * total
        part = run(text.step(row, tokens, 0))
    pads = np.full(total - len(tokens), -1)
    outputs = [name for name in part[1] if name not in text.presents.values()]
    for side, padded in (("right", np.r_[tokens, pads]), ("left", np.r_[pads, tokens])):
        label = f"a text of {len(tokens)} gives another result when padded to {total} on the {side}"
        try:
            whole = run(text.step(row, padded, 0))
        except Exception:
            if side == "right":
                raise
        else:
            yield Pair(side, label, whole, part, partial(_text_cuts, side), outputs)


def _text_cuts(side: str, whole: int, part: int) -> list[slice]:
    return [slice(part) if side == "right" else slice(whole - part, whole)]


def cache(run: Run, given: Arrays, **names: Any) -> Iterator[Pair]:
    """A text at once, and in pieces. Some models need a past, or take one token at a time."""
    text = Text(**names)
    row, length = text.first(given)
    total = min(max(length, _SHORTEST), _LONGEST)
    errors = []
    # A short first piece shows a missing causal mask best.
    for lengths, past in product(([3, total - 6, 2, 1], [total - 2, 1, 1]), (0, 2)):
        try:
            return iter(list(_pieces(run, text, row, past, lengths)))
        except Exception as error:
            errors.append(error)
    raise errors[0]


def _pieces(run: Run, text: Text, row: Arrays, past: int, lengths: list[int]) -> Iterator[Pair]:
    state, total, start = text.start(row, past), sum(lengths), 0
    whole = run(text.step(row, np.arange(total), past) | state)
    for length in lengths:
        stop = start + length
        part = run(text.step(row, np.arange(start, stop), past + start) | state)
        state = {name: part[1][present] for name, present in text.presents.items()}
        # An output with no axis for the tokens is about the last one.
        outputs = [
            name
            for name, array in part[1].items()
            if name not in text.presents.values()
            and (stop == total or np.shape(array) != np.shape(whole[1][name]))
        ]
        way = "when those before come from the cache" if start else "without the later ones"
        piece = f"tokens {start + 1} to {stop}" if length > 1 else f"token {stop}"
        label = f"the result for {piece} of {total} changes {way}"
        cuts = partial(_piece_cuts, total - stop)
        yield Pair("later" if start else "first", label, whole, part, cuts, outputs)
        start = stop


def _piece_cuts(to_come: int, whole: int, part: int) -> list[slice]:
    return [slice(whole - to_come - part, whole - to_come)]


def _taken(arrays: Arrays, axes: Mapping[str, int], places: Any) -> Arrays:
    return arrays | {n: arrays[n].take(places, axis, mode="wrap") for n, axis in axes.items()}


BY_NAME: dict[str, Callable[..., Iterator[Pair]]] = {
    way.__name__: way for way in (batch, padding, cache)
}
