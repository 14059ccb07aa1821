"""docs/plugins.md, followed from top to bottom."""

import os
import subprocess
import sys

import pytest

from tests.doc_snippets import blocks, files, write_files

PAGE = "plugins.md"


@pytest.fixture(autouse=True)
def _written(project):
    write_files(project, files(PAGE))


def python(*args):
    return subprocess.run([sys.executable, "-m", *args], capture_output=True, text=True)


def assert_prints_as_shown(session):
    command, _, shown = session.removeprefix("$ ").partition("\n")
    ran = python(*command.split())
    assert (ran.stdout, ran.stderr) == (shown, "")


def test_the_rule_in_one_file(at_home):
    assert python(*blocks(PAGE, "sh")[0].split()).returncode == 0
    assert_prints_as_shown(blocks(PAGE, "console")[0])


def test_its_tests():
    assert "2 passed" in python(*blocks(PAGE, "sh")[1].split()).stdout


def test_the_package(project, monkeypatch):
    install = ["uv", "pip", "install", "--python", sys.executable, "--no-deps", "--target", "site"]
    subprocess.run([*install, "./lint"], check=True)
    monkeypatch.setenv("PYTHONPATH", str(project / "site"), prepend=os.pathsep)
    config = project / ".onnxlint.toml"
    config.write_text(config.read_text().partition("\n")[2])
    assert_prints_as_shown(blocks(PAGE, "console")[1])

    model = project / "stem.onnxtxt"
    model.write_text(model.read_text().replace("Conv<", "Conv<group = 3, "))
    model.write_text(model.read_text().replace("[8,3,", "[9,1,").replace("[1,8,", "[1,9,"))
    assert "no grouped convolution" in python("onnxlint", model, "--target", "acme-npu").stdout
    ran = python("onnxlint", model, "--target", "acme-dsp@1.0", "--target", "acme-server")
    assert "it has no groups" in ran.stdout and "graph/input[w]" in ran.stdout
    assert (ran.stderr, "acme-server" in ran.stdout) == ("", False)
