import os
from typing import NamedTuple

import pytest

from onnxlint.cli.main import run

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


class Ran(NamedTuple):
    code: int
    out: str
    err: str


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
