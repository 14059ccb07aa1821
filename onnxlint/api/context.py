"""What a rule works with."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from onnx import ModelProto

from onnxlint.analysis.facts import facts_of, infer
from onnxlint.api.assessment import Assessment
from onnxlint.api.result import SEVERITIES, Severity
from onnxlint.api.rule import Subject
from onnxlint.api.target import BaseTarget
from onnxlint.connections.checking import check
from onnxlint.index.connection import Connection, Link, Mismatch
from onnxlint.index.model import Model, file_of
from onnxlint.index.source import CompanionLine
from onnxlint.ranges import Declared
from onnxlint.reading.model_file import read_model

T = TypeVar("T")

ANYWHERE = "*"

Figure = float | list[str]  # How bad a finding is, in a form that a baseline can store.


class Report(NamedTuple):
    """One call of `Context.report`."""

    subject: Subject | str
    message: str
    hint: str
    group: str | None
    key: str | None
    cause: Subject | str
    variant: str = ""
    source: CompanionLine | None = None
    severity: Severity | None = None
    fixable: bool = True
    figure: Figure | None = None
    is_worse: Callable[[Figure], bool] | None = None
    unread: bool = False
    about: Path | None = None
    mismatches: tuple[Mismatch, ...] = ()

    def is_worse_than(self, accepted: Figure) -> bool:
        if self.figure is None or self.figure == accepted:
            return False
        if self.is_worse:
            return self.is_worse(accepted)
        return isinstance(self.figure, list) or isinstance(accepted, list) or self.figure > accepted


class Project(NamedTuple):
    """What a run knows besides the model at hand."""

    load: Callable[[Path], Model] | None = None
    connections: Sequence[Link] = ()


class Acquaintances:
    """What the rules of one model have had to do with other models."""

    def __init__(self, model: Model) -> None:
        self.loaded: dict[str, Model] = {}
        self.connections: dict[Connection, Mismatch | None] = {}


class ModelContext:
    """What rules and fixes alike work with."""

    def __init__(self, model: Model, targets: Sequence[BaseTarget], project: Project) -> None:
        self.model = model
        self.targets = targets  # The runtimes that this model is checked for.
        self._project = project

    def load(
        self, source: ModelProto | str | os.PathLike[str], *, dims: Mapping[str, int] | None = None
    ) -> Model:
        """The model in another file, with what the user declares of it. Raises `Error`.

        Or a new index of `model.proto` or an edited copy, which still finds the weights on disk.
        """
        facts = facts_of(self.model)
        if isinstance(source, ModelProto):
            file = replace(file_of(self.model), proto=source)
            return infer(file, Declared.of(dims), facts.operators)
        loaded, key = self.model.cached(Acquaintances).loaded, os.path.abspath(source)
        if self.model.path and os.path.realpath(self.model.path) == os.path.realpath(source):
            model = self.model
        elif self._project.load:
            model = loaded[key] = loaded.get(key) or self._project.load(Path(source))
        else:
            model = loaded[key] = loaded.get(key) or infer(
                read_model(source), facts.as_written, facts.operators
            )
        return model if dims is None else infer(file_of(model), Declared.of(dims), facts.operators)


class Context(ModelContext):
    """One rule's view of one model. The host makes it."""

    def __init__(
        self, model: Model, targets: Sequence[BaseTarget], project: Project, reports: list[Report]
    ) -> None:
        super().__init__(model, targets, project)
        self._reports = reports

    @property
    def connections(self) -> Sequence[Link]:
        """All the `[[connections]]` of the configuration."""
        return self._project.connections

    def check_connections(self, connections: Iterable[Connection]) -> list[Mismatch]:
        """What is wrong with them, for the rule to report. Give a whole pipeline at once."""
        spelt_out, found = check(list(connections))
        checked = self.model.cached(Acquaintances).connections
        checked |= dict.fromkeys(spelt_out) | {wrong.connection: wrong for wrong in found}
        return found

    @property
    def assessments(self) -> list[Assessment]:
        """What stands between the model and each target. Rules share them."""
        made = self.model.cached(_assessments)
        for target in self.targets:
            made[id(target)] = made.get(id(target)) or Assessment(target, self.model)
        return [made[id(target)] for target in self.targets]

    def beside(self, name: str) -> Path | None:
        """The file of this name in the model's folder or else in its parent, if there is one."""
        if self.model.path is None:
            return None
        # Links are not followed: in Hugging Face's cache they lead away from the other files.
        folder = self.model.path.parent
        for each in (folder, folder / os.pardir):
            if os.path.isfile(path := Path(os.path.normpath(each / name))):
                return path
        return None

    def report(
        self,
        subject: Subject | str,
        message: str,
        *,
        hint: str = "",
        group: str | None = None,
        key: str | None = None,
        cause: Subject | str | None = None,
        variant: str = "",
        source: tuple[str | os.PathLike[str], int] | None = None,
        severity: Severity | None = None,
        fixable: bool = True,
        figure: Figure | None = None,
        is_worse: Callable[[Figure], bool] | None = None,
        unread: bool = False,
        about: str | os.PathLike[str] | None = None,
        mismatches: Iterable[Mismatch] = (),
    ) -> None:
        """Reports one place.

        Args:
            subject: Where: a part of the model, or a location such as `"metadata[labels]"`.
            message: What is wrong, with the names and the numbers.
            hint: What to do about it.
            group: Reports of this rule that share one fold into a single finding, with the first
                one's message. Each place can still be suppressed by itself.
            key: Tells apart several findings on one subject, in fingerprints and baselines.
            cause: Where a rule in `defers_to` would report the same fault, if not at `subject`.
                `"*"` stands for any place.
            variant: Like `key`, but for baselines alone, so adding it changes no fingerprint.
            source: A file beside the model and a line of it, from 1, if the fault shows there.
            severity: Replaces the rule's own for this place. One that the user configures wins.
            fixable: `False` if the rule's fix has no cure for this place, so that none is offered.
            figure: How bad it is. A baseline records it, and then accepts no greater number, or
                no other list of strings.
            is_worse: Given the figure that a baseline holds, says so in the place of that test.
            unread: A file could not be read, so checks were left out. No baseline accepts that.
            about: The file at fault, if other models may say the same of it. A run reports each
                `key` of this rule about one file once, under that file if it is linted.
            mismatches: Those that this report stands for. `connection-mismatch` does not repeat
                them, and a run leaves it out if it shows the fault that left them undecided.
        """
        if not isinstance(subject, Subject | str):
            raise TypeError(f"cannot report on {subject!r}, which is not a part of the model")
        line = source and CompanionLine(Path(source[0]).as_posix(), source[1])
        if line and not (isinstance(line.line, int) and line.line >= 1):
            raise ValueError(f"the lines of a source count from 1, so {line.line!r} is none")
        if severity not in (None, *SEVERITIES):
            raise ValueError(f"the severity is one of {', '.join(SEVERITIES)}, not {severity!r}")
        said = subject, str(message), str(hint or ""), group, key, cause or subject, str(variant)
        file = Path(os.path.abspath(about)) if about else None
        weighed = severity, fixable, _storable(figure), is_worse
        self._reports.append(Report(*said, line, *weighed, unread, file, tuple(mismatches)))

    def cached(self, function: Callable[[Model], T]) -> T:
        """`function(model)`, computed once for this model and shared with the other rules."""
        return self.model.cached(function)


def _assessments(model: Model) -> dict[int, Assessment]:
    return {}


def _storable(figure: Figure | None) -> Figure | None:
    """JSON has no NumPy numbers, no infinity and no NaN."""
    if figure is None or isinstance(figure, int):
        return figure
    if isinstance(figure, list):
        return list(map(str, figure))
    return max(-sys.float_info.max, min(sys.float_info.max, float(figure)))
