import json

import pytest

from onnxlint.phrases import as_json, byte_size, listed, printable


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("acme::Block \u5c42", "acme::Block \u5c42"),
        ("a\nb\x1b[2J\u202e", r"a\nb\x1b[2J\u202e"),
        (" ::error::x", r" \x3a:error::x"),
        ("x ##[error]y", r"x ##\x5berror]y"),
    ],
)
def test_printable(text, shown):
    assert printable(text) == shown


def test_json_keeps_its_text_and_holds_no_log_command():
    written = as_json(["##[error]x"])
    assert json.loads(written) == ["##[error]x"]
    assert "##[" not in written


def test_long_lists_are_cut_off():
    assert [listed("abcd"[:n], most=3) for n in (1, 2, 4)] == ["a", "a and b", "a, b, c and 1 more"]


def test_byte_sizes():
    assert [byte_size(n) for n in (1, 1536, 2**30)] == ["1 byte", "1.5 KiB", "1.0 GiB"]
