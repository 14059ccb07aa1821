import io

import pytest

from onnxlint import Diagnostic, Result
from onnxlint.index.source import Source
from onnxlint.reporters.text import write

FINDING = Diagnostic(
    "m.onnx", "a-rule", "error", "wrong", "mend it", "graph/node[n]", source=Source("net.py", 41)
)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def rendered(*diagnostics, stream=io.StringIO):
    write(Result(("m.onnx", "b.onnx", "c.onnx"), diagnostics), out := stream())
    return out.getvalue()


def test_the_layout():
    assert rendered(FINDING) == (
        "m.onnx\n"
        "  error  a-rule  graph/node[n]  net.py:41\n"
        "    wrong\n"
        "    hint: mend it\n"
        "\n"
        "1 error in 1 of 3 models\n"
    )
    assert rendered() == "No findings in 3 models\n"


@pytest.mark.parametrize(("no_color", "is_coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(monkeypatch, no_color, is_coloured):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", no_color)
    assert ("\x1b[" in rendered(FINDING, stream=Terminal)) == is_coloured


def test_names_from_a_model_stay_text():
    hostile = "\x1b[2J\n::error::x\u202e\x9b"
    out = rendered(Diagnostic("::m", "r", "info", hostile, hostile, hostile, (hostile,)))
    assert out.isascii() and "\x1b" not in out
    assert not any(line.lstrip().startswith("::") for line in out.splitlines())


def test_a_message_that_starts_with_a_name_is_no_workflow_command():
    out = rendered(Diagnostic("m", "r", "info", "::error::x is a custom operator", "", "model"))
    assert not any(line.lstrip().startswith("::") for line in out.splitlines())
