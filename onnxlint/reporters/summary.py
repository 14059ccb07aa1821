"""The one-line verdict on a run, which several formats end with."""

from collections import Counter

from onnxlint.api.result import SEVERITIES, Result
from onnxlint.phrases import counted, listed


def summary(result: Result) -> str:
    """Such as `1 error and 2 warnings in 1 of 3 models; 4 suppressed`."""
    counts = Counter(diagnostic.severity for diagnostic in result.diagnostics)
    models = counted(len(result.files), "model")
    if counts:
        tally = listed(
            counted(counts[level], level, "info" if level == "info" else None)
            for level in SEVERITIES
            if counts[level]
        )
        affected = len({diagnostic.file for diagnostic in result.diagnostics})
        parts = [f"{tally} in {f'{affected:,} of ' if len(result.files) > 1 else ''}{models}"]
    else:
        parts = [f"No findings in {models}"]
    if result.suppressed:
        parts.append(f"{len(result.suppressed):,} suppressed")
    if result.failures:
        unchecked = len({failure.file for failure in result.failures})
        parts.append(f"{unchecked:,} could not be checked in full")
    return "; ".join(parts)
