"""Findings as plain text, and as many of them as a report's consumer takes."""

from collections.abc import Callable, Sequence

from onnxlint import Diagnostic
from onnxlint.phrases import listed, printable, shortened
from onnxlint.reporters.summary import SEVERITIES

_NAME_WIDTH = 300
_TEXT_WIDTH = 1_000
_RELATED_SHOWN = 3


def name(text: str) -> str:
    """A path or a location, on one line of bounded length."""
    return shortened(printable(text), _NAME_WIDTH)


def sentence(text: str) -> str:
    return shortened(printable(text), _TEXT_WIDTH)


def also_at(diagnostic: Diagnostic, show: Callable[[str], str] = name) -> str:
    shown = map(show, diagnostic.related[:_RELATED_SHOWN])
    return listed([*shown, *diagnostic.related[_RELATED_SHOWN:]], most=_RELATED_SHOWN)


def lines(diagnostic: Diagnostic) -> list[str]:
    """The place and the message, then what else is known."""
    told = [f"{name(diagnostic.location)}: {sentence(diagnostic.message)}"]
    if diagnostic.related:
        told.append(f"also at {also_at(diagnostic)}")
    if diagnostic.source:
        told.append(f"source: {name(str(diagnostic.source))}")
    if diagnostic.hint:
        told.append(f"hint: {sentence(diagnostic.hint)}")
    return told


def fitted(
    diagnostics: Sequence[Diagnostic],
    render: Callable[[Sequence[Diagnostic]], str],
    fits: Callable[[bytes], bool],
    most: int | None = None,
) -> str:
    """`render` of the findings, in their order, less the mildest ones until the text fits."""
    ranked = sorted(diagnostics, key=lambda found: SEVERITIES.index(found.severity))[:most]
    while True:
        kept = set(ranked)
        text = render([found for found in diagnostics if found in kept])
        if not ranked or fits(text.encode()):
            return text
        del ranked[len(ranked) // 2 :]
