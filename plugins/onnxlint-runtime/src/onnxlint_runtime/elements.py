"""What generated inputs hold: usual values, and the edges at which NaN tends to start."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from onnxlint import Model, Value, dtypes

RANDOM_POINTS = 4
_OTHER_INTEGERS = (0, *range(2, 65), -1)
_MOST_ROWS = 2**31
_NO_IDS = re.compile("mask|len|size|shape", re.IGNORECASE)


class Span(NamedTuple):
    low: float
    high: float
    step: int = 1  # With 0, it has every number between.


Elements = tuple[Span, ...]  # Each element of an input is drawn from one of these.
Works = Callable[[Mapping[str, range]], bool]  # Whether the model's requirements allow these.


class Edge(NamedTuple):
    elements: dict[str, Elements]  # For the inputs that differ from the usual.
    is_guess: bool = False  # Nobody declared that they may hold this.


def usual(model: Model, value: Value, works: Works) -> Elements:
    """What most models take: positive fractions, any row of a table, 1 as a mask or a length."""
    declared, name = _declared(model, value), value.name
    if declared:
        return _only(1) if is_mask(value) and _holds(declared, 1) else declared
    if _is_float(value):
        return (Span(0.1, 0.9, 0),)
    if not (value.type and value.type.dtype in dtypes.INTEGERS) or not works({}):
        return _only(1)
    if not works({name: range(1, 2)}):
        return _only(next((n for n in _OTHER_INTEGERS if works({name: range(n, n + 1)})), 1))
    if _NO_IDS.search(name) or value.type.shape in ((), (1,)):
        return _only(1)
    if not works({name: range(2)}) or works({name: range(_MOST_ROWS)}):
        return _only(1)
    rows, too_many = 2, _MOST_ROWS
    while rows + 1 < too_many:
        middle = (rows + too_many) // 2
        rows, too_many = (middle, too_many) if works({name: range(middle)}) else (rows, middle)
    return (Span(0, rows - 1),)


def edges(model: Model, inputs: Sequence[Value]) -> Iterator[Edge]:
    """Zeros and each end, one input at a time and all at once; random points; an empty mask."""
    declared = {value.name: found for value in inputs if (found := _declared(model, value))}
    zeros = {name: _only(0) for name, spans in declared.items() if _holds(spans, 0)}
    yield from (Edge({name: zero}) for name, zero in zeros.items())
    for name, spans in declared.items():
        yield from (Edge({name: _only(end)}) for span in spans for end in span[:2])
    if declared:
        lows = {name: _only(min(span.low for span in spans)) for name, spans in declared.items()}
        highs = {name: _only(max(span.high for span in spans)) for name, spans in declared.items()}
        yield from map(Edge, (zeros, lows, highs, {n: lows[n] + highs[n] for n in declared}))
        yield from [Edge(declared)] * RANDOM_POINTS
    others = [value for value in inputs if value.name not in declared]
    for is_emptied in (_is_signal, is_mask):
        if emptied := {value.name: _only(0) for value in others if is_emptied(value)}:
            yield Edge(emptied, is_guess=True)


def described(elements: Elements) -> str:
    if elements == _only(0):
        return "of zeros"
    spans = (f"{a:.10g}" if a == b else f"{a:.10g}..{b:.10g}" for a, b, _ in elements)
    return f"{'drawn from' if is_varied(elements) else 'filled with'} {' and '.join(spans)}"


def is_varied(elements: Elements) -> bool:
    return len({end for span in elements for end in span[:2]}) > 1


def _declared(model: Model, value: Value) -> Elements:
    if _is_float(value):
        return tuple(Span(*span, 0) for span in model.declared.reals.get(value.name, ()))
    return tuple(Span(r[0], r[-1], r.step) for r in model.declared.values.get(value.name, ()))


def _only(number: float) -> Elements:
    return (Span(number, number),)


def _holds(elements: Elements, number: int) -> bool:
    return any(a <= number <= b and not (step and (number - a) % step) for a, b, step in elements)


def _is_float(value: Value) -> bool:
    return value.type is not None and value.type.dtype in dtypes.FLOATS


def is_mask(value: Value) -> bool:
    return "mask" in value.name.lower()


def _is_signal(value: Value) -> bool:
    """Silence and a black picture occur. A single number is a setting, such as a temperature."""
    shape = (value.type and value.type.shape) or ()
    return _is_float(value) and any(size != 1 for size in shape)
