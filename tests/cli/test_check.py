import json
from pathlib import Path

import pytest

from tests.models import broken, healthy, model, saved


@pytest.fixture(autouse=True)
def models(project):
    saved(healthy(), project / "good.onnx")
    saved(broken(), project / "bad.onnx")
    saved(model("(float[2,?] x) => (float[2,?] y) { y = Relu(x) }"), project / "odd.onnx")


@pytest.mark.parametrize(
    ("args", "code"),
    [
        ("good.onnx", 0),
        ("check good.onnx bad.onnx", 1),
        ("odd.onnx", 0),
        ("--fail-on warning odd.onnx", 1),
        ("--fail-on info odd.onnx", 1),
        ("bad.onnx --fail-on never", 0),
        ("bad.onnx --select shapes,opsets --select hygiene", 0),
        ("good.onnx --dim N=8", 0),
    ],
)
def test_exit_codes(cli, args, code):
    assert cli(*args.split()).code == code


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        ("rulse", 'did you mean "rules"?'),
        ("good.onnx --select valdity", 'did you mean "validity"?'),
        ("good.onnx --select=", "names nothing"),
        ("good.onnx --format jsno", 'did you mean "json"?'),
        ("good.onnx --dim N", "NAME=SIZE"),
        ("good.onnx --dim batch=8", 'unknown input size "batch"'),
        ("good.onnx --output json", "FORMAT=PATH"),
        ("good.onnx --output json=good.onnx", "would overwrite good.onnx"),
        ("good.onnx --output json=bad.onnx", "would overwrite bad.onnx"),
        ("good.onnx --output json=b.json --baseline b.json --update-baseline", "overwrite b.json"),
        ("good.onnx --output json=-", "use --format json"),
        ("--isolated info good.onnx", "put info first"),
        ("explain hygiene", "is a family"),
        ("good.onnx --config absent.toml", "cannot read absent.toml"),
        ("check", "Missing argument"),
    ],
)
def test_mistakes_are_exit_2_with_the_way_out(cli, args, complaint):
    code, out, err = cli(*args.split())
    assert (code, out) == (2, "")
    assert complaint in err


def test_several_reports_from_one_run(cli):
    code, out, _ = cli("bad.onnx", "--output", "json=out/a.json", "--output", "text=out/a.txt")
    assert code == 1
    assert Path("out/a.txt").read_text() == out
    assert json.loads(Path("out/a.json").read_text())["files"] == ["bad.onnx"]


def test_a_file_that_is_no_model_does_not_stop_the_others(cli):
    Path("empty.onnx").touch()
    code, out, _ = cli("empty.onnx", "bad.onnx")
    assert code == 1
    assert "not-a-model" in out and "type-mismatch" in out


def test_selecting_other_rules_does_not_turn_such_a_file_green(cli):
    Path("empty.onnx").touch()
    code, _, err = cli("empty.onnx", "--select", "metadata")
    assert (code, err) == (2, "onnxlint: error: empty.onnx: the file is empty\n")
    assert cli("empty.onnx", "--ignore", "not-a-model").code == 0
