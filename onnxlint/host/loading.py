"""From a file or a proto to an inferred model."""

import gc
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager

from onnx import ModelProto

from onnxlint.errors import Error, UnreadableModelError
from onnxlint.index.model import Model
from onnxlint.inference.driver import infer
from onnxlint.phrases import unknown
from onnxlint.reading.model_file import ModelFile, read_model, too_deep

ModelSource = str | os.PathLike[str] | ModelProto


@contextmanager
def collector_paused() -> Iterator[None]:
    """An index is many objects that all stay alive: looking for garbage among them is wasted."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def load_model(source: ModelSource, dims: Mapping[str, int]) -> Model:
    """Raises `UnreadableModelError` for what is no model or is past a limit."""
    return index_and_infer(read_model(source), dims)


def index_and_infer(file: ModelFile, dims: Mapping[str, int]) -> Model:
    with collector_paused():
        try:
            model = Model(file)
        except RecursionError:  # No parser gives such a proto, but a program can build one.
            raise too_deep() from None
        infer(model, dims)
    return model


def load_or_stand_in(source: ModelSource, dims: Mapping[str, int]) -> Model:
    """For an unreadable file, an empty model that says why, so that a rule can report it."""
    try:
        return load_model(source, dims)
    except UnreadableModelError as error:
        return index_and_infer(ModelFile(ModelProto(), unreadable=error.with_traceback(None)), {})


def require_sizes(bound: Iterable[str], known: Collection[str]) -> None:
    """Raises `Error` if a size was bound under a name that no input has."""
    for name in sorted(bound):
        if name not in known:
            raise Error(unknown("input size", name, known))
