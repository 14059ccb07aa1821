"""How far the results of two ways to feed a model are apart, and those of the values inside it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from onnxlint_runtime.child import feeding, sessions
from onnxlint_runtime.child.distance import part_error, relative_error
from onnxlint_runtime.child.sessions import Arrays, Source

_FLOOR = 1e-6
_TIES = 0.02  # The share of integers, such as an ArgMax's, that rounding may change.
_MOST_TRACED = 2**27  # Elements, of all values together.

Measured = tuple[feeding.Pair, dict[str, float]]


def measure(model: Source, way: str, given: Sequence[Arrays], **names: Any) -> Iterator[Measured]:
    """Each pair of runs, with the errors of its outputs. Random outputs are left out."""
    session = sessions.unoptimized(model)

    def run(arrays: Arrays) -> tuple[Arrays, Arrays]:
        return arrays, sessions.results(session, arrays)

    steady = None
    for arrays in given:
        for pair in feeding.BY_NAME[way](run, arrays, **names):
            whole, part = pair.whole[1], pair.part[1]
            if steady is None:
                again = run(pair.whole[0])[1]
                steady = {name for name in whole if not relative_error(again[name], whole[name])}
            errors = {}
            for name in sorted(steady.intersection(pair.outputs)):
                if (error := part_error(whole[name], part[name], pair.cuts, _FLOOR)) is not None:
                    errors[name] = error if whole[name].dtype.kind == "f" or error > _TIES else 0
            if errors:
                yield pair, errors


def trace(model: Source, pair: feeding.Pair, floats: Sequence[str]) -> dict[str, float | None]:
    """The error of each value. The largest ones are left out if all would not fit in memory."""
    lengths = sessions.probed(model, floats, lambda emit, flat: emit("Shape", flat))(pair.whole[0])
    names = sorted(lengths, key=lambda name: lengths[name][0])
    totals = np.cumsum([lengths[name][0] for name in names])
    run = sessions.probed(model, names[: totals.searchsorted(_MOST_TRACED)], None)
    whole, part = run(pair.whole[0]), run(pair.part[0])
    return {name: part_error(whole[name], part[name], pair.cuts, 0) for name in whole}


def worst_by_way(measured: Iterable[Measured]) -> dict[str, Measured]:
    worst: dict[str, Measured] = {}
    for pair, errors in measured:
        if pair.way not in worst or max(errors.values()) > max(worst[pair.way][1].values()):
            worst[pair.way] = pair, errors
    return worst


def faults(worst: dict[str, Measured], tolerance: float) -> tuple[list[Measured], bool]:
    """The ways that differ, and whether that is a fault: padding need only work on one side."""
    past = [found for found in worst.values() if max(found[1].values()) > tolerance]
    return past, len(past) == len(worst) > 0 if "right" in worst else bool(past)
