"""The `[[suppress]]` entries of the configuration."""

from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path

from onnxlint.host.discovery import models_under
from onnxlint.host.findings import Place
from onnxlint.host.patterns import PathPatterns
from onnxlint.host.settings import Suppression
from onnxlint.phrases import listed


class Suppressor:
    def __init__(self, number: int, entry: Suppression, rules: set[str], root: Path) -> None:
        self.number = number  # The same in every process.
        self._entry = entry
        self._rules = rules
        self._root = root
        self._files = None if entry.files is None else PathPatterns(entry.files, root)
        # Only `*` is special, since locations are full of brackets.
        pattern = "*" if entry.location is None else entry.location
        self._location = pattern.replace("[", "[[]").replace("?", "[?]")

    def __str__(self) -> str:
        files, location = self._entry.files, self._entry.location
        within = f" in {listed(files)}" if files else ""
        return f"[[suppress]] of {self._entry.rule}{within}{f' at {location}' if location else ''}"

    def applies_to(self, path: Path | None, active_rules: Collection[str]) -> bool:
        in_files = self._files is None or self._files.match(path)
        return in_files and not self._rules.isdisjoint(active_rules)

    def covers(self, place: Place) -> bool:
        locations = place.location, place.identity.location
        is_there = (fnmatchcase(location, self._location) for location in locations)
        return place.identity.rule in self._rules and any(is_there)

    def names_no_file(self) -> bool:
        """Whether its models are gone, as opposed to just not being part of this run."""
        if not (files := self._entry.files):
            return files is not None
        return not any(models_under(self._root, self._root, files))
