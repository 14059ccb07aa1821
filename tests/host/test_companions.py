"""Files beside a model: finding them, pointing into them, and linting when they change."""

import json
from pathlib import Path

import pytest

from onnxlint import Model, rule
from onnxlint.testing import check
from tests.doc_snippets import write_files
from tests.models import healthy, saved

PLUGIN = """
from onnxlint import Model, rule

@rule("acme/notes", on=Model, severity="error")
def notes(model, ctx):
    if path := ctx.beside("notes.json"):
        ctx.report(model, "out of date", source=(path, 2))
"""


@rule("acme/notes", on=Model)
def notes(model, ctx, *, line: int = 2):
    if path := ctx.beside("notes.json"):
        ctx.report(model, "out of date", source=(path, line))


@pytest.fixture
def folder(project):
    files = {".onnxlint.toml": 'plugins = ["./acme.py"]', "acme.py": PLUGIN}
    write_files(project, files | {"net/notes.json": "{\n}\n"})
    saved(healthy(), project / "net/onnx/a.onnx")
    return Path("net")


def sources(model):
    return [str(finding.source) for finding in check(notes, model)]


def test_the_models_folder_comes_before_its_parent(folder, monkeypatch):
    assert sources(folder / "onnx/a.onnx") == ["net/notes.json:2"]
    monkeypatch.chdir(folder / "onnx")
    assert sources(Path("a.onnx")) == ["../notes.json:2"]
    Path("notes.json").touch()
    assert sources(Path("a.onnx")) == ["notes.json:2"]


def test_nothing_is_beside_a_deeper_model_or_one_in_memory(folder):
    assert sources(saved(healthy(), folder / "onnx/old/a.onnx")) == sources(healthy()) == []


def test_a_link_has_the_neighbours_of_its_name(folder):
    (folder / "b.onnx").symlink_to(saved(healthy(), Path("blobs/1f").absolute()))
    assert sources(folder / "b.onnx") == ["net/notes.json:2"]


def test_lines_count_from_one(folder):
    with pytest.raises(ValueError, match="count from 1"):
        check(notes, folder / "onnx/a.onnx", options={"line": 0})


@pytest.mark.parametrize("name", ["text", "markdown", "junit", "html"])
def test_reports_for_people_show_the_line(cli, folder, name):
    assert "net/notes.json:2" in cli(folder, "--format", name).out


def test_reports_for_services_lie_on_the_line_and_name_the_model(cli, folder, monkeypatch):
    Path(".git").mkdir()
    monkeypatch.chdir(folder / "onnx")

    def report(name):
        return cli("a.onnx", "--select", "acme", "--format", name).out

    [finding] = json.loads(report("json"))["diagnostics"]
    assert finding["source"] == {"file": "../notes.json", "line": 2}
    assert "file=net/notes.json,line=2,title=acme/notes::net/onnx/a.onnx: " in report("github")
    [item] = json.loads(report("gitlab"))
    assert item["location"] == {"path": "net/notes.json", "lines": {"begin": 2}}
    assert item["description"].startswith("net/onnx/a.onnx: ")
    [result] = json.loads(report("sarif"))["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("net/notes.json", 2)
    assert result["analysisTarget"]["uri"] == "net/onnx/a.onnx"


def test_no_report_replaces_a_companion(cli, folder):
    code, _, err = cli(folder, "--output", "json=net/notes.json")
    assert code == 2 and "will not overwrite" in err
    assert (folder / "notes.json").read_text() == "{\n}\n"


def linted(cli, *changed):
    return json.loads(cli("check", "--changed", *changed, "--format", "json").out)["files"]


def test_a_changed_companion_stands_for_its_models(cli, folder):
    for name in ("b.onnx", "1/model.onnx/model.onnx", "onnx/old/c.onnx", "../other/d.onnx"):
        saved(healthy(), folder / name)
    near = ["net/b.onnx", "net/1/model.onnx/model.onnx", "net/onnx/a.onnx"]
    assert linted(cli, "net/notes.json", "net/b.onnx") == near
    assert linted(cli, "net/notes.json", "--config", 'exclude = ["onnx", "1"]') == near[:1]


@pytest.mark.parametrize("name", ["a.onnx.data", "a.onnx_data", "a.onnx_data_1", "a.contract.json"])
def test_a_file_named_after_a_model_stands_for_it_alone(cli, folder, name):
    saved(healthy(), folder / "onnx/b.onnx")
    (folder / "onnx" / name).touch()
    assert linted(cli, f"net/onnx/{name}") == ["net/onnx/a.onnx"]


def test_a_changed_ensemble_stands_for_its_repository(cli, project):
    models = ["served/a/1/model.onnx", "served/b/1/model.onnx"]
    for name in (*models, "trained/c.onnx"):
        saved(healthy(), project / name)
    write_files(project, {"served/all/config.pbtxt": "", "served/a/config.pbtxt": ""})
    assert linted(cli, "served/all/config.pbtxt") == models
    assert linted(cli, "served/a/config.pbtxt") == models[:1]


def test_a_changed_file_with_no_model_near_passes(cli, project):
    write_files(project, {"web/config.json": "{}"})
    assert cli("check", "--changed", "web/config.json").code == 0
    assert cli("check", "--changed", "web/gone.json").code == 2
