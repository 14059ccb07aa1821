"""What a child can be asked to do. Each task yields the events to log."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from onnxlint_runtime.child import sessions
from onnxlint_runtime.child.distance import relative_error, sketch_error
from onnxlint_runtime.child.sessions import UNOPTIMIZED, Arrays, results
from onnxlint_runtime.samples import read_sample

Event = dict[str, Any]
Runs = Sequence[Mapping[str, Any]]  # Each has `feeds`, and a `sample` unless they are generated.

_LEVELS = ("ORT_ENABLE_BASIC", "ORT_ENABLE_EXTENDED", "ORT_ENABLE_LAYOUT", "ORT_ENABLE_ALL")
_NEGLIGIBLE = 1e-5


def trial(model: str, runs: Runs, floats: Sequence[str]) -> Iterator[Event]:
    """Loads and runs the model, and then finds the node behind a failure or a NaN."""
    try:
        session = sessions.plain(model)
    except Exception as error:
        yield {"step": "load", "error": str(error)}
        yield {"step": "locate", "error": _failure_of_marked(model, None)}
        return
    yield {"step": "load"}
    failing, with_nan = [], []
    for run in runs:
        try:
            nan = _holding_nan(results(session, _data(run)[0]))
        except Exception as error:
            failing.append(run)
            yield {"step": "run", "error": str(error)}
        else:
            with_nan += [run] if nan else []
            yield {"step": "run", "nan": nan}
    del session
    for run in failing:
        yield {"step": "locate", "error": _failure_of_marked(model, _data(run)[0])}
    for run in with_nan[:1]:
        sums = sessions.probed(model, floats, sessions.magnitude)(_data(run)[0])
        yield {"step": "trace", "nan": _holding_nan(sums)}


def peaks(model: str, runs: Runs, floats: Sequence[str], opset: int) -> Iterator[Event]:
    """The greatest finite magnitude of each value, over all runs."""
    measure = sessions.probed(model, floats, sessions.finite_peak(opset))
    found = dict.fromkeys(floats, 0.0)
    for run in runs:
        for name, peak in measure(_data(run)[0]).items():
            found[name] = max(found[name], float(peak))
    yield {"step": "done", "peaks": found}


def compare(
    model: str,
    runs: Runs,
    floor: float,
    tolerance: float,
    reference: str | None,
    inputs: Mapping[str, str],
    outputs: Mapping[str, str],
    pairs: Sequence[tuple[str, str, float, float]],
) -> Iterator[Event]:
    """The outputs against the samples' own and the reference's; then, where worst, the values."""
    ours = sessions.plain(model)
    yield {"step": "load"}
    theirs = sessions.plain(reference) if reference else None
    yield {"step": "reference"}
    worst: tuple[float, Arrays, Arrays] = tolerance, {}, {}
    for number, run in enumerate(runs):
        arrays, expected = _data(run)
        found = results(ours, arrays)
        event = {"step": "run", "run": number, "expected": _errors(found, expected, floor)}
        if theirs:
            given = sessions.adapted(arrays, theirs, inputs)
            wanted = results(theirs, given)
            errors = _errors(found, {a: wanted[b] for a, b in outputs.items()}, floor)
            event["reference"] = errors
            if (error := max(errors.values())) > worst[0]:
                worst = error, arrays, given
                event["is_random"] = _worst(results(ours, arrays), found) > tolerance
        yield event
    yield {"step": "done"}
    del ours, theirs
    if reference and pairs and worst[0] > tolerance:
        a = sessions.probed(model, [each[0] for each in pairs], sessions.sketch)(worst[1])
        b = sessions.probed(reference, [each[1] for each in pairs], sessions.sketch)(worst[2])
        inner = {x: sketch_error(a[x], b[y], scale, zero, floor) for x, y, scale, zero in pairs}
        yield {"step": "trace", "errors": inner}


def levels(model: str, runs: Runs, tolerance: float) -> Iterator[Event]:
    """Each level of optimization against none, up to the first that differs."""
    plain = sessions.plain(model, UNOPTIMIZED)
    usable = []
    for number, run in enumerate(runs):
        try:
            first, second = (results(plain, _data(run)[0]) for _ in range(2))
        except Exception:
            continue
        steady = [name for name in first if not relative_error(first[name], second[name])]
        usable.append((number, run, steady))
    if runs and not usable:
        results(plain, _data(runs[0])[0])

    def difference(level: str) -> Event | None:
        try:
            session = sessions.plain(model, level)
            for number, run, steady in usable:
                arrays = _data(run)[0]
                wanted = results(plain, arrays)
                errors = _errors(
                    results(session, arrays), {n: wanted[n] for n in steady}, _NEGLIGIBLE
                )
                if max(errors.values(), default=0) > tolerance:
                    return {"run": number, "errors": errors}
        except Exception as error:
            return {"error": str(error)}
        return None

    for level in _LEVELS:
        if hasattr(onnxruntime.GraphOptimizationLevel, level):
            yield {"step": "trying", "level": level}
            if found := difference(level):
                yield {"step": "differs", "level": level} | found
                break
    yield {"step": "done"}


BY_NAME: dict[str, Callable[..., Iterator[Event]]] = {
    task.__name__: task for task in (trial, peaks, compare, levels)
}


def _data(run: Mapping[str, Any]) -> tuple[Arrays, Arrays]:
    """The inputs, and the outputs that are expected."""
    if run["sample"] is None:
        return {name: _generated(*rest) for name, *rest in run["feeds"]}, {}
    arrays = read_sample(Path(run["sample"]), run["inputs"], run["outputs"])
    inputs = {name: arrays.pop(name) for name, *_ in run["feeds"]}
    return inputs, arrays


def _generated(dtype: str, shape: Sequence[int], element: int | None) -> Any:
    """What most models take: positive fractions, and 1 as an index, a length or a mask."""
    if element is None and dtype.startswith("float"):
        return np.asarray(np.random.default_rng(0).uniform(0.1, 0.9, shape), dtype)
    return np.full(shape, "1" if dtype == "object" else 1 if element is None else element, dtype)


def _errors(found: Arrays, expected: Arrays, floor: float) -> dict[str, float]:
    return {name: relative_error(found[name], each, floor) for name, each in expected.items()}


def _worst(found: Arrays, expected: Arrays) -> float:
    return max(_errors(found, expected, _NEGLIGIBLE).values(), default=-math.inf)


def _holding_nan(arrays: Arrays) -> list[str]:
    return [
        name
        for name, result in arrays.items()
        if isinstance(result, np.ndarray) and result.dtype.kind == "f" and np.isnan(result).any()
    ]


def _failure_of_marked(model: str, arrays: Arrays | None) -> str:
    try:
        session = sessions.marked(model)
        if arrays is not None:
            session.run(None, arrays)
    except Exception as error:
        return str(error)
    return ""
