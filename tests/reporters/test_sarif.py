import random
import zlib
from urllib.parse import unquote

from sarif_pydantic import Sarif

from onnxlint.reporters import sarif
from tests.models import broken, healthy, saved
from tests.reporters.results import FAILURE, exported, finding, hostile, many, written


def read(text):
    [run] = Sarif.model_validate_json(text).runs
    return run


def place(result):
    physical = result.locations[0].physical_location
    return physical.artifact_location.uri, physical.region.start_line


def test_a_finding_has_all_that_github_requires(cli, project):
    saved(broken(), project / "my models/a.onnx")
    ran = cli("./my models", "--format", "sarif")
    run = read(ran.out)
    [result] = run.results
    assert (ran.code, result.rule_id, result.level) == (1, "type-mismatch", "error")
    assert result.message.text.startswith("graph/node[sum]: ")
    assert place(result) == ("my%20models/a.onnx", 1)
    region = result.locations[0].physical_location.region
    assert (region.start_column, region.end_line, region.end_column) == (1, 1, 1)
    assert result.partial_fingerprints["primaryLocationLineHash"]
    assert "type-mismatch" in {rule.id for rule in run.tool.driver.rules}
    for rule in run.tool.driver.rules:
        assert rule.help.text
        assert 0 < len(rule.short_description.text) <= 1_024
        assert 0 < len(rule.full_description.text) <= 1_024


def test_a_clean_run_is_a_document_too(cli, project):
    run = read(cli(saved(healthy(), project / "a.onnx"), "--format", "sarif").out)
    assert run.results == []
    assert run.invocations[0].execution_successful


def test_a_result_lies_on_the_source_line_and_names_its_model(cli, project):
    exported(project)
    [result] = read(cli("models", "--format", "sarif").out).results
    assert place(result) == ("src/tagger.py", 2)
    assert result.message.text.startswith("models/a.onnx: graph/node[sum]: ")


def test_info_is_a_note(project):
    assert read(written(sarif, finding(severity="info"))).results[0].level == "note"


def test_a_failure_makes_the_run_unsuccessful(project):
    [invocation] = read(written(sarif, failures=(FAILURE,))).invocations
    assert not invocation.execution_successful
    assert "Permission denied" in str(invocation.toolExecutionNotifications)


def test_a_file_outside_the_repository_has_a_file_uri(project):
    [result] = read(written(sarif, finding(file="/zoo/a b.onnx"))).results
    assert place(result)[0] == "file:///zoo/a%20b.onnx"


def test_names_make_no_links_or_placeholders(project):
    [result] = read(written(sarif, hostile())).results
    assert "{{0}}" in result.message.text
    assert "](" not in result.message.text and "\x1b" not in result.message.text
    assert unquote(place(result)[0], errors="surrogateescape") == hostile().file


def test_too_many_results_lose_the_mildest(project, monkeypatch):
    monkeypatch.setattr(sarif, "MOST_RESULTS", 3)
    run = read(written(sarif, *many(5, severity="info"), finding()))
    assert [result.level for result in run.results] == ["note", "note", "error"]
    assert "3 findings left out" in str(run.invocations[0].toolExecutionNotifications)


def test_the_compressed_size_is_bounded(project, monkeypatch):
    monkeypatch.setattr(sarif, "MOST_GZIPPED_BYTES", 5_000)
    noise = random.Random(0)
    text = written(sarif, *(finding(message=noise.randbytes(400).hex()) for _ in range(40)))
    assert len(zlib.compress(text.encode())) < 5_000
    assert 0 < len(read(text).results) < 40
