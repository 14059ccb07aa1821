"""A few plain inputs among the declared ones: zeros, each end, a ramp, random numbers."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from onnxlint import dtypes
from onnxlint.index.graph import Value
from onnxlint.inference.known import known_of
from onnxlint.inference.ranges import Array, Sizes, dtype_of, limits_of
from onnxlint.limits import EVALUATED_ELEMENTS
from onnxlint.phrases import quoted
from onnxlint.ranges import Declared

FINEST = 2**12 + 1  # Evenly spaced numbers of a range. Their halves and quarters are among them.


class Filling(NamedTuple):
    words: str  # They continue `"x" is`.
    elements: Callable[[int], Array]  # Flat, for a number of them.
    number: float | None = None  # If it is the same throughout.


Fillings = Mapping[Value, Filling]


def uniform(number: float) -> Filling:
    return Filling(f"all {number:.10g}", lambda count: np.full(count, number), number)


def plain_inputs(inputs: Sequence[Value], declared: Declared) -> Iterator[Fillings]:
    """First all of them alike, and then each by itself beside random others."""
    choices = {value: _fillings(_numbers(value, declared)) for value in inputs}
    for alike in zip(*choices.values(), strict=True) if choices else [()]:
        yield dict(zip(choices, alike, strict=True))
    for value, own in choices.items() if inputs[1:] else ():
        for filling in own[:-1]:
            yield {other: fillings[-1] for other, fillings in choices.items()} | {value: filling}


def arrays_for(inputs: Iterable[Value], sizes: Sizes, fillings: Fillings) -> dict[Value, Array]:
    """An input that has no filling is all 1. One that is too large, or no tensor, is left out."""
    arrays = {}
    for value in inputs:
        type_, filling = known_of(value).type, fillings.get(value, uniform(1))
        if type_ and type_.dtype and type_.dtype != "string" and type_.shape is not None:
            shape = [sizes.of_axis(size)[1] for size in type_.shape]
            if (count := math.prod(shape)) <= EVALUATED_ELEMENTS:
                elements = filling.elements(count).astype(dtypes.numpy_dtype(type_.dtype))
                arrays[value] = elements.reshape(shape)
    return arrays


def words_for(fillings: Fillings) -> list[str]:
    return [f"{quoted(value.name)} is {filling.words}" for value, filling in fillings.items()]


def _numbers(value: Value, declared: Declared) -> Array:
    """In rising order."""
    limits = limits_of(dtype_of(value))
    if limits.is_whole:
        spans = declared.values[value.name]
        places = (np.linspace(0, len(span) - 1, FINEST).round() for span in spans)
        parts = [span[0] + span.step * at for span, at in zip(spans, places, strict=True)]
        parts += [np.zeros(1) for span in spans if 0 in span]
    else:
        # By halves, because the span of a range of doubles may be no double.
        parts = [np.linspace(a / 2, b / 2, FINEST) * 2 for a, b in declared.reals[value.name]]
        parts += [np.zeros(1) for low, high in declared.reals[value.name] if low < 0 < high]
    return np.unique(np.concatenate(parts).clip(limits.low, limits.high))


def _fillings(numbers: Array) -> list[Filling]:
    low, high = numbers[0], numbers[-1]

    def led(first: float, rest: float) -> Filling:
        words = f"{first:.10g} in its first element and {rest:.10g} in the others"
        return Filling(words, lambda count: np.where(np.arange(count), rest, first))

    def ramp(count: int) -> Array:
        return np.take(numbers, np.linspace(0, len(numbers) - 1, count).round().astype(int))

    return [
        *map(uniform, (numbers[abs(numbers).argmin()], low, high, numbers[len(numbers) // 2])),
        led(low, high),
        led(high, low),
        Filling(f"{low:.10g} and {high:.10g} in turn", lambda n: np.resize([low, high], n)),
        Filling(f"a ramp from {low:.10g} to {high:.10g}", ramp),
        Filling("random", lambda count: np.random.default_rng(0).choice(numbers, count)),
    ]
