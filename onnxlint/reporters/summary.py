"""Adding up a run: its findings by file and severity, and the verdict that formats end with."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from onnxlint import Diagnostic, Result
from onnxlint.phrases import counted, listed

SEVERITIES = ("error", "warning", "info")  # The gravest first.


def summary(result: Result) -> str:
    """Such as `1 error and 2 warnings in 1 of 3 models; 4 suppressed`."""
    models = counted(len(result.files), "model")
    if result.diagnostics:
        affected = len({diagnostic.file for diagnostic in result.diagnostics})
        where = f"{affected:,} of {models}" if len(result.files) > 1 else models
        parts = [f"{listed(tally(result.diagnostics).values())} in {where}"]
    else:
        parts = [f"No findings in {models}"]
    if result.suppressed:
        parts.append(f"{len(result.suppressed):,} suppressed")
    if result.failures:
        unchecked = len({failure.file for failure in result.failures})
        parts.append(f"{unchecked:,} could not be checked in full")
    return "; ".join(parts)


def tally(diagnostics: Iterable[Diagnostic]) -> dict[str, str]:
    """Such as `2 warnings`, for each severity that is found, the gravest first."""
    counts: Counter[str] = Counter(diagnostic.severity for diagnostic in diagnostics)
    return {
        level: counted(counts[level], level, "info" if level == "info" else None)
        for level in SEVERITIES
        if counts[level]
    }


def by_file(items: Iterable[Any]) -> dict[str, list[Any]]:
    """Findings or failures. Any other file has an empty list."""
    grouped = defaultdict(list)
    for item in items:
        grouped[item.file].append(item)
    return grouped
