"""The baseline file: the findings that a team has accepted for now, one place a line."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from onnxlint import atomic
from onnxlint.errors import Error
from onnxlint.host.findings import Identity, Place
from onnxlint.host.patterns import relative_name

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
        for entry in _read(path) if path.exists() or not may_be_new else ():
            self._entries[entry.file].append(entry)

    def name_of(self, path: Path) -> str:
        return relative_name(path, self._folder)

    def entries(self, file: str, rules: Collection[str]) -> list[Entry]:
        return [entry for entry in self._entries.get(file, ()) if entry.rule in rules]

    def of_missing_files(self) -> list[Entry]:
        gone = (file for file in self._entries if not (self._folder / file).exists())
        return [entry for file in gone for entry in self._entries[file]]

    def update(self, outdated: Iterable[Entry], current: Iterable[Entry]) -> None:
        """Rewrites the file. The entries of files and rules that were not checked are kept."""
        dropped = {*outdated, *self.of_missing_files()}
        kept = [e for entries in self._entries.values() for e in entries if e not in dropped]
        lines = [f"\n  {entry.line}" for entry in sorted([*kept, *current])]
        atomic.write_text(
            self.path, f'{{"version": {VERSION}, "findings": [{",".join(lines)}\n]}}\n'
        )


def _read(path: Path) -> list[Entry]:
    try:
        document = json.loads(path.read_bytes())
        if (version := document["version"]) not in (1, VERSION):
            raise Error(
                f"{path} is a baseline of version {version!r}, and this onnxlint reads up to "
                f"{VERSION}; upgrade onnxlint"
            )
        rows = ({"variant": ""} | row for row in document["findings"])
        return [Entry(*(str(row[name]) for name in Entry._fields)) for row in rows]
    except FileNotFoundError:
        raise Error(f"the baseline {path} does not exist; --update-baseline writes it") from None
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise Error(f"{path} is not valid JSON: {error}") from None
    except (KeyError, TypeError):
        raise Error(f"{path} is not a baseline written by --update-baseline") from None
