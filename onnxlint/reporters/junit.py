"""`--format junit`: a suite for each model, and a case for each rule with findings."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, TextIO

from onnxlint import Diagnostic, Reporter, Result
from onnxlint.phrases import counted
from onnxlint.reporters import excerpts
from onnxlint.reporters.repository import Repository
from onnxlint.reporters.summary import by_file

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

MOST_BYTES = 30_000_000  # GitLab's limit.
_WHOLE_RUN = "onnxlint"  # The case of a model that is clean, or could not be checked.


def onnxlint_reporters() -> list[Reporter]:
    return [Reporter("junit", write, signature=r'<\?xml .*\s*<testsuites name="onnxlint"')]


def write(result: Result, out: TextIO) -> None:
    from xml.etree import ElementTree

    repository = Repository()
    findings, failures = by_file(result.diagnostics), by_file(result.failures)

    def render(shown: Sequence[Diagnostic]) -> str:
        root, in_full = ElementTree.Element("testsuites", name="onnxlint"), set(shown)
        for file in result.files:
            suite = _child(root, "testsuite", name=excerpts.name(repository.path_of(file)))
            reasons = [excerpts.sentence(failure.message) for failure in failures[file]]
            _add_cases(suite, findings[file], reasons, in_full)
            _count(suite)
        _count(root)
        ElementTree.indent(root)
        # In ASCII, so that the declaration holds whatever the encoding of stdout.
        body = ElementTree.tostring(root, "us-ascii").decode()
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}'

    print(excerpts.fitted(result.diagnostics, render, lambda xml: len(xml) < MOST_BYTES), file=out)


def _add_cases(
    suite: "Element", findings: list[Diagnostic], failures: list[str], in_full: set[Diagnostic]
) -> None:
    model, by_rule = suite.attrib["name"], defaultdict(list)
    for diagnostic in findings:
        by_rule[diagnostic.rule].append(diagnostic)
    if failures or not by_rule:
        case = _child(suite, "testcase", classname=model, name=_WHOLE_RUN, file=model)
        if failures:
            _child(case, "error", message=failures[0]).text = "\n".join(failures)
    for rule, found in by_rule.items():
        case = _child(suite, "testcase", classname=model, name=rule, file=model)
        if found[0].severity == "info":  # A healthy model can have these, and must pass.
            body = _child(case, "system-out")
        else:
            message = excerpts.sentence(found[0].message)
            body = _child(case, "failure", type=found[0].severity, message=message)
        told = ["\n  ".join(excerpts.lines(finding)) for finding in found if finding in in_full]
        if left_out := len(found) - len(told):
            told.append(f"{counted(left_out, 'finding')} left out, to stay within GitLab's limit")
        body.text = "\n".join(told)


def _child(parent: "Element", tag: str, **attributes: str) -> "Element":
    parent.append(child := parent.makeelement(tag, attributes))
    return child


def _count(element: "Element") -> None:
    for total, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        element.set(total, str(len(element.findall(f".//{tag}"))))
