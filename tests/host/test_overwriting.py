"""No output is a file that the run reads, or replaces a file of another kind."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest

from tests.models import broken, healthy, saved, with_weights

PLUGIN = """
from pathlib import Path
from onnxlint import Model, Reporter, rule

@rule("acme/slow", on=Model)
def slow(model, ctx, *, table: Path | None = None): ...

def headed(result, out): print("[", "files", *result.files, sep="\\n", file=out)
def signed(result, out): print(*result.files, file=out)
def onnxlint_reporters():
    return [Reporter("headed", headed), Reporter("signed", signed, signature=r".*onnx$")]
"""
CONFIG = """
plugins = ["ours.py"]
target-files = ["npu.toml"]
baseline = "accepted.json"
[[overrides]]
files = ["m.onnx"]
rules."acme/slow".table = "slow.txt"
"""


def export(name, data):
    proto = with_weights(healthy(), w=np.ones(2000))
    onnx.save(proto, name, save_as_external_data=True, location=data)


@pytest.fixture(autouse=True)
def _repository(cli):
    export("m.onnx", "weights.bin")
    export("n.onnx", "n.bin")
    cli("lock", "m.onnx")
    os.symlink("weights.bin", "link")
    Path("ours.py").write_text(PLUGIN)
    Path("npu.toml").write_text("")
    Path("slow.txt").write_text("Einsum")
    Path("accepted.json").write_text('{"version": 1, "findings": []}')
    Path(".onnxlint.toml").write_text(CONFIG)


def contents():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.mark.parametrize(
    "output",
    [
        *("m.onnx", "weights.bin", "link", "m.contract.json", "n.contract.json", "x.onnx.data"),
        *(".onnxlint.toml", "accepted.json", "npu.toml", "ours.py", "slow.txt"),
    ],
)
def test_a_report_replaces_no_input(cli, output):
    before = contents()
    code, _, err = cli("m.onnx", "n.onnx", "--select", "file", "--output", f"json={output}")
    assert (code, contents()) == (2, before)
    assert f"overwrite {output}" in err


def test_a_model_under_any_name_is_spared(cli):
    os.rename("n.onnx", "n.pb")
    code, _, err = cli("n.pb", "--output", "json=./n.pb")
    assert code == 2 and "which is a model" in err


FORMATS = ["text", "json", "sarif", "github", "gitlab", "junit", "markdown", "html"]
FORMATS += ["headed", "signed"]


@pytest.mark.parametrize("name", FORMATS)
def test_an_earlier_report_is_replaced(cli, name):
    saved(healthy(), Path("good.onnx"))
    saved(broken(), Path("bad.onnx"))
    Path("report").touch()
    for models in (["good.onnx"], ["bad.onnx"], ["good.onnx", "bad.onnx"], ["good.onnx"]):
        _, out, err = cli(*models, "--format", name, "--output", f"{name}=report")
        assert (err, Path("report").read_text()) == ("", out)


@pytest.mark.parametrize("name", FORMATS)
def test_a_report_replaces_nothing_else(cli, name):
    np.savez("sample.npz", x=np.ones(4))
    os.rename("n.onnx", "n.pb")
    os.symlink("n.pb", "latest")
    Path("tokenizer.json").write_text('{\n  "version": 1,\n  "vocab": []\n}')
    Path("labels.json").write_text('[\n  "cat"\n]')
    Path("notes.md").write_text("## onnxlint\n\nRun it before each release.")
    other = "json" if name != "json" else "sarif"
    cli("m.onnx", "--output", f"{other}=other")
    before = contents()
    for path in ("n.bin", "latest", "sample.npz", *Path().glob("[tln]*.*"), "other"):
        code, _, err = cli("m.onnx", "--select", "file", "--output", f"{name}={path}")
        assert (code, contents()) == (2, before)
        assert f"will not overwrite {path}" in err


def test_a_read_only_report_stays(cli):
    cli("m.onnx", "--output", "json=report.json")
    Path("report.json").chmod(0o444)
    before = contents()
    code, _, err = cli("n.onnx", "--output", "json=report.json")
    assert (code, contents()) == (2, before) and "read-only" in err


@pytest.mark.parametrize("output", [".onnxlint.toml", "slow.txt"])
def test_a_repaired_model_replaces_no_input(cli, output):
    before = contents()
    code, _, err = cli("fix", "m.onnx", "-o", output)
    assert (code, contents()) == (2, before)
    assert "configuration" in err


def test_data_behind_a_link_is_not_called_another_models(cli):
    for folder in ("blobs", "snap"):
        os.mkdir(folder)
    for name in ("m.onnx", "weights.bin"):
        os.rename(name, f"blobs/{len(name)}")
        os.symlink(f"../blobs/{len(name)}", f"snap/{name}")
    code, _, err = cli("fix", "snap/m.onnx", "--select", "file", "-o", "snap/fixed.onnx")
    assert code == 2 and "is a link that leads out" in err and "another folder" in err
    assert cli("fix", "snap/m.onnx", "--select", "file", "-o", "out/fixed.onnx").code == 0
    assert Path("out/weights.bin").read_bytes() == Path("snap/weights.bin").read_bytes()
