import json

import onnxlint
from tests.models import function, model, saved, with_weights
from tests.rules.repairs import IO, ONES


def test_rules_and_explain_mark_exactly_what_has_a_repair(cli):
    rows = json.loads(cli("rules", "--format", "json").out)["rules"]
    marked = {row["name"]: row["fix"] for row in rows if row["fix"]}
    assert len(marked) == 20
    assert (marked["dead-node"], marked["placeholder-size"]) == ("safe", "unsafe")
    assert "(fixable with --unsafe)" in cli("rules").out
    assert "`onnxlint fix` removes the node." in cli("explain", "dead-node").out
    assert "fix" not in cli("explain", "graph-cycle").out


def test_check_marks_findings(cli, project):
    saved(model(f"{IO} {{ y = Relu(x) [idle] z = Neg(x) }}"), project / "m.onnx")
    assert "dead-node  graph/node[idle]  (fixable)" in cli("m.onnx").out


def test_what_fix_would_not_remove_is_not_marked():
    def marked(call):
        proto = model(
            f"{IO} {{ y = {call} z = Neg(x) }}" + function("F(i) => (o) { o = Neg(i) }"), spare=1
        )
        with_weights(proto, w=ONES)
        findings = onnxlint.lint(proto, extend_select=["opsets"], isolated=True).diagnostics
        return {finding.rule: finding.fixable for finding in findings if finding.severity == "info"}

    rules = ["dead-node", "unused-initializer", "unused-function", "unused-opset-import"]
    assert marked("Relu(x)") == dict.fromkeys(rules, True)
    assert marked("Relu(x, x)") == dict.fromkeys(rules, False)


def test_selection_applies_and_a_baseline_protects_nothing(fix, cli):
    before = with_weights(model(f"{IO} {{ y = Relu(x) z = Neg(x) }}"), w=ONES)
    proto = fix(before, "--ignore", "dead-node").proto
    assert (len(proto.graph.node), len(proto.graph.initializer)) == (2, 0)
    cli("m.onnx", "--baseline", "b.json", "--update-baseline")
    assert len(fix(proto, "--baseline", "b.json").proto.graph.node) == 1
