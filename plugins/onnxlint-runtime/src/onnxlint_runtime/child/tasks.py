"""What a child can be asked to do. Each task yields the events to log."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from onnxlint_runtime.child import consistency, sessions
from onnxlint_runtime.child.distance import relative_error, sketch_error
from onnxlint_runtime.child.drawing import drawn
from onnxlint_runtime.child.sessions import UNOPTIMIZED, Arrays, Source, results
from onnxlint_runtime.elements import is_varied
from onnxlint_runtime.samples import read_sample

Event = dict[str, Any]
Runs = Sequence[Mapping[str, Any]]  # Each has `feeds`, and a `sample` unless they are generated.

_LEVELS = ("ORT_ENABLE_BASIC", "ORT_ENABLE_EXTENDED", "ORT_ENABLE_LAYOUT", "ORT_ENABLE_ALL")
_NEGLIGIBLE = 1e-5
_PAST_ROUNDING = 0.1  # An error that float16's lesser precision does not explain.
_GRAVEST_FIRST = ("NaN", "changed", "infinity")
_MOST_SHOWN = 12


def trial(model: Source, runs: Runs, floats: Sequence[str]) -> Iterator[Event]:
    """Loads and runs the model, and then finds the node behind a failure or a NaN."""
    try:
        session = sessions.plain(model["path"])
    except Exception as error:
        yield {"step": "load", "error": str(error)}
        yield {"step": "locate", "error": _failure_of_marked(model["path"], None)}
        return
    yield {"step": "load"}
    rounding = sessions.faithful(model) if model["halves"] and runs else None
    failing, spoilt = [], []
    for number, run in enumerate(runs):
        arrays = _data(run)[0]
        try:
            wide = results(session, arrays)
            found = results(rounding, arrays) if rounding else wide
        except Exception as error:
            failing += [] if run["is_guess"] else [run]
            yield {"step": "run", "error": str(error)}
            continue
        yield {"step": "run"}
        kinds = {name: _fault(found[name], wide[name]) for name in found}
        counted = ["NaN"] if run["is_guess"] else _GRAVEST_FIRST
        if outputs := {name: kind for name, kind in kinds.items() if kind in counted}:
            gravity = min(map(_GRAVEST_FIRST.index, outputs.values()))
            spoilt.append((run["is_guess"], gravity, len(_drawn_inputs(run)), number, outputs))
    del session, rounding
    for run in failing:
        yield {"step": "locate", "error": _failure_of_marked(model["path"], _data(run)[0])}
    for *_, number, outputs in sorted(spoilt)[:1]:
        arrays = _data(runs[number])[0]
        few = {
            name: f"[{', '.join(map(str, array.flat))}]"
            for name, array in list(arrays.items())[:4]
            if array.size <= _MOST_SHOWN and name in _drawn_inputs(runs[number])
        }
        event = {"step": "trace", "run": number, "outputs": outputs, "inputs": few}
        yield event | {"values": {}}  # It stands if the probes fail.
        extents = sessions.probed(model, floats, sessions.extent)(arrays)
        yield event | {"values": {n: e.tolist() for n, e in extents.items() if not e[0] < math.inf}}
    yield {"step": "done"}


def peaks(
    model: Source, runs: Runs, floats: Sequence[str], masks: Sequence[str], opset: int
) -> Iterator[Event]:
    """The greatest finite magnitude of each value, over all runs."""
    measure = sessions.probed(model, floats, sessions.finite_peak(opset))
    found = dict.fromkeys(floats, 0.0)
    measured = [measure(_data(run)[0]) for run in runs]
    if masks:  # What padding adds to the scores shows only where a mask is 0.
        with suppress(Exception):
            arrays = _data(runs[0])[0]
            measured.append(measure(arrays | {name: np.zeros_like(arrays[name]) for name in masks}))
    for each in measured:
        for name, peak in each.items():
            found[name] = max(found[name], float(peak))
    yield {"step": "done", "peaks": found}


def compare(
    model: Source,
    runs: Runs,
    floor: float,
    tolerance: float,
    reference: Source | None,
    inputs: Mapping[str, str],
    outputs: Mapping[str, str],
    pairs: Sequence[tuple[str, str, float, float]],
) -> Iterator[Event]:
    """The outputs against the samples' own and the reference's; then, where worst, the values."""
    ours = sessions.faithful(model)
    yield {"step": "load"}
    theirs = sessions.faithful(reference) if reference else None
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


def levels(model: Source, runs: Runs, tolerance: float) -> Iterator[Event]:
    """Each level of optimization against none, up to the first that differs."""
    plain = sessions.plain(model["path"], UNOPTIMIZED)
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
            session = sessions.plain(model["path"], level)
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


def feed(
    model: Source,
    runs: Runs,
    way: str,
    names: Mapping[str, Any],
    floats: Sequence[str],
    tolerance: float,
    least: float,
    scales: Sequence[str],
    can_fix: bool,
) -> Iterator[Event]:
    """Feeds the same data in two ways. Dynamic `scales` are to blame if fixed ones would do."""
    given = [_data(run)[0] for run in runs]
    worst = consistency.worst_by_way(consistency.measure(model, way, given, **names))
    rescaled, is_rescaled = consistency.faults(worst, least) if scales else ([], False)
    if is_rescaled and can_fix:
        model = {**model, "fixed": sessions.probed(model, scales, None)(rescaled[0][0].whole[0])}
        worst = consistency.worst_by_way(consistency.measure(model, way, given, **names))
    past, is_fault = consistency.faults(worst, tolerance)
    yield {"step": "done", "pairs": len(worst)}

    def told(step: str, measured: consistency.Measured, **more: Any) -> Event:
        pair, errors = measured
        event = {"step": step, "way": pair.way, "label": pair.label, "errors": errors}
        return event | {"tolerance": tolerance, "scale": None} | more

    if is_fault:
        yield told("differs", past[0])  # It stands if the probes fail.
        yield told("differs", past[0], inner=consistency.trace(model, past[0][0], floats))
        return
    if past:
        yield told("one side", past[0])
    if is_rescaled:
        yield told("differs", rescaled[0], tolerance=least, scale=scales[0])


BY_NAME: dict[str, Callable[..., Iterator[Event]]] = {
    task.__name__: task for task in (trial, peaks, compare, levels, feed)
}


def _data(run: Mapping[str, Any]) -> tuple[Arrays, Arrays]:
    """The inputs, and the outputs that are expected."""
    if run["sample"] is None:
        random = np.random.default_rng(run["seed"])
        return {name: drawn(random, *rest) for name, *rest in run["feeds"]}, {}
    arrays = read_sample(Path(run["sample"]), run["inputs"], run["outputs"])
    inputs = {name: arrays.pop(name) for name, *_ in run["feeds"]}
    return inputs, arrays


def _drawn_inputs(run: Mapping[str, Any]) -> list[str]:
    return [name for name, *_, spans in run["feeds"] if is_varied(spans)]


def _errors(found: Arrays, expected: Arrays, floor: float) -> dict[str, float]:
    return {name: relative_error(found[name], each, floor) for name, each in expected.items()}


def _worst(found: Arrays, expected: Arrays) -> float:
    return max(_errors(found, expected, _NEGLIGIBLE).values(), default=-math.inf)


def _fault(result: Any, wide: Any) -> str:
    """What is wrong with an output, if anything. `wide` is the same without rounding to float16."""
    is_float = isinstance(result, np.ndarray) and result.dtype.kind == "f"
    if is_float and not np.isfinite(result).all():
        return "NaN" if np.isnan(result).any() else "infinity"
    is_changed = result is not wide and relative_error(result, wide, _NEGLIGIBLE) > _PAST_ROUNDING
    return "changed" if is_changed else ""


def _failure_of_marked(model: str, arrays: Arrays | None) -> str:
    try:
        session = sessions.marked(model)
        if arrays is not None:
            results(session, arrays)
    except Exception as error:
        return str(error)
    return ""
