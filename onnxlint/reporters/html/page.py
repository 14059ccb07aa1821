"""The HTML report of a whole run: its sections, and the template that shows them."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from jinja2 import Environment, StrictUndefined, Template

from onnxlint import Diagnostic, Result
from onnxlint.phrases import counted, printable
from onnxlint.reporters.html import markup
from onnxlint.reporters.html.details import MOST_SKETCHES, Answer, Details
from onnxlint.reporters.summary import SEVERITIES, by_file, summary, tally

_ASSETS = Path(__file__).parent
_VERDICTS = ("failure", *SEVERITIES, "suppressed", "clean")  # The gravest first.


class Section(NamedTuple):
    """One file's part of the page."""

    file: str
    verdict: str
    tally: str
    diagnostics: Sequence[Diagnostic]
    suppressed: Sequence[Diagnostic]
    failures: Sequence[str]
    details: Details | None  # None if the file could not be read.
    answers: Mapping[str, Answer]


def page(result: Result) -> Iterator[str]:
    style, script = _asset("report.css"), _asset("report.js")
    sections = sorted(_sections(result), key=lambda section: _VERDICTS.index(section.verdict))
    found = result.diagnostics
    rules = Counter(sorted(finding.rule for finding in found))
    manuals = {name: result.rules[name] for name in rules if name in result.rules}
    fixes = (manuals[one.rule].fix for one in found if one.rule in manuals and one.fixable)
    return _template().generate(
        summary=summary(result),
        sections=sections,
        targets=list(dict.fromkeys(label for section in sections for label in section.answers)),
        severities=Counter(sorted((finding.severity for finding in found), key=SEVERITIES.index)),
        rules=rules,
        manuals=manuals,
        fixes=Counter(sorted((fix.unsafe, fix.partial) for fix in fixes if fix)),
        unused=result.unused_suppressions,
        most_sketches=MOST_SKETCHES,
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'",
    )


def _sections(result: Result) -> Iterator[Section]:
    found, hidden = by_file(result.diagnostics), by_file(result.suppressed)
    failed = by_file(result.failures)
    faults = {name for name, manual in result.rules.items() if manual.stops_every_target}
    for file in dict.fromkeys([*result.files, *found, *failed]):
        parts = {"failure": "not checked in full"} if failed[file] else {}
        parts |= tally(found[file])
        if hidden[file]:
            parts["suppressed"] = f"{len(hidden[file]):,} suppressed"
        verdict, told = next(iter(parts), "clean"), ", ".join(parts.values()) or "no findings"
        details = result.collected.get("html", {}).get(file)
        answers = dict(details.answers) if details else {}
        if any(finding.rule in faults for finding in (*found[file], *hidden[file])):
            doubt = Answer("unknown", "unknown", "the model has errors")
            answers = {name: a if a.tone == "error" else doubt for name, a in answers.items()}
        failures = [failure.message for failure in failed[file]]
        yield Section(file, verdict, told, found[file], hidden[file], failures, details, answers)


def _template() -> Template:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        # Marks that reorder text would let a name disguise itself. Markup has been made safe.
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters.update(
        sentence=markup.sentence,
        manual=markup.manual,
        counted=counted,
        address=lambda name: quote(name, errors="backslashreplace"),
    )
    return environment.from_string(_asset("report.html"))


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("ascii")


def _digest(source: str) -> str:
    """How a Content-Security-Policy names the one inline style or script that it allows."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
