"""A team adopts onnxlint: the built wheel, a new repository, and the manual's own snippets."""

import json
import os
import subprocess
import sysconfig
import venv

import numpy as np
import pytest
from junitparser import JUnitXml
from sarif_pydantic import Sarif

from tests.doc_snippets import ROOT, blocks, files, write_files
from tests.models import broken, model, saved, with_weights


@pytest.fixture
def shell(tmp_path):
    """Runs a script in `tmp_path / "zoo"`, where the only onnxlint is the wheel's."""
    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    subprocess.run(["uv", "build", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    [wheel] = tmp_path.glob("*.whl")
    subprocess.run(["uv", "pip", "install", "--python", home, "--no-deps", wheel], check=True)
    # This lends the dependencies, but not the .pth file that makes the checkout importable.
    [packages] = home.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    env = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "PYTHON"))} | {
        "PATH": f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PRE_COMMIT_HOME": str(tmp_path / "pre-commit"),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
    }
    (tmp_path / "zoo").mkdir()

    def run(script, code=0):
        ran = subprocess.run(
            ["sh", "-ec", script], cwd=tmp_path / "zoo", env=env, capture_output=True, text=True
        )
        assert ran.returncode == code, ran.stdout + ran.stderr
        return ran.stdout + ran.stderr

    assert run("python -c 'import onnxlint; print(onnxlint.__file__)'").startswith(str(home))
    return run


def classifier(classes=10, kernel=3):
    proto = model(f"""(float[N,3,8,8] x) => (float[N,{classes},{9 - kernel},{9 - kernel}] y) {{
        [stem] y = Conv<kernel_shape = [{kernel}, {kernel}]>(x, w) }}""")
    filters = np.random.default_rng(0).normal(size=(classes, 3, kernel, kernel))
    return with_weights(proto, w=filters.astype("float32"))


def test_the_journey(shell, tmp_path):
    zoo = tmp_path / "zoo"
    saved(broken(), zoo / "models/legacy.onnx")
    saved(classifier(), zoo / "models/net.onnx")
    shell("git init -q; git config user.name test; git config user.email test@example.invalid")

    # An old fault goes in the baseline, and the first commit passes the hook.
    assert "type-mismatch" in shell("onnxlint models", code=1)
    recipes = files("ci.md")
    write_files(
        zoo, {name: recipes[name] for name in (".onnxlint.toml", ".pre-commit-config.yaml")}
    )
    shell(blocks("ci.md", "sh")[0])
    assert "1 suppressed" in shell("python -m pre_commit install; git add .; git commit -m Adopt")

    def blocked():
        output = shell("git add .; git commit -m Change", code=1)
        assert shell("git log --format=%s") == "Adopt\n"
        return output

    # A new fault is blocked, even of the same rule and in the same model.
    worse = broken()
    worse.graph.node.add(name="again", op_type="Mul", input=["x", "n"], output=["z"])
    saved(worse, zoo / "models/legacy.onnx")
    output = blocked()
    assert "type-mismatch  graph/node[again]" in output and "node[sum]" not in output
    shell("git reset --hard")

    # So is a sound model with another output size.
    saved(classifier(classes=12), zoo / "models/net.onnx")
    assert "broken-contract  graph/output[y]" in blocked()
    shell("git reset --hard")

    # And so is one that breaks the team's own rule.
    guide = files("plugins.md")
    guide[".onnxlint.toml"] = recipes[".onnxlint.toml"] + guide[".onnxlint.toml"]
    write_files(zoo, {name: guide[name] for name in (".onnxlint.toml", "lint/acme_rules.py")})
    saved(classifier(kernel=7), zoo / "models/wide.onnx")
    assert "acme/large-kernel  graph/node[stem]" in blocked()

    # One run gives all five reports.
    rule = "acme/large-kernel"
    assert f"::error file=models/wide.onnx,title={rule}::" in shell(
        blocks("reports.md", "sh")[0], 1
    )
    [run] = Sarif.model_validate_json((zoo / "onnxlint.sarif").read_text()).runs
    assert [result.rule_id for result in run.results] == [rule]
    gitlab = json.loads((zoo / "code-quality.json").read_text())
    assert [item["check_name"] for item in gitlab] == [rule]
    suites = JUnitXml.fromfile(str(zoo / "junit.xml"))
    assert [case.name for suite in suites for case in suite if not case.is_passed] == [rule]
    assert f"`{rule}` at `graph/node[stem]`" in (zoo / "summary.md").read_text()
