"""The pieces of English that messages share."""

import difflib
import json
import re
from collections.abc import Iterable
from itertools import groupby

# Control characters, line separators, the marks that reorder text, and lone surrogates.
_UNPRINTABLE = (
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """`text` on one line, with all that a terminal would act on spelt out as an escape."""
    if not text.isprintable():  # Nearly all text is, and the pattern is slow to compile.
        text = re.sub(_UNPRINTABLE, lambda match: ascii(match[0])[1:-1], text)
    # A GitHub Actions log takes "::" at the start of a line, and "##[" anywhere, for a command.
    return re.sub(r"^(\s*)::", r"\1\\x3a:", text).replace("##[", "##\\x5b")


def as_json(document: object) -> str:
    """A report for programs, which is also inert in a log. "##[" can only be inside a string."""
    return json.dumps(document, indent=2).replace("##[", "##\\u005b")


def fingerprint(*parts: object) -> str:
    """A short name that stays the same for the same parts."""
    from hashlib import sha256  # It loads OpenSSL, which a clean run can do without.

    return sha256(json.dumps(parts).encode()).hexdigest()[:32]


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."


def quoted(name: str) -> str:
    return f'"{shortened(name, 200)}"'


def written(value: object) -> str:
    """An attribute's value, such as `[2,2]` or `"linear"`."""
    if isinstance(value, tuple | list):
        return shortened(f"[{','.join(map(written, value[:40]))}]", 60)
    if isinstance(value, str):
        return quoted(value)
    return f"{value:g}" if isinstance(value, float) else str(value)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], conjunction: str = "and", most: int = 8) -> str:
    """`a, b and c`, cut off after `most` items."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if words[1:] else "".join(words)


def runs(numbers: Iterable[int], span: str = "from {} to {}") -> str:
    """Rising numbers as alternatives, with neighbours taken together: `1 or from 4 to 8`."""
    groups = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    found = ([number for _, number in group] for _, group in groups)
    return listed((span.format(run[0], run[-1]) if run[1:] else run[0] for run in found), "or")


def byte_size(count: int) -> str:
    for power, unit in ((40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")):
        if count >= 2**power:
            tenths = (count * 10 + 2 ** (power - 1)) >> power
            return f"{tenths // 10:,}.{tenths % 10} {unit}"
    return counted(count, "byte")


def nearest(name: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The choice that `name` is most likely a misspelling of."""
    by_folded = {choice.casefold(): choice for choice in choices}
    matches = difflib.get_close_matches(name[:200].casefold(), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def unknown(what: str, name: str, choices: Iterable[str]) -> str:
    """The message for a name that is none of `choices`, with the likeliest way out."""
    known = sorted(choices)
    problem = f"unknown {what} {quoted(name)}"
    if match := nearest(name, known):
        return f"{problem}; did you mean {quoted(match)}?"
    return f"{problem}; choose from {listed(known, 'or', 20)}" if 0 < len(known) <= 20 else problem
