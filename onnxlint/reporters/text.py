"""`--format text`: for people, in colour on a terminal."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import TextIO

from onnxlint import Diagnostic, Reporter, Result
from onnxlint.reporters.excerpts import also_at
from onnxlint.reporters.summary import summary
from onnxlint.styles import painter

_COLOURS = {"error": "red", "warning": "yellow", "info": "blue"}


def onnxlint_reporters() -> list[Reporter]:
    signature = r".+\n  (error|warning|info)  \S+  |(unused: .*\n)*No findings in \d"
    return [Reporter("text", write, signature=signature)]


def write(result: Result, out: TextIO) -> None:
    paint = painter(out)
    for file, diagnostics in groupby(result.diagnostics, key=lambda found: found.file):
        print(paint(file, bold=True), file=out)
        for diagnostic in diagnostics:
            print(*_lines(diagnostic, result, paint), sep="\n", file=out)
        print(file=out)
    for unused in result.unused_suppressions:
        print(paint(f"unused: {unused}", fg="yellow"), file=out)
    colour = "red" if result.exit_code() else "green"
    print(paint(summary(result), fg=colour, bold=True), file=out)


def _lines(diagnostic: Diagnostic, result: Result, paint: Callable[..., str]) -> Iterator[str]:
    heading = [
        paint(diagnostic.severity, fg=_COLOURS[diagnostic.severity], bold=True),
        paint(diagnostic.rule, bold=True),
        paint(diagnostic.location, fg="cyan"),
    ]
    if source := diagnostic.source:
        heading.append(paint(str(source), dim=True))
    if (manual := result.rules.get(diagnostic.rule)) and manual.fix and diagnostic.fixable:
        heading.append(paint(f"({manual.fix.mark})", fg="green"))
    yield "  " + "  ".join(heading)
    yield "    " + paint(diagnostic.message)
    if diagnostic.related:
        yield "    " + paint(f"also at {also_at(diagnostic, str)}", dim=True)
    if diagnostic.hint:
        yield f"    {paint('hint:', fg='green')} {paint(diagnostic.hint)}"
