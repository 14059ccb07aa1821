"""Each file's part of the page: what its model showed, held against all that the run found."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from onnxlint import Diagnostic, Result
from onnxlint.describe.proofs import OF_BROKEN_MODEL, RUNS, Proof
from onnxlint.phrases import counted, listed
from onnxlint.reporters.html.details import Answer, Details
from onnxlint.reporters.summary import SEVERITIES, by_file, tally

_VERDICTS = ("failure", *SEVERITIES, "suppressed", "clean")  # The gravest first.
_TONES = ("error", "unknown", "warning", "clean")  # Of answers, likewise.
_UNCHECKED = Answer("not checked", "unknown")


class Section(NamedTuple):
    file: str
    verdict: str
    tally: str
    diagnostics: Sequence[Diagnostic]
    suppressed: Sequence[Diagnostic]
    failures: Sequence[str]
    details: Details | None  # None if the file could not be read.
    answers: Mapping[str, Answer]
    proofs: Mapping[str, Proof]

    @property
    def is_grave(self) -> bool:
        """It counts as an error even if no finding says so, as under a baseline."""
        return bool(self.failures or (self.answers and self.proofs[RUNS].state == "refuted"))


class TargetTable(NamedTuple):
    counts: Mapping[str, Mapping[str, int]]  # By target, how often each answer is given.
    rows: Sequence[tuple[str, Sequence[Answer]]]  # A file and its answers, the gravest first.
    tones: Sequence[str] = _TONES


def sections_of(result: Result) -> list[Section]:
    """The gravest first."""
    found, hidden = by_file(result.diagnostics), by_file(result.suppressed)
    failed = by_file(result.failures)
    sections = (
        _section(result, file, found[file], hidden[file], [fault.message for fault in failed[file]])
        for file in dict.fromkeys([*result.files, *found, *failed])
    )
    return sorted(sections, key=lambda section: _VERDICTS.index(section.verdict))


def _section(
    result: Result,
    file: str,
    found: Sequence[Diagnostic],
    hidden: Sequence[Diagnostic],
    failures: Sequence[str],
) -> Section:
    parts = {"failure": "not checked in full"} if failures else {}
    parts |= tally(found)
    if hidden:
        parts["suppressed"] = f"{len(hidden):,} suppressed"
    verdict, told = next(iter(parts), "clean"), ", ".join(parts.values()) or "no findings"
    details: Details | None = result.collected.get("html", {}).get(file)
    if details is None:
        return Section(file, verdict, told, found, hidden, failures, None, {}, {})
    rules = result.rules
    is_broken = any(rules[f.rule].stops_every_target for f in (*found, *hidden) if f.rule in rules)
    proofs = OF_BROKEN_MODEL if is_broken else details.proofs
    errors = sum(f.severity == "error" and rules[f.rule].family != "targets" for f in found)
    answers = {name: _qualified(a, proofs[RUNS], errors) for name, a in details.answers.items()}
    refusing = [name for name, answer in details.answers.items() if answer.tone == "error"]
    if refusing and proofs[RUNS].state != "refuted":
        proofs = {**proofs, RUNS: Proof("refuted", f"{listed(refusing)} cannot run it")}
    return Section(file, verdict, told, found, hidden, failures, details, answers, proofs)


def _qualified(answer: Answer, runs: Proof, errors: int) -> Answer:
    """A target that has all the operators does not make a faulty model run."""
    if answer.tone == "error":
        return answer
    if runs.rule == "unmet-requirement":
        return Answer("no", "error", runs.note)
    if runs.state in ("refuted", "open"):
        return Answer("unknown", "unknown", runs.note)
    if answer.tone == "clean" and errors:
        return Answer("loads", "warning", f"but the model has {counted(errors, 'error')}")
    return answer


def target_table(sections: Sequence[Section]) -> TargetTable | None:
    targets = dict.fromkeys(target for section in sections for target in section.answers)
    if not targets:
        return None
    rows = [(s.file, [s.answers.get(target, _UNCHECKED) for target in targets]) for s in sections]
    rows.sort(key=lambda row: ([-[a.tone for a in row[1]].count(t) for t in _TONES], row[0]))
    columns = (sorted(column, key=_gravity) for column in zip(*dict(rows).values(), strict=True))
    counts = (Counter(answer.word for answer in column) for column in columns)
    return TargetTable(dict(zip(targets, counts, strict=True)), rows)


def _gravity(answer: Answer) -> tuple[int, str]:
    return _TONES.index(answer.tone), answer.word
