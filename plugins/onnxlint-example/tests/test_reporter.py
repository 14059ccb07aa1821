import csv
import io
import subprocess
import sys

from onnxlint_example.reporter import write

from onnxlint import Diagnostic, Result


def test_the_installed_format(tmp_path):
    (tmp_path / "empty.onnx").touch()
    command = [sys.executable, "-m", "onnxlint", "empty.onnx", "--format", "csv"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    [row] = csv.DictReader(io.StringIO(ran.stdout))
    assert (ran.returncode, row["file"], row["rule"]) == (1, "empty.onnx", "not-a-model")


def test_names_stay_text():
    finding = Diagnostic("a.onnx", "a/b", "error", "=1+1,\n\x1b", "", "model")
    write(Result(diagnostics=(finding,)), out := io.StringIO())
    [row] = csv.DictReader(io.StringIO(out.getvalue()))
    assert row["message"] == r"'=1+1,\n\x1b"
