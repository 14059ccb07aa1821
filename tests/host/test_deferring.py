"""A rule finds its fault whichever others are selected, and only does not repeat them."""

import onnx
import pytest

import onnxlint

IO = "(float[2] x) => (float[2] y)"
GELU = f'<ir_version: 8, opset_import: ["": 17]> g {IO} {{ y = Gelu(x) }}'
CASES = {
    ("unsupported-operator", "operator-too-new"): GELU,
    ("unsupported-model", "unknown-ir-version"): (
        f'<ir_version: 99, opset_import: ["": 17]> g {IO} {{ y = Neg(x) }}'
    ),
    ("unsupported-model", "unknown-opset"): (
        f'<ir_version: 10, opset_import: ["": 99]> g {IO} {{ y = Neg(x) }}'
    ),
    ("missing-opset-import", "fallback-operator"): (
        f'<ir_version: 8, opset_import: ["": 17]> g {IO} {{ y = aten.gelu(x) }}'
    ),
    ("ignored-input", "constant-output"): (
        f'<ir_version: 8, opset_import: ["": 17]> g {IO} <float[2] w = {{1, 2}}> {{ y = Neg(w) }}'
    ),
    ("ir-version-out-of-step", "ir-version-too-old"): (
        '<ir_version: 8, opset_import: ["": 21]> g (int4[2] x) => (int4[2] y) { y = Identity(x) }'
    ),
}


def found(text, select, **keywords):
    proto = onnx.parser.parse_model(text)
    result = onnxlint.lint(proto, select=select, targets=["onnxruntime"], isolated=True, **keywords)
    return [each.rule for each in result.diagnostics]


@pytest.mark.parametrize(("rule", "other"), CASES)
def test_alone_it_reports_and_together_it_does_not_repeat(rule, other):
    assert found(CASES[rule, other], [rule]) == [rule]
    assert found(CASES[rule, other], [rule, other]) == [other]


def test_the_targets_alone_fail_the_run(cli, project):
    (project / "m.onnxtxt").write_text(GELU)
    assert cli("m.onnxtxt", "--select", "targets", "--target", "onnxruntime").code == 1


def test_a_milder_finding_does_not_stand_in():
    rules = ["unsupported-operator", "operator-too-new"]
    assert found(GELU, rules, options={"operator-too-new": {"severity": "info"}}) == rules
