"""What a fix works with."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from onnxlint.api.context import ModelContext, Project, Report
from onnxlint.api.rule import Subject
from onnxlint.api.target import BaseTarget
from onnxlint.index.model import Model


class Note(NamedTuple):
    """What was done to a place, or why it was left as it is."""

    location: str
    text: str


class FixContext(ModelContext):
    """One rule's findings in one model. The host makes it.

    A fix edits protos and not the index, which is built anew after any change.
    """

    def __init__(
        self,
        model: Model,
        targets: Sequence[BaseTarget],
        project: Project,
        reports: Sequence[Report],
        dims: Mapping[str, int],
        unsafe: bool,
    ) -> None:
        super().__init__(model, targets, project)
        self.reports = reports  # As the rule made them, without those that are suppressed.
        self.dims = dims  # As the user gave them. `model` is inferred without: it takes others too.
        self.unsafe = unsafe  # Whether `--unsafe` was given.
        self._changed: list[Note] = []
        self._left: list[Note] = []

    def changed(self, subject: Subject | str, text: str) -> None:
        """Says what was done. The model is then indexed again, and the fixes start over."""
        self._changed.append(_note(subject, text))

    def left(self, subject: Subject | str, reason: str) -> None:
        """Says why a place stays as it is."""
        self._left.append(_note(subject, reason))


def _note(subject: Subject | str, text: str) -> Note:
    return Note(subject if isinstance(subject, str) else subject.location, str(text))
