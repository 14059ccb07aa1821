import os
from typing import NamedTuple

import pytest

from onnxlint.cli.main import run

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


class Ran(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def _as_in_ci(monkeypatch, tmp_path_factory):
    """A test's configuration may name plugins, and the user's own settings are left alone."""
    monkeypatch.setenv("CI", "true")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.getbasetemp() / "settings"))


@pytest.fixture
def at_home(monkeypatch, tmp_path_factory):
    """Outside CI, as a user who has trusted no folder yet."""
    for name in ("CI", "PRE_COMMIT"):
        monkeypatch.delenv(name, raising=False)
    home = tmp_path_factory.mktemp("home")
    for name in ("HOME", "APPDATA", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(home))
    return home


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(project, capsys):
    """Runs a command line in this process, in `project`."""

    def invoke(*args):
        code = run([str(arg) for arg in args])
        return Ran(code, *capsys.readouterr())

    return invoke
