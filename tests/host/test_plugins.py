import json
import sys
from pathlib import Path

import pytest

from tests.models import broken, healthy, saved

RULE = '''
from onnxlint import Node, rule

@rule("acme/no-relu", on=Node, ops=["Relu"], severity="error", aliases=["acme/relu"])
def no_relu(node, ctx, *, word: str = "found"):
    """Relu is not wanted."""
    print("debugging")
    ctx.report(node, word)
'''


@pytest.fixture
def plugin(project):
    saved(healthy(), project / "m.onnx")

    def write(source, config=""):
        Path("rules.py").write_text(source)
        Path(".onnxlint.toml").write_text(f'plugins = ["./rules.py"]\n{config}')

    return write


def test_a_local_rule_with_an_option_under_its_alias(cli, plugin):
    plugin(RULE, '[rules."acme/relu"]\nword = "seen"')
    code, out, err = cli("m.onnx", "--format", "json")
    [finding] = json.loads(out)["diagnostics"]
    assert (code, finding["rule"], finding["message"]) == (1, "acme/no-relu", "seen")
    assert err == "debugging\n"
    assert "Relu is not wanted." in cli("explain", "acme/no-relu").out


@pytest.mark.parametrize(
    "flags",
    [["--ignore", "acme/*"], ["--ignore", "acme"], ["--ignore", "acme/relu"], ["--no-plugins"]],
)
def test_turning_it_off(cli, plugin, flags):
    plugin(RULE, 'extend-select = ["acme/*", "acme"]\n[rules."acme/relu"]\nword = "seen"')
    assert cli("m.onnx", *flags).code == 0


def test_an_entry_point(cli, project, monkeypatch):
    saved(healthy(), project / "m.onnx")
    Path("installed_rules.py").write_text(RULE)
    (metadata := Path("acme-1.dist-info")).mkdir()
    (metadata / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[onnxlint]\nacme = installed_rules\n")
    monkeypatch.syspath_prepend(project)
    assert "acme/no-relu" in cli("m.onnx").out
    assert cli("m.onnx", "--no-plugins").code == 0


def test_hooks_register_rules_and_a_reporter_that_collects(cli, plugin):
    plugin("""
from onnxlint import Model, Reporter, hookimpl, rule

@hookimpl
def onnxlint_rules():
    return [rule("acme/a", on=Model)(lambda model, ctx: ctx.report(model, "m"))]

def onnxlint_reporters():
    write = lambda result, out: print(result.collected["count"], file=out)
    return [Reporter("count", write, lambda model, found: (len(model.nodes()), len(found)))]
""")
    assert cli("m.onnx", "--format", "count") == (0, "{'m.onnx': (1, 1)}\n", "")


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("import not_installed", "No module named 'not_installed'"),
        ("def broken(:", "SyntaxError"),
        ("raise SystemExit(0)", "did not load"),
        ("def onnxlint_rule(): ...", "unknown hook 'onnxlint_rule'"),
        ("def onnxlint_rules(): return [1]", "must return a list of Rule"),
        (RULE.replace("acme/no-relu", "no-relu"), "needs a vendor"),
        (RULE + "first = no_relu" + RULE, "two plugins define"),
    ],
)
def test_a_plugin_that_does_not_load(cli, plugin, source, complaint):
    plugin(source)
    code, _, err = cli("m.onnx")
    assert code == 2
    assert complaint in err


def test_a_rule_that_raises_fails_the_run_and_hides_nothing(cli, plugin):
    plugin(RULE.replace('print("debugging")', "1 / 0").replace('["Relu"]', '["Add"]'))
    saved(broken(), Path("m.onnx"))
    code, out, err = cli("m.onnx")
    assert code == 2
    assert "type-mismatch" in out
    assert "acme/no-relu failed at graph/node[sum]: ZeroDivisionError" in err
    assert "rules.py:7" in err


def test_a_reporter_that_raises(cli, plugin):
    plugin("""
from onnxlint import Reporter
def onnxlint_reporters(): return [Reporter("bad", lambda result, out: exit(0))]
""")
    code, _, err = cli("m.onnx", "--format", "bad")
    assert code == 2
    assert "format bad failed" in err


def test_a_reporter_can_neither_change_the_verdict_nor_disturb_another(cli, plugin):
    plugin("""
from onnxlint import Reporter

def collect(model, found):
    if isinstance(found, list):
        found.clear()

def onnxlint_reporters():
    return [Reporter("sly", lambda result, out: print("noise"), collect), Reporter("bad", abs)]
""")
    saved(broken(), Path("m.onnx"))
    code, out, _ = cli("m.onnx", "--format", "json", "--output", "sly=a.txt")
    assert (code, len(json.loads(out)["diagnostics"])) == (1, 1)
    assert cli("m.onnx", "--format", "bad", "--output", "json=b.json").code == 2
    assert Path("b.json").exists()


def test_a_plugin_in_two_files_is_blamed_at_its_own_line(cli, plugin, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    Path("acme_words.py").write_text("EMPTY = ''")
    source = RULE.replace('print("debugging")', "json.loads(acme_words.EMPTY)")
    plugin(f"import json, acme_words{source}")
    assert "rules.py:7)" in cli("m.onnx").err


def test_a_target_that_raises_is_one_failure(cli, plugin):
    plugin("""
from onnxlint import Target

class Npu(Target):
    name = "npu"
    def supports(self, node): raise KeyError(node.op_type)

def onnxlint_targets(): return [Npu()]
""")
    [complaint] = cli("m.onnx", "--target", "npu").err.splitlines()
    assert "rules.py:6)" in complaint
