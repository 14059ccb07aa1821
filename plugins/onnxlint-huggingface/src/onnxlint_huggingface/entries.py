"""JSON whose every part knows its line, and reads as absent where it has an unexpected type."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

Key = str | int

_SEPARATOR = re.compile(r"\s*[,:]?\s*")


@dataclass(frozen=True)
class Entry:
    """One value in a file."""

    value: object = None
    path: Path = Path()
    text: str = ""  # Of the whole file.
    keys: tuple[Key, ...] = ()

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> "Entry":
        return self._child(key, self.value.get(key) if isinstance(self.value, dict) else None)

    def __iter__(self) -> Iterator["Entry"]:
        """The members of an object or a list."""
        if isinstance(self.value, dict):
            yield from (self._child(key, each) for key, each in self.value.items())
        elif isinstance(self.value, list):
            yield from (self._child(key, each) for key, each in enumerate(self.value))

    def __len__(self) -> int:
        return len(self.value) if isinstance(self.value, dict | list) else 0

    def __str__(self) -> str:
        return f"{self.name} is {self.value}"

    @property
    def name(self) -> str:
        return ".".join(key for key in self.keys if isinstance(key, str))

    @property
    def number(self) -> int | None:
        """A whole number that an axis or an id can be. Larger ones mean "not set"."""
        value = self.value
        if isinstance(value, str) and value.isdecimal():  # Typed by hand, in quotes.
            value = float(value)
        if isinstance(value, int | float) and not isinstance(value, bool):
            return int(value) if abs(value) < 2**31 - 1 and value == int(value) else None
        return None

    @property
    def source(self) -> tuple[Path, int]:
        start = position = _skip(self.text, 0)
        for key in self.keys:
            # Of keys that repeat, the last one counts.
            *_, (start, position) = (
                at for each, at in _members(self.text, position) if each == key
            )
        return self.path, self.text.count("\n", 0, start) + 1

    def first(self, *keys: str) -> "Entry":
        """The first of these members that is a number."""
        return next((self[key] for key in keys if self[key].number is not None), Entry())

    def _child(self, key: Key, value: object) -> "Entry":
        return Entry(value, self.path, self.text, (*self.keys, key))


def _skip(text: str, position: int) -> int:
    match = _SEPARATOR.match(text, position)
    return match.end() if match else position


def _members(text: str, opening: int) -> Iterator[tuple[Key, tuple[int, int]]]:
    """Each key of the object or list at `opening`, with the positions of it and of its value."""
    decode = json.JSONDecoder().raw_decode
    position, index = _skip(text, opening + 1), 0
    while text[position] not in "]}":
        start, key = position, index
        if text[opening] == "{":
            key, position = decode(text, position)
            position = _skip(text, position)
        yield key, (start, position)
        position, index = _skip(text, decode(text, position)[1]), index + 1
