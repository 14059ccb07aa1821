"""From a file or a proto to an inferred model."""

import gc
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from onnx import ModelProto

from onnxlint.analysis.facts import infer
from onnxlint.errors import Error, OperatorError, UnreadableModelError
from onnxlint.host.blame import explain_exception
from onnxlint.host.discovery import is_contract, models_of
from onnxlint.index.model import Model
from onnxlint.inference import inputs
from onnxlint.inference.record import Operators
from onnxlint.phrases import quoted
from onnxlint.ranges import Declared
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


class Loader(NamedTuple):
    """All that inference needs besides a model."""

    operators: Operators
    declared: Declared = Declared()

    def load(self, source: ModelSource) -> Model:
        """Raises `UnreadableModelError` for what is no model or is past a limit."""
        if isinstance(source, Path) and is_contract(source):
            raise _contract_as_model(source)
        return self.infer(read_model(source))

    def load_or_stand_in(self, source: ModelSource) -> Model:
        """For an unreadable file, an empty model that says why, so that a rule can report it."""
        try:
            return self.load(source)
        except UnreadableModelError as error:
            return self.infer(ModelFile(ModelProto(), unreadable=error.with_traceback(None)))

    def infer(self, file: ModelFile) -> Model:
        with collector_paused():
            try:
                return infer(file, self.declared, self.operators)
            except RecursionError:  # No parser gives such a proto, but a program can build one.
                raise too_deep() from None
            except OperatorError as error:
                cause = error.__cause__ or error
                raise OperatorError(f"{error}: {explain_exception(cause)}") from cause


def _contract_as_model(contract: Path) -> UnreadableModelError:
    if owners := models_of(contract):
        hint = f"`onnxlint check {owners[0].name}` holds the model to it"
        return UnreadableModelError("the file is a contract, not a model", hint)
    return UnreadableModelError(
        "the file is a contract, and no model of its name lies beside it",
        "rename it as its model was renamed, or delete it if the model is gone for good",
    )


class InputNames(NamedTuple):
    """What `--dim` and `--values` can name."""

    sizes: set[str]
    inputs: set[str]

    @classmethod
    def of(cls, *models: Model) -> "InputNames":
        sizes = {name for model in models for name in inputs.declarable(model)}
        return cls(sizes, {value.name for model in models for value in model.graph.inputs})


def require_known(declared: Declared, models: Iterable[InputNames | None], where: str = "") -> None:
    """Raises `Error` for a name that no model has. It looks at no more of them than it must."""
    if not any(declared):
        return
    sizes, names = set[str](), set[str]()
    unfit = list(declared.assumed)
    for model in models:
        if model is None:  # It could not be read, and may have any.
            return
        sizes |= model.sizes
        names |= model.inputs
        unfit = [text for text in unfit if not inputs.names_in(text) <= model.sizes]
        if (
            {*declared.dims, *filter(None, [declared.batch])} <= sizes
            and declared.values.keys() <= names
            and not unfit
        ):
            return
    problem = inputs.unknown_name(declared, sizes, names)
    raise Error(where + (problem or f"no one model has all the sizes in {quoted(unfit[0])}"))
