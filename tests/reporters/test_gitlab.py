import json

from onnxlint.reporters import gitlab
from tests.models import broken, saved
from tests.reporters.results import FAILURE, finding, hostile, written


def test_a_finding_has_all_that_gitlab_requires(project):
    assert json.loads(written(gitlab, finding(file="./models/a.onnx"))) == [
        {
            "check_name": "type-mismatch",
            "severity": "major",
            "description": "graph/node[sum]: Add mixes types; hint: cast one",
            "fingerprint": "f0",
            "location": {"path": "models/a.onnx", "lines": {"begin": 1}},
        }
    ]


def test_a_clean_run_is_an_empty_array(project):
    assert json.loads(written(gitlab)) == []


def test_equal_models_do_not_collapse(cli, project):
    for name in ("a.onnx", "b.onnx"):
        saved(broken(), project / name)
    first, second = json.loads(cli(".", "--format", "gitlab").out)
    assert first["fingerprint"] != second["fingerprint"]


def test_a_failure_is_an_item(project):
    [item] = json.loads(written(gitlab, failures=(FAILURE,)))
    assert (item["severity"], item["description"]) == ("critical", FAILURE.message)
    assert item["location"]["path"] == FAILURE.file


def test_names_stay_on_one_printable_line(project):
    [item] = json.loads(written(gitlab, hostile()))
    assert item["description"].isprintable()
