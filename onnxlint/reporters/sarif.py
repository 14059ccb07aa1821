"""`--format sarif`: SARIF 2.1.0, as GitHub code scanning takes it."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import quote

from onnxlint import Diagnostic, Reporter, Result, __version__
from onnxlint.phrases import as_json, counted, shortened
from onnxlint.reporters import excerpts
from onnxlint.reporters.repository import Anchor, Repository

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
# Past any of these, GitHub rejects the whole upload.
MOST_RESULTS = 25_000
MOST_GZIPPED_BYTES = 10_000_000
_DESCRIPTION_WIDTH = 1_024

_Json = dict[str, Any]


def onnxlint_reporters() -> list[Reporter]:
    signature = r'\{(?s:.{,400})"driver": ?\{\s*"name": ?"onnxlint"'
    return [Reporter("sarif", write, signature=signature)]


def write(result: Result, out: TextIO) -> None:
    repository = Repository()
    driver = {"name": "onnxlint", "version": __version__, "rules": list(_rules(result))}

    def render(shown: Sequence[Diagnostic]) -> str:
        left_out = len(result.diagnostics) - len(shown)
        invocation = {
            "executionSuccessful": not result.failures,
            "toolExecutionNotifications": list(_notifications(result, left_out, repository)),
        }
        run = {
            "tool": {"driver": driver},
            "invocations": [invocation],
            "results": [_result(diagnostic, repository) for diagnostic in shown],
        }
        return as_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})

    def fits(document: bytes) -> bool:
        return len(zlib.compress(document, level=1)) < MOST_GZIPPED_BYTES

    print(excerpts.fitted(result.diagnostics, render, fits, MOST_RESULTS), file=out)


def _rules(result: Result) -> Iterator[_Json]:
    for manual in result.rules.values():
        full = " ".join(manual.text.split())
        yield {
            "id": manual.name,
            "shortDescription": {"text": shortened(manual.summary, _DESCRIPTION_WIDTH)},
            "fullDescription": {"text": shortened(full, _DESCRIPTION_WIDTH)},
            "help": {"text": manual.text, "markdown": manual.text},
            "defaultConfiguration": {"level": _LEVELS[manual.severity]},
            "properties": {"tags": [manual.family]},
        }


def _result(diagnostic: Diagnostic, repository: Repository) -> _Json:
    anchor, model = repository.anchor(diagnostic), repository.path_of(diagnostic.file)
    text = "\n".join(excerpts.lines(diagnostic))
    logical = {"logicalLocations": [{"fullyQualifiedName": excerpts.name(diagnostic.location)}]}
    entry = {
        "ruleId": diagnostic.rule,
        "level": _LEVELS[diagnostic.severity],
        "message": _message(f"{excerpts.name(model)}: {text}" if anchor.line else text),
        "locations": [_location(anchor) | logical],
        # The only fingerprint that GitHub reads. Without it, all of a model's findings hash alike.
        "partialFingerprints": {"primaryLocationLineHash": diagnostic.fingerprint},
    }
    if anchor.line:
        entry["analysisTarget"] = _artifact(model)
    return entry


def _notifications(result: Result, left_out: int, repository: Repository) -> Iterator[_Json]:
    for failure in result.failures:
        yield {
            "level": "error",
            "message": _message(excerpts.sentence(failure.message)),
            "locations": [_location(Anchor(repository.path_of(failure.file)))],
        }
    if left_out:
        text = f"{counted(left_out, 'finding')} left out, to stay within GitHub's limits"
        yield {"level": "warning", "message": _message(text)}
    for unused in result.unused_suppressions:
        yield {"level": "note", "message": _message(excerpts.sentence(unused))}


def _location(anchor: Anchor) -> _Json:
    line = anchor.line or 1  # GitHub requires all four numbers, for a binary file too.
    region = {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 1}
    return {"physicalLocation": {"artifactLocation": _artifact(anchor.path), "region": region}}


def _artifact(path: str) -> _Json:
    is_outside = Path(path).is_absolute()
    return {"uri": Path(path).as_uri() if is_outside else quote(path, errors="surrogateescape")}


def _message(text: str) -> _Json:
    """In a SARIF message, `{0}` is a placeholder and `[text](target)` a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "]\\(")}
