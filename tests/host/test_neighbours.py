from itertools import pairwise
from pathlib import Path

import pytest

import onnxlint
from onnxlint import Model, rule
from onnxlint.host import loading
from onnxlint.testing import check
from tests.connections.pipelines import connect, found, passing


@pytest.fixture
def mismatched(project):
    passing("a.onnx", "float[2]")
    passing("b.onnx", "float[3]")
    connect(("a.onnx:y", "b.onnx:x"))


@pytest.mark.parametrize(
    ("linted", "file", "location"),
    [
        (["a.onnx"], "a.onnx", "graph/output[y]"),
        (["b.onnx"], "b.onnx", "graph/input[x]"),
        (["a.onnx", "b.onnx"], "b.onnx", "graph/input[x]"),
        ([".", "--jobs", "2"], "b.onnx", "graph/input[x]"),
    ],
)
def test_a_connection_is_reported_once_whichever_is_linted(cli, mismatched, linted, file, location):
    assert [(each["file"], each["location"]) for each in found(cli, *linted)] == [(file, location)]


def test_a_model_that_is_not_connected_is_not_blamed(cli, mismatched):
    passing("c.onnx", "float[2]")
    assert found(cli, "c.onnx") == []


def test_paths_start_from_the_configuration(cli, mismatched, monkeypatch):
    Path("inner").mkdir()
    monkeypatch.chdir("inner")
    assert len(found(cli, "../a.onnx")) == len(found(cli, "..")) == 1


def test_a_baseline_or_a_suppression_holds_for_either_file(cli, mismatched):
    assert cli(".", "--baseline", "old.json", "--update-baseline").code == 0
    assert [found(cli, name, "--baseline", "old.json") for name in ("a.onnx", ".")] == [[], []]
    entry = '[[suppress]]\nrule = "connection-mismatch"\nreason = "padded"\nfiles = ["b.onnx"]'
    connect(("a.onnx:y", "b.onnx:x"), more=entry)
    assert found(cli, "a.onnx") == found(cli) == []


def test_a_model_that_is_gone_or_unreadable_is_a_finding(cli, mismatched):
    Path("b.onnx").write_text("nothing")
    assert "the connections of b.onnx cannot be checked" in found(cli, "a.onnx")[0]["message"]
    Path("b.onnx").unlink()
    assert found(cli)[0]["message"].endswith("b.onnx does not exist")


@pytest.mark.parametrize(
    ("start", "end", "said"),
    [
        ("a.onnx", "b.onnx:x", "`from` needs a file and a name"),
        ("a.onnx:y*", "b.onnx:x", "as many *"),
        ("c.onnx:y", "d.onnx:x", "connections #1: neither c.onnx nor d.onnx exists"),
    ],
)
def test_a_connection_that_checks_nothing_is_refused(cli, mismatched, start, end, said):
    connect((start, end))
    code, _, err = cli("a.onnx")
    assert code == 2 and said in err


def test_each_model_of_a_folder_is_loaded_once(project, monkeypatch):
    names = [f"m{n}.onnx" for n in range(6)]
    for name in names:
        passing(name, "float[2]")
    connect(*((f"{a}:y", f"{b}:x") for a, b in pairwise(names)))
    read, reading = [], loading.read_model
    monkeypatch.setattr(loading, "read_model", lambda path: read.append(path) or reading(path))
    assert onnxlint.lint(".").diagnostics == ()
    assert sorted(map(str, read)) == names


def test_a_rule_can_load_a_model_under_test(mismatched):
    @rule("acme/pair", on=Model)
    def pair(model, ctx):
        assert ctx.load(model.path) is model and ctx.load("b.onnx") is ctx.load("b.onnx")
        connection = onnxlint.Connection(model, "y", ctx.load("b.onnx"), "x")
        for wrong in ctx.check_connections([connection]):
            ctx.report(model, f"{wrong.kind}: {wrong.connection}")

    assert [each.message for each in check(pair, "a.onnx")] == ["size: a.onnx:y -> b.onnx:x"]


@pytest.mark.parametrize("recorded", ["a.onnx", "b.onnx"])
def test_a_baseline_of_one_model_holds_for_the_other(cli, mismatched, recorded):
    assert cli(recorded, "--baseline", "old.json", "--update-baseline").code == 0
    for linted in ("a.onnx", "b.onnx", "."):
        code, out, err = cli(linted, "--baseline", "old.json")
        assert code == 0 and "1 suppressed" in out and "matches nothing" not in out + err
    passing("a.onnx", "float16[2]")
    assert all(found(cli, linted, "--baseline", "old.json") for linted in ("a.onnx", "b.onnx"))


def test_a_suppressed_connection_counts_once(cli, mismatched):
    entry = '[[suppress]]\nrule = "connection-mismatch"\nreason = "padded"'
    connect(("a.onnx:y", "b.onnx:x"), more=entry)
    assert "1 suppressed" in cli(".").out
