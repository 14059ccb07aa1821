"""`--format json`: one document for programs."""

from typing import Any, TextIO

from onnxlint import Diagnostic, Reporter, Result
from onnxlint.phrases import as_json

VERSION = 1


def onnxlint_reporters() -> list[Reporter]:
    signature = r'\{\s*"version": ?\d+,\s*"files": ?\[(?s:.*)"diagnostics"'
    return [Reporter("json", write, signature=signature)]


def write(result: Result, out: TextIO) -> None:
    document = {
        "version": VERSION,
        "files": result.files,
        "diagnostics": [_entry(diagnostic) for diagnostic in result.diagnostics],
        "failures": [vars(failure) for failure in result.failures],
    }
    if result.suppressed or result.unused_suppressions:
        document["suppressed"] = len(result.suppressed)
        document["unused_suppressions"] = result.unused_suppressions
    print(as_json(document), file=out)


def _entry(diagnostic: Diagnostic) -> dict[str, Any]:
    source = diagnostic.source
    known = source and {key: value for key, value in vars(source).items() if value is not None}
    entry = vars(diagnostic) | {"source": known}
    del entry["fixable"]  # It would mislead without the rule's manual, which is not in the report.
    return entry
