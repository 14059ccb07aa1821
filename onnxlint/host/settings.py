"""Everything that decides a run. It is plain data, so that a worker process can be given it."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from onnxlint.index.connection import Link
from onnxlint.inference.inputs import names_in
from onnxlint.phrases import quoted
from onnxlint.ranges import Declared

CONFIG_VERSION = 1

# Each method that `dataclass` makes is compiled on every start, so only `__init__` is asked for.


@dataclass(kw_only=True, eq=False, repr=False)
class Layer:
    """What the configuration, an override and the flags can each say. A later layer wins."""

    select: tuple[str, ...] | None = None
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    targets: tuple[str, ...] | None = None
    dims: Mapping[str, int | str | tuple[int, ...]] = field(default_factory=dict)
    values: Mapping[str, int | float | str | tuple[int | float, ...]] = field(default_factory=dict)
    assume: tuple[str, ...] = ()
    batch: str = ""
    rules: Mapping[str, Any] = field(default_factory=dict)  # Options and severity, by rule.

    def __post_init__(self) -> None:
        self.declared = Declared.of(self.dims, self.values, self.assume)._replace(batch=self.batch)
        for assumption in self.assume:
            names_in(assumption)  # A malformed one is refused before any model is read.


@dataclass(kw_only=True, eq=False, repr=False)
class Override(Layer):
    """An entry of `[[overrides]]`."""

    files: tuple[str, ...]


@dataclass(kw_only=True, eq=False, repr=False)
class Suppression:
    """An entry of `[[suppress]]`."""

    rule: str
    reason: str
    files: tuple[str, ...] | None = None
    location: str | None = None

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise ValueError("the reason is empty")


@dataclass(kw_only=True, eq=False, repr=False)
class Wire:
    """An entry of `[[connections]]`."""

    from_: str
    to: str

    def __post_init__(self) -> None:
        self.source, self.output = _file_and_name(self.from_, "from", "encoder.onnx:OUTPUT")
        self.sink, self.input = _file_and_name(self.to, "to", "decoder.onnx:INPUT")
        if self.output.count("*") != self.input.count("*"):
            raise ValueError("`from` and `to` must have as many * in their names as each other")


def _file_and_name(written: str, key: str, example: str) -> tuple[str, str]:
    # A drive's colon comes earlier, and TensorFlow's names have one of their own.
    if not (match := re.fullmatch(r"(.{2,}?):(.+)", written)):
        raise ValueError(f"`{key}` needs a file and a name, as in {example}, not {quoted(written)}")
    return match[1].strip().replace("\\", "/"), match[2].strip()


@dataclass(kw_only=True, eq=False, repr=False)
class Config(Layer):
    """The keys of a configuration file."""

    version: int = CONFIG_VERSION
    fail_on: Literal["error", "warning", "info", "never"] = "error"
    exclude: tuple[str, ...] = ()
    plugins: tuple[str, ...] = ()
    target_files: tuple[Path, ...] = ()
    baseline: Path | None = None
    overrides: tuple[Override, ...] = ()
    suppress: tuple[Suppression, ...] = ()
    connections: tuple[Wire, ...] = ()


@dataclass(kw_only=True, eq=False, repr=False)
class Settings:
    """The configuration and the flags together."""

    config: Config = field(default_factory=Config)
    config_path: Path | None = None
    needs_trust: bool = False  # The plugins are those of a file that the user did not name.
    flags: Layer = field(default_factory=Layer)
    use_plugins: bool = True
    more_plugins: tuple[str, ...] = ()  # Besides those that the configuration names.
    baseline: Path | None = None
    update_baseline: bool = False
    formats: tuple[str, ...] = ()  # The reporters whose `collect` must run.
    outputs: tuple[Path, ...] = ()  # The files that reports will be written to.
    flag_prefix: str = ""  # "--" if the flags come from a command line, and not from keywords.

    @property
    def root(self) -> Path:
        """The folder that paths and patterns in the configuration are relative to."""
        return self.config_path.absolute().parent if self.config_path else Path.cwd()

    @property
    def links(self) -> list[Link]:
        """With paths from the working directory, as those of the models are."""

        def path(written: str) -> Path:
            found = Path(os.path.normpath(self.root / written))
            return found.relative_to(Path.cwd()) if found.is_relative_to(Path.cwd()) else found

        return [
            Link(path(w.source), w.output, path(w.sink), w.input) for w in self.config.connections
        ]
