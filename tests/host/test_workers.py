import json
import signal
from pathlib import Path
from unittest.mock import Mock

import pytest

from onnxlint.host import workers
from tests.models import broken, healthy, saved

KILLER = """
import os, signal
from onnxlint import Model, rule

@rule("acme/crash", on=Model)
def crash(model, ctx):
    if model.path.stem in ("m3", "m4"):
        os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture(autouse=True)
def zoo(project):
    for number in range(10):
        saved(broken() if number % 2 else healthy(), project / f"m{number}.onnx")


def test_the_output_is_the_same_for_any_number_of_jobs(cli):
    alone = cli(".", "--format", "json", "--jobs", "1")
    assert len(json.loads(alone.out)["diagnostics"]) == 5
    assert cli(".", "--format", "json", "--jobs", "3") == alone


def test_a_killed_worker_names_its_file_and_the_rest_are_reported(cli):
    Path("crash.py").write_text(KILLER)
    Path(".onnxlint.toml").write_text('plugins = ["crash.py"]')
    code, out, err = cli(".", "--format", "json")
    report = json.loads(out)
    assert code == 2
    assert [each["file"] for each in report["failures"]] == ["m3.onnx", "m4.onnx"]
    assert [each["file"] for each in report["diagnostics"]] == [f"m{n}.onnx" for n in (1, 5, 7, 9)]
    assert "m3.onnx: the process that was linting it was ended by SIGKILL" in err


def test_a_crash_among_many_files_costs_no_other_file(cli, project):
    for number in range(10, 100):
        saved(broken(), project / f"m{number}.onnx")
    Path("crash.py").write_text(KILLER)
    Path(".onnxlint.toml").write_text('plugins = ["crash.py"]')
    report = json.loads(cli(".", "--format", "json", "--jobs", "2").out)
    assert [each["file"] for each in report["failures"]] == ["m3.onnx", "m4.onnx"]
    assert len({each["file"] for each in report["diagnostics"]}) == 94


@pytest.mark.parametrize(("platform", "most"), [("win32", 61), ("linux", 100)])
def test_windows_gets_no_more_workers_than_it_can_wait_on(monkeypatch, platform, most):
    waits = []
    monkeypatch.setattr(workers, "sys", Mock(platform=platform))
    monkeypatch.setattr(workers, "_Worker", lambda _: Mock(paths=[1], finish=lambda: [2]))
    monkeypatch.setattr(workers, "wait", lambda handles: waits.append(len(handles)) or handles)
    assert len(list(workers.lint_in_workers(None, [Path("m.onnx")] * 200, jobs=100))) == 200
    assert max(waits) == most


def test_a_few_small_files_start_no_worker(cli, monkeypatch):
    monkeypatch.setattr("onnxlint.host.workers.lint_in_workers", None)
    assert cli("m0.onnx", "m1.onnx", "m2.onnx").code == 1


@pytest.mark.skipif(not hasattr(signal, "SIGRTMIN"), reason="no real-time signals")
def test_a_signal_without_a_name_is_given_by_its_number(cli):
    Path("crash.py").write_text(KILLER.replace("SIGKILL", "SIGRTMIN + 1"))
    Path(".onnxlint.toml").write_text('plugins = ["crash.py"]')
    code, _, err = cli(".")
    assert code == 2 and f"was ended by signal {signal.SIGRTMIN + 1}" in err
