import json

import pytest

from onnxlint.phrases import printable
from tests.models import model, saved
from tests.views import hostile


@pytest.fixture
def path(project):
    text = """(float[2,3] x) => (y) {
        a = Gelu(x)
        b = Shape <start = 1> (a)
        c = Relu(b)
        d = Tanh(a)
        y = ai.onnx.ml.Binarizer(d)
    }"""
    saved(model(text, 20, ai_onnx_ml=1), project / "m.onnx")
    return "m.onnx"


def test_the_text(cli, path):
    assert cli("opset", path, "--to", 13).out.startswith("""\
ai.onnx: opset 20 to 13
  Only opset 20 has all of its operators as they are.

Do not exist at opset 13
  Gelu  1  exists from opset 20 on

Differ, and nodes have to change
  Relu   1  loses int16, int32, int64 and int8 (1 affected)
  Shape  1  attribute start does not exist (1 affected)
            attribute end does not exist
            loses float8e4m3fn, float8e4m3fnuz, float8e5m2 and float8e5m2fnuz

The same
  Tanh

ai.onnx.ml: opset 1
  Nothing changes from opset 1 to """)


def test_the_json(cli, path):
    document = json.loads(cli("opset", path, "--to=19", "--to=ai.onnx.ml=2", "--format=json").out)
    standard, ml = document.pop("domains")
    assert document == {"version": 1, "file": "m.onnx"}
    assert standard.pop("operators")[0] == {
        "name": "Gelu",
        "nodes": 1,
        "version": 20,
        "target_version": None,
        "status": "missing",
        "changes": [
            {"kind": "availability", "description": "exists from opset 20 on", "affected": 1}
        ],
    }
    span = {"first": 20, "last": 20}
    assert standard == {"domain": "ai.onnx", "opset": 20, "target": 19, "unchanged": span}
    assert [(each["name"], each["status"]) for each in ml["operators"]] == [("Binarizer", "same")]


@pytest.mark.parametrize(
    ("target", "reason"),
    [("999", "knows opsets 1 to"), ("0", "not 0"), ("new", "N or DOMAIN=N"), ("ai.onx=9", "mean")],
)
def test_a_bad_target_is_refused(cli, path, target, reason):
    ran = cli("opset", path, "--to", target)
    assert ran.code == 2 and reason in ran.err


def test_hostile_names_stay_text(cli, project):
    out = cli("opset", saved(hostile(), project / "m.onnx"), "--to", 13).out
    assert "Unknown at any opset" in out
    assert all(line == printable(line) for line in out.split("\n"))
