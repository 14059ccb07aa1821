from junitparser import Error, Failure, JUnitXml

from onnxlint.reporters import junit
from tests.models import broken, healthy, saved
from tests.reporters.results import FAILURE, finding, hostile, many, written


def cases(text):
    return [case for suite in JUnitXml.fromstring(text.encode()) for case in suite]


def test_a_broken_model_fails_and_a_clean_one_passes(cli, project):
    saved(broken(), project / "a.onnx")
    saved(healthy(), project / "b.onnx")
    cli(".", "--output", "junit=report.xml")
    report = JUnitXml.fromfile("report.xml")
    assert (report.tests, report.failures, report.errors) == (2, 1, 0)
    assert [(case.classname, case.name, case.is_passed) for suite in report for case in suite] == [
        ("a.onnx", "type-mismatch", False),
        ("b.onnx", "onnxlint", True),
    ]


def test_one_case_holds_all_the_findings_of_a_rule(project):
    [case] = cases(written(junit, *many(2, hint="")))
    [failure] = case.result
    assert isinstance(failure, Failure) and failure.type == "error"
    assert failure.text == "node[0]: Add mixes types\nnode[1]: Add mixes types"


def test_info_passes_and_is_shown(project):
    [case] = cases(written(junit, finding(severity="info")))
    assert case.is_passed and "Add mixes types" in case.system_out


def test_a_failure_is_an_error(project):
    [case] = cases(written(junit, failures=(FAILURE,)))
    [error] = case.result
    assert isinstance(error, Error) and error.text == FAILURE.message


def test_names_leave_the_xml_well_formed(project):
    [case] = cases(written(junit, hostile()))
    assert "<img src=x> ]]> &amp;" in case.result[0].text
    assert r"\x1b[2J\x00" in case.result[0].text


def test_a_report_that_is_too_large_loses_text_but_no_case(project, monkeypatch):
    monkeypatch.setattr(junit, "MOST_BYTES", 2_000)
    text = written(junit, *many(100), finding(rule="other", severity="warning"))
    assert len(text) <= 2_000
    assert [case.is_passed for case in cases(text)] == [False, False]
    assert "1 finding left out" in text
