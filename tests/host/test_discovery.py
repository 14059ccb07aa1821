from pathlib import Path

import onnxlint
from tests.models import healthy, saved


def test_what_a_search_skips(project):
    kept = ["B.ONNX", "a.onnx", "sub dir/mod\u00e8le \u6a21\u578b.onnx"]
    skipped = ["._a.onnx", "a.onnx.data", ".git/x.onnx", "env/x.onnx", "old/x.onnx", "x.tmp.onnx"]
    for name in kept + skipped:
        saved(healthy(), project / name)
    Path("env/pyvenv.cfg").touch()
    Path("loop").symlink_to(".")
    Path(".onnxlint.toml").write_text('exclude = ["old/", "*.tmp.onnx"]')
    assert list(onnxlint.lint(".").files) == kept
    named = onnxlint.lint(["old/x.onnx", "./a.onnx", project / "a.onnx"])
    assert named.files == ("old/x.onnx", "a.onnx")


def test_finding_no_model_is_a_failure(cli):
    assert cli(".") == (2, "", "onnxlint: error: found no .onnx file in .\n")


def test_a_missing_path_gets_the_nearest_name(cli, project):
    saved(healthy(), project / "model.onnx")
    code, _, err = cli("modle.onnx")
    assert code == 2
    assert "did you mean model.onnx?" in err


def test_a_dangling_link_fails_and_the_rest_is_checked(cli, project):
    saved(healthy(), project / "a.onnx")
    Path("b.onnx").symlink_to("gone")
    code, out, err = cli(".")
    assert code == 2
    assert "1 could not be checked" in out
    assert "cannot read b.onnx" in err
