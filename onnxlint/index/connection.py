"""An output of one model that is fed to an input of another."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

from onnxlint.index.model import Model

Kind = Literal[
    "name", "type", "rank", "size", "requirement", "undecided", "non-finite", "unproven-finite"
]


class Link(NamedTuple):
    """An entry of `[[connections]]`."""

    source: Path
    output: str
    sink: Path
    input: str


class Connection(NamedTuple):
    """A `*` in the output's name stands for any text, and in the input's for the same text."""

    source: Model
    output: str
    sink: Model
    input: str

    @property
    def names(self) -> tuple[str, str]:
        """The two models' paths from the folder that holds both, which no run spells otherwise."""
        if self.source.path is None or self.sink.path is None:
            return self.source.graph.name, self.sink.graph.name
        source, sink = (Path(os.path.abspath(end)) for end in (self.source.path, self.sink.path))
        folder = next((above for above in source.parents if above in sink.parents), None)
        if folder:
            source, sink = source.relative_to(folder), sink.relative_to(folder)
        return source.as_posix(), sink.as_posix()

    def __str__(self) -> str:
        source, sink = self.names
        return f"{source}:{self.output} -> {sink}:{self.input}"


class Mismatch(NamedTuple):
    connection: Connection  # Without a `*`, unless no name fits it.
    kind: Kind
    message: str
    hint: str
    severity: Literal["error", "warning", "info"] = "error"
    upstream: tuple[Model, ...] = ()  # The models before the source that have a hand in it.
    faulty: tuple[Model, ...] = ()  # The earlier models whose own faults may leave it undecided.
