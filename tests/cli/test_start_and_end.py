"""What a run imports, and how its process ends."""

import compileall
import shutil
import subprocess
import sys
from pathlib import Path

import onnxlint
from tests.models import broken, healthy, model, saved

AS_INSTALLED = "from onnxlint.cli.main import main; main()"


def python(code, *args):
    return subprocess.run([sys.executable, "-c", code, *args], capture_output=True, text=True)


def test_a_clean_run_imports_only_what_it_needs(project):
    saved(healthy(), project / "m.onnx")
    code = "import sys; from onnxlint.cli.main import run; run(); print(*sys.modules)"
    modules = set(python(code, "m.onnx", "--no-plugins").stdout.split())
    assert "onnxlint.rules.budget.figures" in modules
    assert not modules & {
        *("onnxlint.targets", "onnxlint.repair", "onnxlint.operators.convolutions"),
        *("msgspec", "rich", "jinja2", "multiprocessing"),
    }


def test_the_command_ends_as_any_program_does(project):
    saved(broken(), project / "m.onnx")
    ran = python(f"import atexit; atexit.register(print, 'ended'); {AS_INSTALLED}", "m.onnx")
    assert ran.returncode == 1 and ran.stdout.endswith("in 1 model\nended\n")


def test_it_finds_the_same_when_installed_as_bytecode_alone(project):
    source = Path(onnxlint.__file__).parent
    package = shutil.copytree(source, project / "onnxlint", ignore=shutil.ignore_patterns("__py*"))
    compileall.compile_dir(package, quiet=1, legacy=True)
    for path in package.rglob("*.py"):
        path.unlink()
    conv = "(float[1,3,8,8] x, float[2,4,1,1] w) => (float[1,2,8,8] y) { y = Conv(x, w) }"
    saved(model(conv), project / "m.onnx")
    ran = python(f"import onnxlint; print(onnxlint.__file__); {AS_INSTALLED}", "m.onnx")
    assert ran.returncode == 1 and ".pyc" in ran.stdout and "expects 4" in ran.stdout


def test_as_a_module_it_runs_nothing_from_the_working_directory(project):
    saved(healthy(), project / "m.onnx")
    for name in ("numpy", "click", "typing"):
        (project / f"{name}.py").write_text("raise SystemExit(9)")
    ran = subprocess.run([sys.executable, "-m", "onnxlint", "m.onnx"], capture_output=True)
    assert (ran.returncode, ran.stderr) == (0, b"")
