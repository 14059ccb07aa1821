import json
import sys

import pytest

from onnxlint.cli.main import run
from tests.models import broken, healthy, saved, with_metadata


def saved_with(path, **entries):
    return saved(with_metadata(broken(), **entries), path)


@pytest.mark.parametrize("value", ['{"a": [1,\r\n 2]}', "", " 猫\x1b[0m\n", "x" * 100_000], ids=len)
def test_a_value_is_printed_exactly(tmp_path, capsysbinary, value):
    assert run(["metadata", str(saved_with(tmp_path / "m.onnx", k=value)), "k"]) == 0
    assert capsysbinary.readouterr() == (value.encode() + b"\n", b"")


def test_a_terminal_gets_no_control_codes(cli, project, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    ran = cli("metadata", saved_with(project / "m.onnx", k="a\x1b[2J\nb"), "k")
    assert ran.out == "a\\x1b[2J\nb\n"


def test_bytes_that_are_not_utf8_are_kept(tmp_path, capsysbinary):
    path = saved_with(tmp_path / "m.onnx", k="@@@")
    path.write_bytes(path.read_bytes().replace(b"@@@", b"\xff\xfe\x00"))
    assert run(["metadata", str(path), "k"]) == 0
    assert capsysbinary.readouterr().out == b"\xff\xfe\x00\n"


def test_without_a_key_all_entries_are_json(cli, project):
    ran = cli("metadata", saved_with(project / "m.onnx", b="1", a="\x1b\x9b"))
    assert list(json.loads(ran.out).items()) == [("b", "1"), ("a", "\x1b\x9b")]
    assert ran.out.isascii() and "\x1b" not in ran.out
    assert cli("metadata", saved(healthy(), project / "m.onnx")).out == "{}\n"


def test_a_missing_key_lists_the_keys(cli, project):
    ran = cli("metadata", saved_with(project / "m.onnx", labels="", author=""), "label")
    assert (ran.code, ran.out) == (1, "")
    assert ran.err.endswith('did you mean "labels"? Its keys:\n  labels\n  author\n')
    assert "nor any other" in cli("metadata", saved(healthy(), project / "m.onnx"), "label").err
