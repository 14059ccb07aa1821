"""`--format gitlab`: a Code Quality report, which GitLab shows in merge requests."""

from typing import Any, TextIO

from onnxlint import Reporter, Result, phrases
from onnxlint.phrases import as_json
from onnxlint.reporters import excerpts
from onnxlint.reporters.repository import Anchor, Repository

_SEVERITIES = {"error": "major", "warning": "minor", "info": "info"}


def onnxlint_reporters() -> list[Reporter]:
    return [Reporter("gitlab", write, signature=r'\[\s*(\]\s*\Z|\{\s*"check_name")')]


def write(result: Result, out: TextIO) -> None:
    repository = Repository()
    items = []
    # Were failures left out, GitLab would show the findings that they hide as fixed.
    for failure in result.failures:
        path, description = repository.path_of(failure.file), excerpts.sentence(failure.message)
        fingerprint = phrases.fingerprint(path, failure.message)
        items.append(_item("onnxlint-failed", "critical", description, Anchor(path), fingerprint))
    for found in result.diagnostics:
        path, description = repository.path_of(found.file), "; ".join(excerpts.lines(found))
        place = Anchor(path)
        if found.source and found.source.is_companion:
            place, description = repository.anchor(found), f"{excerpts.name(path)}: {description}"
        severity = _SEVERITIES[found.severity]
        items.append(_item(found.rule, severity, description, place, found.fingerprint))
    print(as_json(items), file=out)


def _item(
    check: str, severity: str, description: str, place: Anchor, fingerprint: str
) -> dict[str, Any]:
    return {
        "check_name": check,
        "severity": severity,
        "description": description,
        "fingerprint": fingerprint,
        "location": {"path": place.path, "lines": {"begin": place.line or 1}},
    }
