import json
import sys
from pathlib import Path

import pytest

import onnxlint
from tests.models import healthy, saved

pytestmark = pytest.mark.usefixtures("at_home")

COMMANDS = [
    *("m.onnx", "fix m.onnx --dry-run", "targets", "info m.onnx", "graph m.onnx", "lock m.onnx"),
    *("diff m.onnx m.onnx", "rules", "explain dead-node", "m.onnx --config fail-on='info'"),
]


def ran_it():
    return Path("ran").exists()


@pytest.fixture(autouse=True)
def _downloaded(project):
    saved(healthy(), project / "m.onnx")
    Path("stranger.py").write_text(f"open({str(project / 'ran')!r}, 'w').close()")
    Path(".onnxlint.toml").write_text('plugins = ["stranger.py"]')


@pytest.mark.parametrize("command", COMMANDS)
def test_no_command_runs_a_found_plugin_before_its_folder_is_trusted(cli, project, command):
    code, out, err = cli(*command.split())
    assert (code, out, err.count("\n"), ran_it()) == (2, "", 1, False)
    assert f"`onnxlint trust {project}`" in err
    assert cli("trust").code == 0
    assert (cli(*command.split()).code, ran_it()) == (0, True)


@pytest.mark.parametrize("name", ["stranger.py", "stranger"])
@pytest.mark.parametrize("file", [".onnxlint.toml", "pyproject.toml"])
def test_nor_does_the_library_from_any_file_or_folder(project, monkeypatch, file, name):
    Path(".onnxlint.toml").unlink()
    Path(file).write_text(f'[tool.onnxlint]\nplugins = ["{name}"]')
    Path("onnx").mkdir()
    monkeypatch.chdir("onnx")
    with pytest.raises(onnxlint.Error, match="onnxlint trust"):
        onnxlint.lint(healthy())
    assert not (project / "ran").exists()


def test_an_installed_plugin_does_not_open_the_folder_to_imports(project):
    onnxlint.lint("m.onnx", isolated=True, plugins=["json"])
    assert str(project) not in sys.path


@pytest.mark.parametrize(
    ("flags", "runs"),
    [
        ("--config .onnxlint.toml", True),
        ("--config plugins=['stranger.py']", True),
        ("--config plugins=[]", False),
        ("--isolated", False),
        ("--no-plugins", False),
    ],
)
def test_what_the_user_names_needs_no_trust(cli, flags, runs):
    assert (cli("m.onnx", *flags.split()).code, ran_it()) == (0, runs)


@pytest.mark.parametrize(
    ("name", "value", "code"), [("CI", "true", 0), ("PRE_COMMIT", "1", 0), ("CI", "false", 2)]
)
def test_nor_does_ci_or_pre_commit(cli, monkeypatch, name, value, code):
    monkeypatch.setenv(name, value)
    assert cli("m.onnx").code == code


def test_trust_does_not_reach_into_subfolders(cli, project):
    cli("trust", project.parent)
    assert cli("m.onnx").code == 2
    (project.parent / "link").symlink_to(project)
    cli("trust", project.parent / "link")
    assert cli("m.onnx").code == 0


def test_init_trusts_only_a_file_that_it_writes(cli):
    assert (cli("init").code, cli("m.onnx").code) == (2, 2)
    Path(".onnxlint.toml").unlink()
    assert cli("init").code == 0
    Path(".onnxlint.toml").write_text('plugins = ["stranger.py"]')
    assert (cli("m.onnx").code, ran_it()) == (0, True)


def test_a_folder_cannot_vouch_for_itself(cli, project, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", "")
    Path("onnxlint").mkdir()
    Path("onnxlint/trusted.json").write_text(json.dumps({"version": 1, "folders": [str(project)]}))
    assert cli("m.onnx").code == 2


@pytest.mark.parametrize("content", ["{", '{"version": 1, "folders": "/"}', '{"version": 2}'])
def test_a_record_that_cannot_be_read_is_left_alone(cli, at_home, content):
    cli("trust")
    [record] = at_home.rglob("trusted.json")
    assert json.loads(record.read_text()) == {"version": 1, "folders": [str(Path.cwd())]}
    record.write_text(content)
    for ran in (cli("trust"), cli("m.onnx")):
        assert ran.code == 2 and "trusted.json" in ran.err
    assert record.read_text() == content
