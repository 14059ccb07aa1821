"""Path patterns from the configuration, which are written as in .gitignore."""

import os
from collections.abc import Sequence
from pathlib import Path

from onnxlint.errors import Error


def relative_name(path: Path, root: Path) -> str:
    """`path` from `root`, with `/`. A linked file keeps its own name, which is what Git tracks."""
    plain = Path(os.path.abspath(path))
    if not plain.is_relative_to(root):
        plain, root = plain.parent.resolve() / plain.name, root.resolve()
    same_drive = plain.anchor == root.anchor
    return Path(os.path.relpath(plain, root) if same_drive else plain).as_posix()


class PathPatterns:
    def __init__(self, patterns: Sequence[str], root: Path) -> None:
        self._root, self._spec = root, None
        if not patterns:
            return
        from pathspec import GitIgnoreSpec

        lines = [pattern.replace("\\", "/") for pattern in patterns]  # As typed on Windows.
        try:
            # In .gitignore, "./" would match nothing, and "/" anchors a pattern to its folder.
            self._spec = GitIgnoreSpec.from_lines(
                line[1:] if line.startswith("./") else line for line in lines
            )
        except ValueError as error:
            raise Error(f"invalid path pattern: {error}") from None

    def match(self, path: Path | None, is_folder: bool = False) -> bool:
        if path is None or self._spec is None:
            return False
        return self._spec.match_file(relative_name(path, self._root) + "/" * is_folder)
