"""Odd files, streams and folders: a line and exit 2 at worst, never a traceback or a hang."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from onnxlint.reading import wire
from tests.models import broken, healthy, saved, with_weights


@pytest.fixture(autouse=True)
def _model(project):
    saved(healthy(), project / "m.onnx")


def shell(script):
    command = script.replace("onnxlint", f"{shlex.quote(sys.executable)} -m onnxlint")
    return subprocess.run(["sh", "-c", command], capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize(
    "script",
    [
        "echo before >log; (onnxlint m.onnx --output json=/dev/stdout; echo later) >>log",
        "(echo before; onnxlint m.onnx --output json=/dev/stderr; echo later) >log 2>&1",
        "(echo before; onnxlint m.onnx --output json=log; echo later) >log",
        "(echo before >&3; onnxlint m.onnx --output json=/dev/fd/3; echo later >&3) 3>log",
    ],
)
def test_a_stream_is_written_through(script):
    assert shell(script).stderr == ""
    log = Path("log").read_text()
    assert log.startswith("before\n") and '"diagnostics"' in log and log.endswith("}\nlater\n")


def test_a_pipe_in_a_folder_is_passed_over():
    os.mkfifo("f.onnx")
    assert shell("onnxlint .").stdout == "No findings in 1 model\n"


def test_a_model_that_shrinks_is_named_and_the_others_are_checked(cli, monkeypatch):
    saved(with_weights(healthy(), a=np.ones(10**5), b=np.ones(10**5)), Path("big.onnx"))
    saved(broken(), Path("m.onnx"))
    fields = wire.fields

    def truncating(*arguments, **keywords):
        os.truncate("big.onnx", 100)
        return fields(*arguments, **keywords)

    monkeypatch.setattr(wire, "fields", truncating)
    code, out, err = cli("big.onnx", "m.onnx")
    assert code == 2 and "big.onnx became shorter" in err and "type-mismatch" in out


@pytest.mark.parametrize("name", ["loop", "x" * 300, "~nouser/x.json", "m.onnx/x.json"])
@pytest.mark.parametrize(
    "flags", ["--output json=", "--baseline=", "--update-baseline --baseline="]
)
def test_a_path_that_cannot_be_used(cli, name, flags):
    os.symlink("loop", "loop")
    code, _, err = cli("m.onnx", *(flags + name).split())
    assert code == 2 and name[:7] in err and "internal" not in err
    assert sorted(os.listdir()) == ["loop", "m.onnx"] and os.path.islink("loop")


def test_a_deleted_working_directory(cli, project):
    os.mkdir("gone")
    os.chdir("gone")
    os.rmdir(project / "gone")
    code, _, err = cli(project / "m.onnx")
    assert code == 2 and "working directory has been deleted" in err


@pytest.mark.parametrize("command", ["m.onnx", "info m.onnx", "fix m.onnx --dry-run", "rules"])
def test_a_closed_stdout(command):
    ran = shell(f"onnxlint {command} >&-")
    assert ran.returncode == 2 and ran.stderr.endswith("standard output is closed\n")
    assert ran.stderr.count("\n") == 1


def test_a_closed_stdin():
    ran = shell("onnxlint info - <&-")
    assert ran.returncode == 2 and ran.stderr.endswith("standard input is closed\n")


def test_a_closed_stderr_leaves_stdout_clean():
    ran = shell("onnxlint absent.onnx 2>&-")
    assert (ran.returncode, ran.stdout) == (2, "")


def test_a_bug_is_a_line_too(cli, monkeypatch):
    monkeypatch.setattr("onnxlint.cli.check.find_models", lambda *_, **__: 1 / 0)
    code, _, err = cli("m.onnx")
    assert code == 2 and "internal error: ZeroDivisionError" in err
