"""`--format html`: one page for people, which needs no network and no Graphviz."""

from __future__ import annotations

import base64
import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TextIO

from onnxlint import Diagnostic, Model, Reporter, Result
from onnxlint.phrases import byte_size, counted, printable, shortened
from onnxlint.reporters.summary import SEVERITIES, summary, tally

if TYPE_CHECKING:
    from jinja2 import Template

    from onnxlint.describe.drawing.sketch import Sketch
    from onnxlint.describe.drawing.tables import Table

_ASSETS = Path(__file__).with_name("html_assets")

# What is kept of one model, however large it is.
MOST_SKETCHES = 200
_MOST_ROWS = 300
_WIDEST_CELL = 300


class Details(NamedTuple):
    """What the page shows of a model besides its findings."""

    headline: str
    tables: Sequence[Table]
    sketches: Mapping[str, Sketch]  # By location.


class Section(NamedTuple):
    """One file's part of the page."""

    file: str
    verdict: str  # A severity, "failure" or "clean".
    tally: str
    diagnostics: Sequence[Diagnostic]
    failures: Sequence[str]
    details: Details | None  # None if the file could not be read.


def onnxlint_reporters() -> list[Reporter]:
    return [Reporter("html", write, collect)]


def collect(model: Model, diagnostics: Sequence[Diagnostic]) -> Details:
    from onnxlint.describe.drawing.overview import overview
    from onnxlint.describe.drawing.sketch import sketch
    from onnxlint.describe.places import locate
    from onnxlint.describe.summary import summarize

    facts = summarize(model)
    figures = (
        counted(facts.nodes, "node"),
        counted(facts.weights.parameters, "parameter"),
        byte_size(facts.files.bytes),
    )
    subjects = locate(model, (each.location for each in diagnostics[:MOST_SKETCHES]))
    return Details(
        " · ".join(figures),
        list(map(_bounded, overview(facts, "Model"))),
        {location: sketch(subject) for location, subject in subjects.items()},
    )


def write(result: Result, out: TextIO) -> None:
    style, script = _asset("report.css"), _asset("report.js")
    page = _template().generate(
        summary=summary(result),
        sections=_sections(result),
        severities=Counter(
            sorted((each.severity for each in result.diagnostics), key=SEVERITIES.index)
        ),
        rules=Counter(sorted(each.rule for each in result.diagnostics)),
        manuals=result.rules,
        unused=result.unused_suppressions,
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'",
    )
    # In ASCII, the page is right whatever the encoding of `out`.
    out.writelines(piece.encode("ascii", "xmlcharrefreplace").decode() for piece in page)


def _bounded(table: Table) -> Table:
    rows = [[shortened(cell, _WIDEST_CELL) for cell in row] for row in table.rows[:_MOST_ROWS]]
    note = shortened(table.note, _WIDEST_CELL)
    if len(table.rows) > _MOST_ROWS:
        note = f"`onnxlint info` shows {counted(len(table.rows) - _MOST_ROWS, 'more row')}."
    return table._replace(rows=rows, note=note)


def _sections(result: Result) -> list[Section]:
    """The files with the gravest findings come first."""
    found: dict[str, list[Diagnostic]] = {file: [] for file in result.files}
    failed: dict[str, list[str]] = {}
    for diagnostic in result.diagnostics:
        found.setdefault(diagnostic.file, []).append(diagnostic)
    for failure in result.failures:
        failed.setdefault(failure.file, []).append(failure.message)
        found.setdefault(failure.file, [])
    verdicts = ("failure", *SEVERITIES, "clean")
    sections = []
    for file, diagnostics in found.items():
        parts = {"failure": "not checked in full"} if file in failed else {}
        parts |= tally(diagnostics)
        verdict, told = next(iter(parts), "clean"), ", ".join(parts.values()) or "no findings"
        details = result.collected.get("html", {}).get(file)
        sections.append(Section(file, verdict, told, diagnostics, failed.get(file, ()), details))
    return sorted(sections, key=lambda section: verdicts.index(section.verdict))


def _template() -> Template:
    from jinja2 import Environment, StrictUndefined
    from markdown_it import MarkdownIt

    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        # Marks that reorder text would let a name disguise itself. Markup has been made safe.
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    environment.filters["markdown"] = cache(markdown.render)
    return environment.from_string(_asset("report.html"))


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("ascii")


def _digest(source: str) -> str:
    """How a Content-Security-Policy names the one inline style or script that it allows."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
