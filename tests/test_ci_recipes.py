"""action.yml, .pre-commit-hooks.yaml and the recipes of docs/ci.md."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from pre_commit.clientlib import load_config, load_manifest

from tests.doc_snippets import ROOT, blocks, files, write_files
from tests.models import broken, saved

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}
WORKFLOW = ".github/workflows/onnxlint.yml"


def run_step(name, inputs, **env):
    """As a runner would. `env` has the runner's own variables, and the outputs of other steps."""
    given = {key: spec["default"] for key, spec in ACTION["inputs"].items()} | inputs
    for variable, expression in STEPS[name]["env"].items():
        if match := re.fullmatch(r"\$\{\{ inputs\.(\S+) }}", expression):
            env[variable] = given[match[1]]
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[name]["run"]]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True)


def lint(**inputs):
    command = str(Path(sys.executable).with_name("onnxlint"))
    return run_step("lint", inputs, ONNXLINT=command, GITHUB_STEP_SUMMARY="summary.md")


def test_no_expression_is_pasted_into_a_script():
    assert not any("${{" in step.get("run", "") for step in STEPS.values())


def test_no_action_runs_on_node_20():
    first_on_node_24 = {
        "actions/checkout": 5,
        "actions/setup-python": 6,
        "github/codeql-action/upload-sarif": 4,
    }
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("plugins/*/README.md")]
    text = "".join(path.read_text("utf-8") for path in (ROOT / "action.yml", *pages))
    used = re.findall(r"uses: (\S+)@v(\d+)", text)
    assert {name for name, _ in used} == first_on_node_24.keys()
    assert [name for name, major in used if int(major) < first_on_node_24[name]] == []


def test_the_action_annotates_summarizes_and_fails(project):
    saved(broken(), project / "a.onnx")
    ran = lint()
    assert ran.returncode == 1 and ran.stdout.startswith("::error file=a.onnx,")
    assert "type-mismatch" in (project / "summary.md").read_text()


def test_the_action_takes_its_inputs_as_text(project):
    names = ["my models/a.onnx", "$(touch ran); *.onnx", "--b.onnx"]
    for name in names:
        saved(broken(), project / name)
    inputs = {"paths": "\n".join(names) + "\n\n", "args": "--fail-on\nnever", "sarif-file": "a b"}
    ran = lint(**inputs)
    assert (ran.returncode, ran.stdout.count("::error")) == (0, 3)
    assert (project / "a b").exists() and not (project / "ran").exists()


def test_the_action_installs_itself_and_the_plugins_in_one_command(project):
    mock = project / "python"  # It plays both `python -m venv` and the new environment's pip.
    mock.write_text(
        '#!/bin/sh\n[ -n "$LD_LIBRARY_PATH" ] || exit 127\n'  # As on a self-hosted runner.
        'if [ "$2" = venv ]; then mkdir -p "$4/bin"; cp "$0" "$4/bin"\n'
        'else printf "%s\\n" "$@"; fi\n'
    )
    mock.chmod(0o755)
    runner = {"RUNNER_TEMP": "tmp", "GITHUB_ACTION_PATH": "/action", "GITHUB_OUTPUT": "outputs"}
    runner["LD_LIBRARY_PATH"] = ""
    ran = run_step("install", {"plugins": "./my plugin\nacme>=2\n"}, PYTHON=str(mock), **runner)
    assert ran.stdout.endswith("--\n/action\n./my plugin\nacme>=2\n")
    assert (
        project / "outputs"
    ).read_text() == f"command=tmp/onnxlint/bin/onnxlint\nlibraries={project}/../lib\n"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_the_workflow_passes_actionlint(project):
    # As a local action, so that its inputs are checked too.
    workflow = files("ci.md")[WORKFLOW].replace("OWNER/onnxlint@REVISION", "./action")
    write_files(project, {WORKFLOW: workflow, "action/action.yml": yaml.safe_dump(ACTION)})
    (project / ".git").mkdir()
    ran = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")


def test_the_gitlab_job_writes_the_reports_that_it_declares(cli, project):
    job = yaml.safe_load(files("ci.md")[".gitlab-ci.yml"])["onnxlint"]
    saved(broken(), project / "models/a.onnx")
    assert cli(*shlex.split(job["script"][0])[1:]).code == 1
    for report in job["artifacts"]["reports"].values():
        assert "type-mismatch" in (project / report).read_text()


def test_the_published_hook_is_the_one_that_the_recipes_use(project):
    [hook] = load_manifest(ROOT / ".pre-commit-hooks.yaml")
    remote, local = blocks("ci.md", "yaml")[:2]
    write_files(project, {"remote.yaml": remote, "local.yaml": local})
    assert load_config("remote.yaml")["repos"][0]["hooks"][0]["id"] == hook["id"]
    [twin] = load_config("local.yaml")["repos"][0]["hooks"]
    for key in ("entry", "files", "types", "require_serial"):
        assert twin[key] == hook[key]
    seen = ["a/B.ONNX", "b.onnx.data", "a/config.pbtxt", "tokenizer_config.json", "a/vocab.txt"]
    seen += ["b.onnx_data", "b.onnx_data_12", "model_index.json", "a/special_tokens_map.json"]
    passed_over = ["tsconfig.json", "requirements.txt", "b.onnx.py", "b.onnx_data_notes"]
    assert [name for name in seen + passed_over if re.search(hook["files"], name)] == seen
