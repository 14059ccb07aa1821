"""Where a finding lies in the repository, which is how CI services want to be told."""

import os
import re
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from onnxlint import Diagnostic

# A file of one of these names says nothing about which project it belongs to.
_COMMON_NAMES = (
    r"(__\w+__|app|base|common|convert|export|layers?|main|model(s|ing)?|modules?|net(work)?s?"
    r"|run|test|train|utils?)\.py"
)
_CACHES = frozenset({".git", ".dvc"})  # Where git-annex and DVC keep what their links lead to.
_DEEPEST = 32  # Folders of a recorded path that are tried.


class Anchor(NamedTuple):
    path: str
    line: int | None = None  # A model has no lines.


class Repository:
    """The Git work tree around the working directory, or that directory if there is none."""

    def __init__(self) -> None:
        here = Path.cwd().resolve()
        folders = (here, *here.parents)
        self._root = next((each for each in folders if os.path.exists(each / ".git")), here)
        # Both look at the disk, and thousands of findings ask about the same few files.
        self.path_of = cache(self._path_of)
        self._line_of = cache(self._find)

    def anchor(self, diagnostic: Diagnostic) -> Anchor:
        """A companion's line, or the code that made the node if it is here; else the model."""
        source = diagnostic.source
        if source and source.is_companion:
            return Anchor(self.path_of(str(source.file)), source.line)
        code = source and self._line_of(source.file, source.line, diagnostic.file)
        return code or Anchor(self.path_of(diagnostic.file))

    def _path_of(self, file: str) -> str:
        """From the root, with `/`; absolute for a file outside the repository."""
        plain = Path(os.path.realpath(Path(file).parent), Path(file).name)
        # GitHub cannot show a link, so its target is named, unless that is in a cache.
        for path in (Path(os.path.realpath(file)), plain, Path(os.path.abspath(file))):
            if self._holds(path):
                return path.relative_to(self._root).as_posix()
        return Path(os.path.abspath(file)).as_posix()

    def _holds(self, path: Path) -> bool:
        is_inside = path.is_relative_to(self._root)
        return is_inside and _CACHES.isdisjoint(path.relative_to(self._root).parts)

    def _find(self, file: str | None, line: int | None, model: str) -> Anchor | None:
        """The path was recorded on another machine, so its longest ending that exists counts."""
        if not file or not line or "\0" in file:
            return None
        parts = [part for part in re.split(r"[\\/]", file) if part not in ("", ".")]
        # In a monorepo, the exporter's project is some folder above the model.
        bases = [each for each in Path(os.path.abspath(model)).parents if self._holds(each)]
        for length in range(min(len(parts), _DEEPEST), 0, -1):
            ending = parts[-length:]
            for base in bases or [self._root]:
                path = base.joinpath(*ending)
                is_guess = length == 1 and base.name not in parts[-2:-1]
                if ".." in ending or (is_guess and re.fullmatch(_COMMON_NAMES, path.name)):
                    continue
                if os.path.isfile(path) and self._holds(path := path.resolve()):
                    found = Anchor(path.relative_to(self._root).as_posix(), line)
                    return found if _has_line(path, line) else None
        return None


def _has_line(path: Path, line: int) -> bool:
    """A file that is too short has changed since the export, or is another one."""
    try:
        with path.open("rb") as stream:
            return next(islice(stream, line - 1, None), None) is not None
    except OSError:
        return False
