import json
import multiprocessing
import os
from pathlib import Path

import pytest

import onnxlint
from onnxlint.host.baseline import Baseline, Entry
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
    assert Path("baseline.json").read_text() == VERSION_1.replace(": 1,", ": 3,")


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
        ('{"version": 4}', "upgrade onnxlint"),
        ('{"version": "1", "findings": []}', "reads 1, 2 or 3, as a number without quotes"),
        ('{"version": 1, "diagnostics": []}', 'the key "findings" is missing'),
        (VERSION_1.replace('"key": "", ', ""), 'the key "key" is missing'),
        ("[]", "not a baseline"),
        (VERSION_1.replace(": 1,", ": 3,").replace('"key"', '"figure": "9", "key"'), "not a base"),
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


def for_old_runtime(cli, *flags, opset=18, ir_version=10):
    saved(model("(float[2] x) => (float[2] y) { y = Relu(x) }", opset, ir_version), Path("m.onnx"))
    return cli("m.onnx", "--select", "targets", "--target", "onnxruntime@1.20", *flags)


def test_an_accepted_obstacle_does_not_hide_another_at_its_place(cli):
    for_old_runtime(cli, *FLAGS, "--update-baseline", ir_version=11)
    [entry] = json.loads(Path("baseline.json").read_text())["findings"]
    assert (entry["key"], entry["variant"]) == ("onnxruntime", "ir-max")
    assert for_old_runtime(cli, *FLAGS, ir_version=12).code == 0
    ran = for_old_runtime(cli, *FLAGS, opset=22)
    assert ran.code == 1 and "the model imports 22" in ran.out and "matches nothing" in ran.out
    ran = for_old_runtime(cli, *FLAGS, opset=22, ir_version=11)
    assert "the model imports 22" in ran.out and "IR versions" not in ran.out


def test_version_1_accepts_any_one_obstacle_also_after_an_update_of_other_files(cli):
    entry = {"file": "m.onnx", "rule": "unsupported-model", "location": "model", "message": ""}
    findings = [entry | {"key": "onnxruntime"}]
    Path("baseline.json").write_text(json.dumps({"version": 1, "findings": findings}))
    for _ in range(2):
        assert for_old_runtime(cli, *FLAGS, ir_version=11).code == 0
        assert for_old_runtime(cli, *FLAGS, opset=22).code == 0
        assert for_old_runtime(cli, *FLAGS, opset=22, ir_version=11).code == 1
        cli(export(A, FINE, name="other.onnx"), *FLAGS, "--update-baseline")


def test_the_obstacle_is_in_no_fingerprint(cli):
    for fault in ({"ir_version": 11}, {"opset": 22}):
        [finding] = json.loads(for_old_runtime(cli, "--format", "json", **fault).out)["diagnostics"]
        assert finding["fingerprint"] == "6d377998fc9fb428f9156a270163d3fa"


def accept(name, barrier):
    baseline = Baseline(Path("baseline.json"), may_be_new=True)
    barrier.wait()  # All have read the file before any writes.
    for number in range(10):
        baseline.update({name: [str(number)]}, [Entry(name, str(number), "model", "", "")])


def test_overlapping_updates_lose_and_repeat_nothing(project):
    names = ["a.onnx", "b.onnx", "c.onnx", "d.onnx", "a.onnx"]
    context = multiprocessing.get_context("fork")
    barrier = context.Barrier(len(names))
    runs = [context.Process(target=accept, args=(str(export(A, name=n)), barrier)) for n in names]
    for run in runs:
        run.start()
    for run in runs:
        run.join()
    entries = json.loads(Path("baseline.json").read_text())["findings"]
    expected = [(name, str(number)) for name in names[:4] for number in range(10)]
    assert [(each["file"], each["rule"]) for each in entries] == expected
    assert sorted(os.listdir()) == sorted([*names[:4], "baseline.json"])


@pytest.mark.parametrize("update", [(), ("--update-baseline",)])
def test_an_entry_under_an_unreadable_folder_is_not_taken_for_gone(cli, monkeypatch, update):
    Path("baseline.json").write_text(content := VERSION_1.replace("m.onnx", "shut/m.onnx"))
    stat = os.stat

    def refusing(path, **keywords):  # Permissions do not stop root, who runs tests in containers.
        if str(path).endswith("shut/m.onnx"):
            raise PermissionError(13, "Permission denied", str(path))
        return stat(path, **keywords)

    monkeypatch.setattr(os, "stat", refusing)
    code, _, err = cli(export(A, FINE), *FLAGS, *update)
    assert (code, Path("baseline.json").read_text()) == (2, content)
    assert "shut/m.onnx: Permission denied" in err
