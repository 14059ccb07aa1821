"""The runs to make: on the user's samples, or on inputs that are generated."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from onnxlint import Error, Model, Value
from onnxlint_runtime import elements, sizes
from onnxlint_runtime.elements import Edge, Elements
from onnxlint_runtime.neighbours import other_models
from onnxlint_runtime.samples import find_samples, read_sample

MOST_ELEMENTS = 2**27

_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_DTYPES = {name: name for name in ("bool", "float16", *_INTEGERS)}
_DTYPES |= {"float": "float32", "double": "float64", "string": "object"}


class Feed(NamedTuple):
    name: str
    dtype: str  # NumPy's name.
    shape: tuple[int, ...]
    elements: Elements = ()  # Empty in a sample.


class Run(NamedTuple):
    feeds: list[Feed]
    sample: Path | None = None
    expects: bool = False  # The sample has outputs.
    guesses: Mapping[str, int] = {}  # The sizes that are no batch, and that nobody declared.
    edge: Edge | None = None  # Such a run looks for faults, and is too odd to compare on.

    def __str__(self) -> str:
        return self._described(self.edge.elements if self.edge else ())

    @property
    def with_elements(self) -> str:
        return self._described([feed.name for feed in self.feeds])

    @property
    def is_guess(self) -> bool:
        return self.edge is not None and self.edge.is_guess

    def _described(self, in_full: Container[str]) -> str:
        if self.sample:
            return f"the sample {Path(*self.sample.parts[-2:]).as_posix()}"
        unusual = self.edge.elements if self.edge else ()
        shown = [
            f'"{name}" [{",".join(map(str, shape))}]'
            + (f" {elements.described(held)}" if name in in_full else "")
            for name, _, shape, held in sorted(self.feeds, key=lambda f: f.name not in unusual)
        ]
        return ", ".join(shown[:4] + ["..."] * (len(shown) > 4)) or "no inputs"


class Plan(NamedTuple):
    runs: list[Run]
    obstacle: str = ""  # Why there are no runs, or fewer than there should be.


def plan_runs(model: Model, samples: Sequence[Path]) -> Plan:
    if sampled := _sample_runs(model, samples):
        return Plan(sampled)
    inputs = [each for each in model.fed_inputs if not _is_optional(each)]
    for value in inputs:
        type_ = value.type
        if not type_ or type_.kind != "tensor" or type_.dtype not in _DTYPES or type_.shape is None:
            return Plan([], f'no data can be generated for the input "{value.name}" {type_}')
    runs = list(_generated_runs(model, inputs))
    small = [run for run in runs if sum(math.prod(f.shape) for f in run.feeds) <= MOST_ELEMENTS]
    if large := next((run for run in runs if run not in small), None):
        return Plan(small, f"{large} would have more than {MOST_ELEMENTS:,} elements")
    return Plan(runs)


def _generated_runs(model: Model, inputs: Sequence[Value]) -> Iterator[Run]:
    runs = [_usual_run(model, inputs, point) for point in sizes.points(model, inputs)]
    yield from runs
    tried = [runs[0].feeds]
    for edge in elements.edges(model, inputs):
        feeds = [f._replace(elements=edge.elements.get(f.name, f.elements)) for f in runs[0].feeds]
        is_random = any(elements.is_varied(each) for each in edge.elements.values())
        if is_random or feeds not in tried:
            tried.append(feeds)
            yield runs[0]._replace(feeds=feeds, edge=edge)


def _usual_run(model: Model, inputs: Sequence[Value], point: sizes.Point) -> Run:
    feeds = [
        Feed(
            value.name,
            _DTYPES[value.type.dtype or ""],
            tuple(point.sizes[s] if isinstance(s, str) else s for s in sizes.axes(value)),
            elements.usual(model, value, partial(sizes.works, model, point.sizes)),
        )
        for value in inputs
        if value.type
    ]
    return Run(feeds, guesses=point.guesses)


def _is_optional(value: Value) -> bool:
    return value.type is not None and value.type.kind == "optional"


class _MisfitError(Error):
    """A sample can be read, but is not one for this model."""


def _sample_runs(model: Model, samples: Sequence[Path]) -> list[Run]:
    """A sample that is for a model nearby is left out. One that fits none is a mistake."""
    runs, misfits = [], {}
    for path in find_samples(samples):
        try:
            runs.append(_sample_run(model, path))
        except _MisfitError as error:
            misfits[path] = error
    others = other_models(model)
    while misfits and (other := next(others, None)):
        misfits = {path: error for path, error in misfits.items() if not _fits(other, path)}
    for misfit in misfits.values():
        raise Error(str(misfit))
    return runs


def _fits(model: Model, sample: Path) -> bool:
    try:
        _sample_run(model, sample)
    except _MisfitError:
        return False
    return True


def _sample_run(model: Model, path: Path) -> Run:
    inputs = {value.name: value for value in (*model.fed_inputs, *model.overridable_weights)}
    fed, outputs = [v.name for v in model.fed_inputs], [v.name for v in model.graph.outputs]
    arrays = read_sample(path, fed, outputs)
    if strange := [name for name in arrays if name not in inputs and name not in outputs]:
        raise _MisfitError(
            f'the sample {path} has "{strange[0]}", which is no input or output of the model; '
            f"its inputs are {quoted_list(fed) or 'none'}"
        )
    for value in model.fed_inputs:
        if value.name not in arrays and not _is_optional(value):
            lacking = f'"{value.name}" {value.declared_type}'
            raise _MisfitError(f"the sample {path} lacks the input {lacking}")
    feeds = [_checked(path, inputs[name], each) for name, each in arrays.items() if name in inputs]
    return Run(feeds, path.absolute(), expects=len(arrays) > len(feeds))


def _checked(path: Path, value: Value, array: NDArray[Any]) -> Feed:
    declared = value.declared_type
    wanted = declared.element if declared and declared.kind == "optional" else declared
    given = f'the sample {path} has "{value.name}" as {array.dtype}{list(array.shape)}'
    problem = f"{given}, but the model takes {declared}"
    if wanted and (wanted.kind != "tensor" or wanted.dtype not in _DTYPES):
        raise _MisfitError(f"{problem}, which a sample cannot hold")
    if wanted and (dtype := _DTYPES[wanted.dtype or ""]) != array.dtype.name:
        cast = f"`.astype({dtype.replace('object', 'str')!r})`"
        raise _MisfitError(f"{problem}; save it with {cast}")
    if wanted and wanted.shape_differs(wanted._replace(shape=array.shape)):
        raise _MisfitError(problem)
    return Feed(value.name, array.dtype.name, array.shape)


def quoted_list(names: Sequence[str], most: int = 8) -> str:
    return ", ".join([*(f'"{name}"' for name in names[:most]), *["..."] * (len(names) > most)])
