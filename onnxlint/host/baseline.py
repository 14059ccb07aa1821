"""The baseline file: the findings that a team has accepted for now, one place a line."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from onnxlint import atomic
from onnxlint.errors import Error
from onnxlint.host.findings import Identity, Place
from onnxlint.host.patterns import relative_name
from onnxlint.tables import require_version

VERSION = 2  # Version 1 has no "variant".


class Entry(NamedTuple):
    file: str  # Relative to the baseline's folder.
    rule: str
    location: str
    key: str
    message: str  # For whoever reviews the file. It plays no part in matching.
    variant: str = ""  # Such as which obstacle of a target. Without one, any is accepted.

    @classmethod
    def of(cls, file: str, place: Place) -> "Entry":
        return cls(file, *place.identity, place.report.message, place.report.variant)

    @property
    def identity(self) -> Identity:
        return Identity(self.rule, self.location, self.key)

    @property
    def line(self) -> str:
        return json.dumps({k: v for k, v in self._asdict().items() if v or k != "variant"})


class Baseline:
    def __init__(self, path: Path, may_be_new: bool) -> None:
        self.path = path
        self._folder = path.absolute().parent
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        for entry in _read(path, may_be_new):
            self._entries[entry.file].append(entry)

    def name_of(self, path: Path) -> str:
        return relative_name(path, self._folder)

    def entries(self, file: str, rules: Collection[str]) -> list[Entry]:
        return [entry for entry in self._entries.get(file, ()) if entry.rule in rules]

    def of_missing_files(self) -> list[Entry]:
        gone = (file for file in self._entries if self._is_gone(file))
        return [entry for file in gone for entry in self._entries[file]]

    def update(self, checked: Mapping[str, Collection[str]], current: Iterable[Entry]) -> None:
        """Replaces the entries of the rules that were `checked`, by file, and keeps the others."""
        with atomic.locked(self.path):
            # Read again: pre-commit starts several runs at once, each on some of the models.
            kept = [
                entry
                for entry in _read(self.path, may_be_new=True)
                if entry.rule not in checked.get(entry.file, ()) and not self._is_gone(entry.file)
            ]
            lines = ",".join(f"\n  {entry.line}" for entry in sorted([*kept, *current]))
            atomic.write_text(self.path, f'{{"version": {VERSION}, "findings": [{lines}\n]}}\n')

    def _is_gone(self, file: str) -> bool:
        """Not `exists`, for which a file in a folder that cannot be read may count as gone."""
        try:
            (self._folder / file).stat()
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return True
        return False


def _read(path: Path, may_be_new: bool) -> list[Entry]:
    try:
        document = json.loads(path.read_bytes())
        require_version(path, "version", document["version"], VERSION)
        rows = ({"variant": ""} | row for row in document["findings"])
        return [Entry(*(str(row[name]) for name in Entry._fields)) for row in rows]
    except FileNotFoundError:
        if may_be_new:
            return []
        raise Error(f"the baseline {path} does not exist; --update-baseline writes it") from None
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise Error(f"{path} is not valid JSON: {error}") from None
    except KeyError as error:
        raise Error(f'{path} is not a baseline: the key "{error.args[0]}" is missing') from None
    except TypeError:
        raise Error(f"{path} is not a baseline written by --update-baseline") from None
