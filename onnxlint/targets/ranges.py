"""Ranges of versions as tables write them: `7-12, 14, 18+` or `1.16-1.22`."""

import re
from functools import cache

from onnxlint.phrases import quoted

Version = tuple[int, ...]
Range = tuple[Version, Version | None]  # The end is None if the range is open.

_NUMBER = r"\d{1,9}(?:\.\d{1,9})*"
_RANGE = re.compile(rf"\s*({_NUMBER})\s*(?:-\s*({_NUMBER})|(\+))?\s*")


def _numbers(text: str) -> Version:
    """The numbers that a version starts with."""
    match = re.match(_NUMBER, text)
    return tuple(map(int, match[0].split("."))) if match else ()


@cache
def parse(text: str) -> tuple[Range, ...]:
    ranges = []
    for part in text.split(","):
        match = _RANGE.fullmatch(part)
        if not match or _numbers(match[2] or match[1]) < _numbers(match[1]):
            raise ValueError(f'{quoted(text)} is not a range such as "13", "7-12" or "7-12, 18+"')
        ranges.append((_numbers(match[1]), None if match[3] else _numbers(match[2] or match[1])))
    return tuple(ranges)


def covers(text: str, version: int | str) -> bool:
    """A range that ends at 1.22 covers 1.22.1."""
    given = (version,) if isinstance(version, int) else _numbers(version)
    return any(
        start <= given and (end is None or given[: len(end)] <= end) for start, end in parse(text)
    )


def covers_kernel(text: str, since_version: int) -> bool:
    """ONNX Runtime's rule: an open range matches the operator version that it starts at, alone."""
    return any(start <= (since_version,) <= (end or start) for start, end in parse(text))


def ceiling(text: str) -> int | None:
    ends = [end for _, end in parse(text)]
    return None if None in ends else max(end[0] for end in ends if end)


def in_words(text: str) -> str:
    def words(start: Version, end: Version | None) -> str:
        if end is None:
            return f"{start[0]} or later"
        if start == end:
            return str(start[0])
        return f"{end[0]} or earlier" if start[0] <= 1 else f"{start[0]} to {end[0]}"

    return ", ".join(words(*each) for each in parse(text))
