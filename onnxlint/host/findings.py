"""From a rule's reports to findings: merged, told apart by fingerprint, and folded by group."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from onnxlint import limits
from onnxlint.api.context import Report
from onnxlint.api.result import Diagnostic, Severity
from onnxlint.api.rule import Subject
from onnxlint.host.older_baselines import fingerprinted_key
from onnxlint.host.one_pass import RuleRun
from onnxlint.index.graph import Node, Value
from onnxlint.phrases import fingerprint


class Identity(NamedTuple):
    """What stays the same about a place when nodes move or messages change."""

    rule: str
    location: str  # With an unnamed node called by its first output.
    key: str


class Place(NamedTuple):
    """One report, located."""

    report: Report
    severity: Severity
    location: str
    identity: Identity
    fingerprinted: tuple[str, str, str, int]  # Ends with how many earlier places are alike.


Shared = tuple[Path, str, str]  # The file that a finding is about, its rule, and its key.


def places(run: RuleRun) -> Iterator[Place]:
    """Equal reports, as from two calls of one function, become one place."""
    seen = set()
    repeats: Counter[tuple[str, str, str]] = Counter()
    for report in run.reports:
        subject = report.subject
        location = subject if isinstance(subject, str) else subject.location
        if (said := (location, report.message, report.key, report.source)) in seen:
            continue
        seen.add(said)
        stable = subject if isinstance(subject, str) else subject._location(stable=True)
        identity = Identity(run.rule.name, stable, "" if report.key is None else str(report.key))
        alike = identity.rule, stable, fingerprinted_key(identity.rule, identity.key, report)
        yield Place(report, run.severity(report), location, identity, (*alike, repeats[alike]))
        repeats[alike] += 1


class Folder:
    """Makes the diagnostics of one file. `name` is shown, and `stable_name` is fingerprinted."""

    def __init__(self, name: str, stable_name: str) -> None:
        self._name = name
        self._stable_name = stable_name
        self.subjects: dict[str, Subject | str] = {}  # Of what `fold` gave, by fingerprint.
        self.shared: dict[str, Shared] = {}  # Of those that other models may have too.
        self.faulty: dict[str, set[str]] = {}  # The files whose own errors would explain each.

    def single(self, place: Place) -> Diagnostic:
        subject = place.report.subject
        node = subject.producer if isinstance(subject, Value) else subject
        return Diagnostic(
            self._name,
            place.identity.rule,
            place.severity,
            place.report.message,
            place.report.hint,
            place.location,
            source=place.report.source or (node.source if isinstance(node, Node) else None),
            fingerprint=fingerprint(self._stable_name, *place.fingerprinted),
            fixable=place.report.fixable,
        )

    def hidden(self, place: Place) -> Diagnostic:
        found = self.single(place)
        if about := place.report.about:
            self.shared[found.fingerprint] = about, found.rule, place.identity.key
        return found

    def fold(self, of_one_rule: Iterable[Place]) -> list[Diagnostic]:
        groups: dict[object, list[Place]] = {}
        for position, place in enumerate(of_one_rule):
            group = position if place.report.group is None else str(place.report.group)
            groups.setdefault((group, place.severity), []).append(place)
        findings = list(groups.values())
        diagnostics = list(map(self._folded, findings[: limits.FINDINGS_PER_RULE]))
        if rest := findings[limits.FINDINGS_PER_RULE :]:
            first = self.single(rest[0][0])
            message = (
                f"{len(rest):,} more findings of this rule start here, past the limit of "
                f"{limits.FINDINGS_PER_RULE:,} for one model"
            )
            diagnostics.append(replace(first, message=message))
        for diagnostic, folded in zip(diagnostics, findings, strict=False):
            self.subjects[diagnostic.fingerprint] = folded[0].report.subject
            if about := folded[0].report.about:
                key = min(place.identity.key for place in folded)
                self.shared[diagnostic.fingerprint] = about, diagnostic.rule, key
            if faulty := set.intersection(*map(_faulty_files, folded)):
                self.faulty[diagnostic.fingerprint] = faulty
        return diagnostics

    def _folded(self, group: Sequence[Place]) -> Diagnostic:
        first = self.single(group[0])
        locations = list(dict.fromkeys(place.location for place in group))
        if len(locations) == 1:
            return first
        # The earliest identity, and not the first place, so that moving nodes changes nothing.
        least = min(place.fingerprinted for place in group)
        return replace(
            first,
            message=f"{first.message} ({len(locations):,} places)",
            related=tuple(locations[1:]),
            fingerprint=fingerprint(self._stable_name, *least),
        )


def _faulty_files(place: Place) -> set[str]:
    models = (model for wrong in place.report.mismatches for model in wrong.faulty)
    return {os.path.realpath(model.path) for model in models if model.path}
