from pathlib import Path

import onnx
import pytest

import onnxlint
from tests.models import broken, healthy, saved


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


@pytest.mark.parametrize(("name", "target"), [("zoo", "gone"), ("v1.2", "gone"), ("zoo", "zoo")])
def test_a_dangling_link_that_may_be_a_folder_is_an_error(cli, project, name, target):
    saved(healthy(), project / "a.onnx")
    Path(name).symlink_to(target)
    code, _, err = cli(".")
    assert code == 2 and f"cannot search {name}: the link leads nowhere" in err
    assert cli(".", "--config", f"exclude = ['{name}/']").code == 0
    assert cli("a.onnx").code == 0


@pytest.mark.parametrize("name", ["vocab.json", ".cache"])
def test_a_dangling_link_that_would_not_be_searched_is_passed_over(cli, project, name):
    saved(healthy(), project / "a.onnx")
    Path(name).symlink_to("gone")
    assert cli(".").code == 0


def test_a_dangling_link_fails_and_the_rest_is_checked(cli, project):
    saved(healthy(), project / "a.onnx")
    Path("b.onnx").symlink_to("gone")
    code, out, err = cli(".")
    assert code == 2
    assert "1 could not be checked" in out
    assert "cannot read b.onnx" in err


def test_a_linked_folder_is_searched_and_circles_end(cli, project):
    saved(healthy(), project / "models/a.onnx")
    saved(broken(), project / "store/b.onnx")
    saved(broken(), project / "outside.onnx")
    Path("models/linked").symlink_to("../store")
    Path("store/back").symlink_to("../models")
    Path("store/up").symlink_to("..")
    result = onnxlint.lint("models")
    assert (result.files, result.exit_code()) == (("models/a.onnx", "models/linked/b.onnx"), 1)
    Path(".onnxlint.toml").write_text('exclude = ["linked/"]')
    assert cli("models").code == 0


def test_links_to_links_do_not_multiply(project):
    saved(healthy(), project / "30/a.onnx")
    for level in range(30):
        Path(str(level)).mkdir()
        for name in "xy":
            Path(str(level), name).symlink_to(f"../{level + 1}")
    assert len(onnxlint.lint("0").files) == 2


@pytest.mark.parametrize(
    "arguments",
    [["."], ["new.onnx"], ["--changed", "new.onnx"], ["--changed", "old.contract.json"]],
)
def test_a_contract_whose_model_was_renamed_is_a_finding(cli, project, arguments):
    cli("lock", saved(healthy(), Path("old.onnx")))
    Path("old.onnx").rename("new.onnx")
    Path("old.txt").write_text("Notes are no model.")
    code, out, _ = cli(*arguments)
    assert code == 1 and "old.contract.json" in out and "no model of its name" in out
    Path("old.contract.json").rename("new.contract.json")
    assert cli(".").code == 0


def test_contracts_that_are_no_orphans(cli, project):
    saved(healthy(), Path("a.onnx"))
    Path("text.onnxtxt").write_text(onnx.printer.to_text(healthy()))
    cli("lock", "text.onnxtxt", saved(healthy(), Path("odd.bin")), saved(healthy(), Path("x.onnx")))
    Path("x.onnx").unlink()
    Path("token.contract.json").write_text('{"abi": []}')
    Path(".onnxlint.toml").write_text('exclude = ["x.contract.json"]')
    assert onnxlint.lint(".").files == ("a.onnx",)
    assert "No findings in 1 model" in cli("--changed", "text.contract.json").out
