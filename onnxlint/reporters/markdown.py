"""`--format markdown`: for a job summary or a review comment."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TextIO

from onnxlint import Diagnostic, Reporter, Result
from onnxlint.phrases import counted
from onnxlint.reporters import excerpts
from onnxlint.reporters.repository import Repository
from onnxlint.reporters.summary import summary

MOST_BYTES = 65_000  # A comment on GitHub takes 65,536 characters; a job summary takes more.
_MOST_FINDINGS = 500
_MOST_NOTES = 10

# A code span, or a word with its punctuation apart.
_TOKEN = r"(?<!\S)(\(?)(?:`([^`]+)`|(\S+?))(\)?[.,;:]?)(?!\S)"
_PLAIN_WORD = r"[^\W_]+(?:[',-][^\W_]+|\.\d+)*"


def onnxlint_reporters() -> list[Reporter]:
    signature = r"## onnxlint\n\n.* in [\d,]+ (of [\d,]+ )?model"
    return [Reporter("markdown", write, signature=signature)]


def write(result: Result, out: TextIO) -> None:
    repository = Repository()

    def render(shown: Sequence[Diagnostic]) -> str:
        return "\n\n".join(_blocks(result, shown, repository))

    def fits(page: bytes) -> bool:
        return len(page) < MOST_BYTES

    print(excerpts.fitted(result.diagnostics, render, fits, _MOST_FINDINGS), file=out)


def _blocks(result: Result, shown: Sequence[Diagnostic], repository: Repository) -> Iterator[str]:
    yield "## onnxlint"
    yield f"{summary(result)}."
    yield from _notes(
        "Could not be checked",
        [f"{_code(repository.path_of(f.file))}: {_prose(f.message)}" for f in result.failures],
    )
    for file, diagnostics in groupby(shown, key=lambda diagnostic: diagnostic.file):
        yield f"### {_code(repository.path_of(file))}"
        yield "\n".join(line for found in diagnostics for line in _item(found, repository))
    if left_out := len(result.diagnostics) - len(shown):
        yield f"{counted(left_out, 'more finding')} left out; the text and JSON reports have all."
    yield from _notes("Unused suppressions", list(map(_prose, result.unused_suppressions)))


def _item(diagnostic: Diagnostic, repository: Repository) -> Iterator[str]:
    place = _code(diagnostic.location)
    if diagnostic.source:
        path, line = repository.anchor(diagnostic)
        place += f" ({_code(f'{path}:{line}' if line else str(diagnostic.source))})"
    heading = f"**{diagnostic.severity}** {_code(diagnostic.rule)} at {place}"
    yield f"- {heading}: {_prose(diagnostic.message)}"
    if diagnostic.related:
        yield f"  - Also at {excerpts.also_at(diagnostic, _code)}"
    if diagnostic.hint:
        yield f"  - Hint: {_prose(diagnostic.hint)}"


def _notes(title: str, items: Sequence[str]) -> Iterator[str]:
    if items:
        more = [f"and {len(items) - _MOST_NOTES:,} more"] if items[_MOST_NOTES:] else []
        yield f"### {title}"
        yield "\n".join(f"- {item}" for item in (*items[:_MOST_NOTES], *more))


def _prose(text: str) -> str:
    """All but plain words become code: a backslash would not stop a URL, `@name` or `#1`."""

    def inert(token: re.Match[str]) -> str:
        opening, span, word, closing = token.groups()
        is_plain = word and re.fullmatch(_PLAIN_WORD, word)
        return opening + (word if is_plain else _span(span or word)) + closing

    return re.sub(_TOKEN, inert, excerpts.sentence(text))


def _code(name: str) -> str:
    return _span(excerpts.name(name))


def _span(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"
