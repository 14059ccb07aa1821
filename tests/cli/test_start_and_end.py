"""What a run imports, and how its process ends."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.models import broken, healthy, saved

AS_INSTALLED = "from onnxlint.cli.main import main; main()"
# Python drops a module's variables only if it ends in full.
WITNESS = """
import os
class Witness:
    def __del__(self, write=os.write):
        write(2, b"ended in full")
os.witness = Witness()
"""


def python(code, *args):
    return subprocess.run([sys.executable, "-c", code, *args], capture_output=True, text=True)


def test_a_clean_run_imports_only_what_it_needs(project):
    saved(healthy(), project / "m.onnx")
    code = "import sys; from onnxlint.cli.main import run; run(); print(*sys.modules)"
    modules = set(python(code, "m.onnx", "--no-plugins").stdout.split())
    assert "onnxlint.rules.budget.figures" in modules
    assert not modules & {
        *("onnxlint.describe", "onnxlint.interface.compatibility", "onnxlint.targets"),
        *("onnxlint.inference.control_flow", "onnxlint.symbolic.periods"),
        *("msgspec", "rich", "jinja2", "multiprocessing"),
    }


@pytest.mark.parametrize(("build", "code"), [(healthy, 0), (broken, 1)])
def test_the_command_ends_at_once_with_its_report_and_code(project, build, code):
    saved(build(), project / "m.onnx")
    ran = python(WITNESS + AS_INSTALLED, "m.onnx", "--no-plugins")
    assert (ran.returncode, ran.stderr) == (code, "")
    assert ran.stdout.endswith("in 1 model\n")


def test_a_file_that_a_plugin_leaves_open_is_written(project):
    saved(healthy(), project / "m.onnx")
    Path("logs.py").write_text("import os; os.log = open('log', 'w'); os.log.write('loaded')")
    Path(".onnxlint.toml").write_text('plugins = ["logs.py"]')
    assert python(WITNESS + AS_INSTALLED, "m.onnx").stderr == "ended in full"
    assert Path("log").read_text() == "loaded"


def test_a_program_that_runs_the_module_ends_in_its_own_way(project):
    saved(broken(), project / "m.onnx")
    code = "import runpy\ntry: runpy.run_module('onnxlint', None, '__main__')\nfinally: exit(7)"
    assert python(code, "m.onnx", "--no-plugins").returncode == 7
