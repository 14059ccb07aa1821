import json
from pathlib import Path

import pytest

import onnxlint
from tests.models import function, healthy, model, saved

FLAGS = ("--baseline", "baseline.json")
A, B, FINE = "a = Reluu(x)", "b = Reluu(x)", "b = Relu(x)"

# As version 1 writes it. Every later release must read this.
VERSION_1 = """{"version": 1, "findings": [
  {"file": "m.onnx", "rule": "unknown-operator", "location": "graph/node[=a]", "key": "", \
"message": "\\"Reluu\\" is no operator of ai.onnx"}
]}
"""


def export(*nodes, name="m.onnx"):
    text = f"(float[2] x) => (float[2] a, float[2] b) {{ {' '.join(nodes)} }}"
    return saved(model(text), Path(name))


def test_the_format(cli):
    export(A, FINE)
    assert cli("m.onnx", *FLAGS, "--update-baseline").code == 0
    assert Path("baseline.json").read_text() == VERSION_1


def test_moving_nodes_changes_neither_baseline_nor_fingerprint(cli):
    Path("baseline.json").write_bytes(VERSION_1.replace("\n", "\r\n").encode("utf-8-sig"))
    [before] = onnxlint.lint(export(A, FINE)).diagnostics
    [after] = onnxlint.lint(export(FINE, A)).diagnostics
    assert before.location != after.location
    assert before.fingerprint == after.fingerprint
    assert cli("m.onnx", *FLAGS) == (0, "No findings in 1 model; 1 suppressed\n", "")


def test_an_accepted_place_does_not_hide_a_new_one_of_its_group(project):
    Path("baseline.json").write_text(VERSION_1)
    [finding] = onnxlint.lint(export(A, B), baseline="baseline.json").diagnostics
    assert (finding.location, finding.related) == ("graph/node[#1]", ())


def test_it_works_from_any_folder(cli, project, monkeypatch):
    Path("baseline.json").write_text(VERSION_1)
    Path(".onnxlint.toml").write_text('baseline = "baseline.json"')
    export(A, FINE)
    (project / "sub").mkdir()
    monkeypatch.chdir(project / "sub")
    assert cli("../m.onnx").code == 0


def test_a_mended_finding_is_reported_as_unused(cli):
    Path("baseline.json").write_text(VERSION_1)
    saved(healthy(), Path("m.onnx"))
    code, out, _ = cli("m.onnx", *FLAGS)
    assert code == 0
    assert "unknown-operator in m.onnx at graph/node[=a] matches nothing" in out


def test_an_update_keeps_what_it_did_not_check_and_drops_what_is_gone(cli):
    def files():
        return [row["file"] for row in json.loads(Path("baseline.json").read_text())["findings"]]

    for name in ("kept.onnx", "deleted.onnx", "mended.onnx"):
        export(A, FINE, name=name)
    cli(".", *FLAGS, "--update-baseline")
    cli(".", *FLAGS, "--update-baseline", "--select", "hygiene")
    assert files() == ["deleted.onnx", "kept.onnx", "mended.onnx"]
    Path("deleted.onnx").unlink()
    cli(saved(healthy(), Path("mended.onnx")), *FLAGS, "--update-baseline")
    assert files() == ["kept.onnx"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("<<<<<<< HEAD", "not valid JSON"),
        ('{"version": 2}', "upgrade onnxlint"),
        ('{"version": 1, "diagnostics": []}', "not a baseline"),
        ("[]", "not a baseline"),
    ],
)
def test_a_damaged_baseline_is_refused_and_not_overwritten(cli, content, complaint):
    Path("baseline.json").write_text(content)
    code, _, err = cli(export(A, FINE), *FLAGS, "--update-baseline")
    assert (code, Path("baseline.json").read_text()) == (2, content)
    assert complaint in err


def test_a_baseline_must_exist_and_be_named(cli):
    assert "does not exist" in cli(export(A, FINE), *FLAGS).err
    assert "needs --baseline" in cli("m.onnx", "--update-baseline").err


def test_an_accepted_call_does_not_hide_a_new_one(cli):
    def calls(second):
        text = f"""(float[2] x, float[3] z) => (float[2] a, float[2] b) {{
            a = acme.F(x, z) b = acme.F(x, {second}) }}"""
        body = function("F(p, q) => (r) { r = Add(p, q) }")
        return saved(model(text + body, acme=1), Path("m.onnx"))

    cli(calls("x"), *FLAGS, "--update-baseline")
    assert [cli(calls(second), *FLAGS).code for second in "xz"] == [0, 1]
