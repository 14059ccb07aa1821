"""The baseline file: the findings that a team has accepted for now, one place a line."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from onnxlint import atomic
from onnxlint.api.context import Figure
from onnxlint.errors import Error
from onnxlint.host.findings import Identity, Place
from onnxlint.host.older_baselines import upgraded
from onnxlint.host.patterns import relative_name
from onnxlint.tables import require_version

VERSION = 3


class Entry(NamedTuple):
    file: str  # Relative to the baseline's folder.
    rule: str
    location: str
    key: str
    message: str  # For whoever reviews the file. It plays no part in matching.
    variant: str = ""  # Such as which obstacle of a target. Without one, any is accepted.
    about: str = ""  # The file at fault, if other models may say the same of it.
    figure: Figure | None = None  # The worst that is accepted. Without one, any is.

    @classmethod
    def of(cls, file: str, place: Place, about: str) -> "Entry":
        report = place.report
        return cls(file, *place.identity, report.message, report.variant, about, report.figure)

    @property
    def identity(self) -> Identity:
        return Identity(self.rule, self.location, self.key)

    @property
    def line(self) -> str:
        defaults = self._field_defaults.items()
        return json.dumps({k: v for k, v in self._asdict().items() if (k, v) not in defaults})

    def accepts(self, place: Place) -> bool:
        report = place.report
        if self.variant not in ("", report.variant) or report.unread:
            return False
        return self.figure is None or not report.is_worse_than(self.figure)


class Accepted:
    """The entries of one file. Each hides one place at most."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._left: dict[Identity, list[Entry]] = defaultdict(list)
        for entry in sorted(entries, key=lambda entry: not entry.variant):  # The narrowest first.
            self._left[entry.identity].append(entry)
        self._exceeded: set[tuple[Identity, str]] = set()

    def take(self, place: Place) -> bool:
        entries = self._left.get(place.identity, [])
        if entry := next((entry for entry in entries if entry.accepts(place)), None):
            entries.remove(entry)
        elif place.report.figure is not None:
            self._exceeded |= {(place.identity, place.report.variant), (place.identity, "")}
        return entry is not None

    @property
    def unused(self) -> list[Entry]:
        """Not those of a finding that is still there, and has grown worse."""
        left = (entry for entries in self._left.values() for entry in entries)
        return [entry for entry in left if (entry.identity, entry.variant) not in self._exceeded]


class Baseline:
    def __init__(self, path: Path, may_be_new: bool) -> None:
        self.path = path
        self._folder = path.absolute().parent
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        self._shared: dict[tuple[str, str, str], list[Entry]] = defaultdict(list)
        for entry in _read(path, may_be_new):
            self._entries[entry.file].append(entry)
            if entry.about:
                self._shared[entry.about, entry.rule, entry.key].append(entry)

    def name_of(self, path: Path) -> str:
        return relative_name(path, self._folder)

    def entries(self, file: str, rules: Collection[str]) -> list[Entry]:
        return [entry for entry in self._entries.get(file, ()) if entry.rule in rules]

    def accepts_elsewhere(self, place: Place, file: str, about: str) -> bool:
        """Whether another model said the same. A file with an entry of its own is held to that."""
        entries = self._shared.get((about, place.identity.rule, place.identity.key), ())
        is_own = any(entry.file == file for entry in entries)
        return not is_own and any(entry.accepts(place) for entry in entries)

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
            entries = sorted([*kept, *current], key=lambda entry: (entry[:-1], entry.line))
            lines = ",".join(f"\n  {entry.line}" for entry in entries)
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
        rows = document["findings"]
        return list(map(_entry, rows if document["version"] > 2 else map(upgraded, rows)))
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


def _entry(row: dict[str, Any]) -> Entry:
    row = Entry._field_defaults | row
    *texts, figure = (row[name] for name in Entry._fields)
    is_list = isinstance(figure, list) and all(isinstance(part, str) for part in figure)
    if not (is_list or isinstance(figure, int | float | None)):
        raise TypeError
    return Entry._make([*map(str, texts), figure])
