"""The HTML report of a whole run: what the template is given, and the policy that guards it."""

import base64
import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, StrictUndefined, Template

from onnxlint import Result
from onnxlint.describe.drawing.labels import label
from onnxlint.phrases import counted, printable
from onnxlint.reporters.html import markup
from onnxlint.reporters.html.details import MOST_SKETCHES
from onnxlint.reporters.html.pipelines import pipelines
from onnxlint.reporters.html.sections import sections_of, target_table
from onnxlint.reporters.summary import SEVERITIES, summary

_ASSETS = Path(__file__).parent


def page(result: Result) -> Iterator[str]:
    style, script = _asset("report.css"), _asset("report.js")
    sections = sections_of(result)
    known = [section.details for section in sections if section.details]
    found = result.diagnostics
    rules = Counter(sorted(finding.rule for finding in found))
    manuals = {name: result.rules[name] for name in rules if name in result.rules}
    fixes = (manuals[one.rule].fix for one in found if one.rule in manuals and one.fixable)
    return _template().generate(
        summary=summary(result),
        sections=sections,
        section_at={os.path.abspath(section.file): section for section in sections},
        targets=target_table(sections),
        pipelines=list(pipelines(passage for details in known for passage in details.passages)),
        baseline=result.baseline and Path(result.baseline).name,
        severities=Counter(sorted((finding.severity for finding in found), key=SEVERITIES.index)),
        rules=rules,
        manuals=manuals,
        marks={name: rule.fix.mark for name, rule in result.rules.items() if rule.fix},
        fixes=Counter(sorted((fix.unsafe, fix.partial) for fix in fixes if fix)),
        unused=result.unused_suppressions,
        most_sketches=MOST_SKETCHES,
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'",
    )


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
        label=label,
        address=lambda name: quote(name, errors="backslashreplace"),
    )
    return environment.from_string(_asset("report.html"))


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("ascii")


def _digest(source: str) -> str:
    """How a Content-Security-Policy names the one inline style or script that it allows."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
