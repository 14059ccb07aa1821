"""The `[[suppress]]` entries of the configuration."""

from collections.abc import Collection
from pathlib import Path

from onnxlint.host.discovery import models_under
from onnxlint.host.findings import Place
from onnxlint.host.patterns import PathPatterns
from onnxlint.host.settings import Suppression
from onnxlint.phrases import listed


class Suppressor:
    def __init__(self, entry: Suppression, rules: Collection[str], root: Path) -> None:
        self._entry = entry
        self._rules = set(rules)
        self._root = root
        self._files = None if entry.files is None else PathPatterns(entry.files, root)

    def __str__(self) -> str:
        files, location = self._entry.files, self._entry.location
        within = f" in {listed(files)}" if files else ""
        return f"[[suppress]] of {self._entry.rule}{within}{f' at {location}' if location else ''}"

    def applies_to(self, path: Path | None, active_rules: Collection[str]) -> bool:
        in_files = self._files is None or self._files.match(path)
        return in_files and not self._rules.isdisjoint(active_rules)

    def covers(self, place: Place) -> bool:
        pattern = self._entry.location
        return place.identity.rule in self._rules and (
            pattern is None
            or _matches(pattern, place.location)
            or _matches(pattern, place.identity.location)
        )

    def names_no_file(self) -> bool:
        """Whether its models are gone, as opposed to just not being part of this run."""
        files = self._entry.files
        return files is not None and not (
            files and any(models_under(self._root, self._root, files))
        )


def _matches(pattern: str, location: str) -> bool:
    """Only `*` is special, since locations are full of brackets."""
    first, *middle = pattern.split("*")
    if not middle:
        return pattern == location
    last = middle.pop()
    position, end = len(first), len(location) - len(last)
    for part in middle:
        position = location.find(part, position, end)
        if position < 0:
            return False
        position += len(part)
    return position <= end and location.startswith(first) and location.endswith(last)
