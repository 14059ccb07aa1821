"""What a run gives: plain data that outlives the models and can be pickled."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from onnxlint.index.source import Source

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # The gravest first.


@dataclass(frozen=True)
class Diagnostic:
    """One finding."""

    file: str
    rule: str
    severity: Severity
    message: str
    hint: str  # What to do; may be empty.
    location: str  # Such as `graph/node[conv]`.
    related: tuple[str, ...] = ()  # The other places of a folded finding.
    source: Source | None = None
    fingerprint: str = ""  # Unique in a run, and the same after nodes move or messages change.
    fixable: bool = True  # False if its rule's fix, should there be one, has no cure for it.


@dataclass(frozen=True)
class Failure:
    """Something that kept onnxlint from checking a file in full."""

    file: str
    message: str

    def __str__(self) -> str:
        return f"{self.file}: {self.message}"


@dataclass(frozen=True)
class FixManual:
    """What `onnxlint fix` does about a rule's findings."""

    text: str  # The docstring of the fix.
    unsafe: bool = False  # It changes what callers of the model see.
    partial: bool = False  # Many findings of the rule have no certain cure.

    @property
    def mark(self) -> str:
        """Such as `fixable with --unsafe`."""
        mark = "may be fixable" if self.partial else "fixable"
        return f"{mark} with --unsafe" if self.unsafe else mark


@dataclass(frozen=True)
class Manual:
    """A rule's documentation."""

    name: str
    family: str
    severity: Severity  # Before any configuration.
    default: bool
    summary: str  # The docstring's first paragraph, on one line.
    text: str  # The whole docstring, in Markdown.
    fix: FixManual | None = None

    @property
    def stops_every_target(self) -> bool:
        """Whether the rule finds faults of the model itself, which stop it wherever it runs."""
        is_of_soundness = self.family in ("validity", "opsets", "operands", "shapes")
        # Most runtimes sort the nodes themselves, and the tables of the others say so.
        is_fatal = self.default and self.severity == "error" and self.name != "nodes-out-of-order"
        return is_of_soundness and is_fatal


@dataclass(frozen=True)
class Result:
    """All that a run found."""

    files: tuple[str, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()  # By file, then severity, then rule.
    failures: tuple[Failure, ...] = ()
    rules: Mapping[str, Manual] = field(default_factory=dict)  # Those selected for any file.
    suppressed: tuple[Diagnostic, ...] = ()  # One for each place; by `[[suppress]]` or baseline.
    unused_suppressions: tuple[str, ...] = ()  # A sentence for each entry that matched nothing.
    # By a reporter's name and then by file: what its `collect` returned.
    collected: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    baseline: str | None = None  # Its path, if the run had one. The diagnostics are then new.

    def exit_code(self, fail_on: Severity | Literal["never"] = "error") -> int:
        """2 after a failure, 1 for a finding at or above `fail_on`, else 0."""
        if self.failures:
            return 2
        failing = () if fail_on == "never" else SEVERITIES[: SEVERITIES.index(fail_on) + 1]
        return int(any(diagnostic.severity in failing for diagnostic in self.diagnostics))
