"""What a repair is given, and what it tells."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from onnxlint.api.context import Report
from onnxlint.api.target import Target
from onnxlint.index.model import Model

T = TypeVar("T")


class Job(NamedTuple):
    """One rule's findings in one model."""

    model: Model
    reports: Sequence[Report]  # Those that are not suppressed.
    targets: Sequence[Target]
    dims: Mapping[str, int]
    unsafe: bool

    def subjects(self, kind: type[T]) -> list[T]:
        found = (report.subject for report in self.reports)
        return list(dict.fromkeys(each for each in found if isinstance(each, kind)))


class Note(NamedTuple):
    location: str
    text: str


class Changed(Note):
    """What was done to a place."""


class Left(Note):
    """Why a place was left as it is."""


# A repair edits `job.model.proto` and not the index, which is built anew after any change.
Repair = Callable[[Job], Iterable[Note]]
