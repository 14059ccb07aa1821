"""The `[[suppress]]` entries of the configuration."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from onnx.serialization import registry

from onnxlint.errors import Error
from onnxlint.host.discovery import search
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
        patterns = [each.replace("\\", "/").lstrip("/") for each in self._entry.files or ()]
        if self._files is None or any(os.path.exists(self._root / each) for each in patterns):
            return False
        suffixes = {os.path.splitext(each)[1] for each in patterns}

        def may_be_model(name: str) -> bool:
            suffix = os.path.splitext(name)[1]
            is_format = registry.get_format_from_file_extension(suffix.lower()) is not None
            return is_format or suffix in suffixes

        # A pattern can name a hidden folder, which a search from above passes over.
        named = (self._root / os.path.dirname(re.split(r"[*?[]", each)[0]) for each in patterns)
        tops = filter(os.path.isdir, dict.fromkeys([*named, self._root]))
        with suppress(Error):  # A folder that cannot be searched may hold one.
            found = (path for top in tops for path in search(top, wanted=may_be_model))
            return not any(map(self._files.match, found))
        return False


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
