"""What only a process of its own shows."""

import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import onnxlint
from tests.models import broken, healthy, model, saved

COMMAND = [sys.executable, "-m", "onnxlint"]
SLOW = """
import time
from onnxlint import Model, rule

@rule("acme/slow", on=Model)
def slow(model, ctx):
    print("started", flush=True)
    time.sleep({seconds})
    print("finished", flush=True)
"""


def run(*args, env=None, **keywords):
    environment = os.environ | (env or {})
    return subprocess.run([*COMMAND, *args], capture_output=True, env=environment, **keywords)


def slow_zoo(seconds):
    Path("slow.py").write_text(SLOW.format(seconds=seconds))
    Path(".onnxlint.toml").write_text('plugins = ["slow.py"]')
    for number in range(3):
        saved(healthy(), Path(f"m{number}.onnx"))


def test_version_imports_neither_onnx_nor_numpy():
    ran = run("--version", env={"PYTHONPROFILEIMPORTTIME": "1"}, text=True)
    imported = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
    assert ran.returncode == 0 and onnxlint.__version__ in ran.stdout
    assert "click" in imported and not imported & {"onnx", "numpy"}


def test_standard_input(project):
    ran = run("-", input=broken().SerializeToString())
    assert ran.returncode == 1
    assert ran.stdout.startswith(b"-\n  error  type-mismatch")


def test_an_ascii_terminal_and_a_name_that_is_not_utf8(project):
    saved(model('(float x) => (float y) { ["\u5c42"] y = Reluu(x) }'), Path("caf\udce9.onnx"))
    screen, terminal = pty.openpty()
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    ran = subprocess.run([*COMMAND, "."], stdout=terminal, stderr=subprocess.PIPE, env=environment)
    os.close(terminal)
    shown = os.read(screen, 4096)
    os.close(screen)
    assert (ran.returncode, ran.stderr) == (1, b"")
    assert rb"caf\udce9.onnx" in shown and rb"node[\u5c42]" in shown


@pytest.mark.parametrize("name", ["text", "markdown", "github"])
def test_a_pipe_gets_utf8_in_any_locale(project, name):
    saved(model('(float x) => (float y) { ["\u5c42"] y = Reluu(x) }'), Path("caf\xe9.onnx"))
    Path("na\xefve").mkdir()
    locale = {"PYTHONIOENCODING": "cp1252"}
    report = run(".", "--format", name, env=locale).stdout.decode("utf-8")
    assert "caf\xe9" in report and "\u5c42" in report
    assert "na\xefve" in run("na\xefve", env=locale).stderr.decode("utf-8")


def test_a_closed_pipe_ends_quietly_with_the_same_code(project):
    reader, writer = os.pipe()
    os.close(reader)
    path = saved(broken(), Path("m.onnx"))
    ran = subprocess.run([*COMMAND, path], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (1, b"")


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_ends_quietly(project, jobs):
    slow_zoo(seconds=20)
    with subprocess.Popen(
        [*COMMAND, ".", "--jobs", jobs],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background job ignores Ctrl-C, and its children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stderr.readline().startswith("started")
        os.killpg(process.pid, signal.SIGINT)
        assert process.stderr.read().replace("started", "").strip() == ""
    assert process.returncode == 130


def test_a_long_run_shows_progress_on_a_terminal(project):
    slow_zoo(seconds=0.55)
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run([*COMMAND, "."], stdout=subprocess.PIPE, stderr=terminal, env=environment)
    shown = b""
    os.close(terminal)
    with pytest.raises(OSError), os.fdopen(screen, "rb", buffering=0) as stream:
        while chunk := stream.read(4096):
            shown += chunk
    assert b"Linting" in shown


@pytest.mark.parametrize(
    ("words", "offered"),
    [("onnxlint expl", "explain"), ("onnxlint check --select shapes,valid", "shapes,validity")],
)
def test_shell_completion(words, offered):
    environment = {
        "_ONNXLINT_COMPLETE": "bash_complete",
        "COMP_WORDS": words,
        "COMP_CWORD": str(words.count(" ")),
    }
    assert f"plain,{offered}" in run(env=environment, text=True).stdout.splitlines()
