"""What common exporters write, in small: a default lint passes it, unless it has an effect."""

import onnx
import pytest

import onnxlint
from tests.models import healthy, model


def rules_of(proto, **settings):
    result = onnxlint.lint(proto, isolated=True, plugins=False, **settings)
    return [finding.rule for finding in result.diagnostics]


def test_a_classifier_as_skl2onnx_writes_it():
    proto = model(
        """(float[?,1] age, float[?,1] fare) => (int64[?] label)
        <int64[2] classes = {3, 7}, int64[1] flat = {-1}> {
            both = Concat<axis = 1>(age, fare)
            best = ArgMax<axis = 1>(both)
            picked = ai.onnx.ml.ArrayFeatureExtractor(classes, best)
            cast = Cast<to = 7>(picked)
            label = Reshape(cast, flat) }""",
        opset=21,
        ai_onnx_ml=1,
    )
    proto.opset_import.add(version=21)
    assert rules_of(proto) == []
    selected = rules_of(proto, extend_select=["opsets"])
    assert sorted(selected) == ["duplicate-opset-import", "ml-opset-out-of-step"]


def test_rows_that_must_be_in_another_proportion_are_told():
    proto = model(
        """(float[?,1] a, float[?,1] b) => (float[?,2] y) {
            twice = Concat<axis = 0>(a, a)
            y = Concat<axis = 1>(twice, b) }"""
    )
    assert rules_of(proto) == ["restricted-input"]


def test_an_opset_that_is_ahead_of_the_ir_version():
    proto = model("(float[N,4] x) => (float[N,4] y) { y = Relu(x) }", opset=23)
    proto.ir_version = 10
    assert rules_of(proto) == []
    assert rules_of(proto, extend_select=["opsets"]) == ["ir-version-out-of-step"]


def test_unused_imports_matter_only_to_a_runtime_that_refuses_them(fix):
    proto = healthy()
    proto.ir_version = 8
    proto.opset_import.add(domain="ai.onnx.ml", version=5)
    proto.opset_import.add(domain="com.microsoft", version=1)
    assert rules_of(proto) == rules_of(proto, targets=["onnxruntime@1.20"]) == []
    [finding] = onnxlint.lint(proto, isolated=True, targets=["onnxruntime@1.17"]).diagnostics
    assert finding.rule == "unsupported-model" and finding.fixable
    code, _, fixed = fix(proto, "--target", "onnxruntime@1.17")
    assert code == 0 and [entry.domain for entry in fixed.opset_import] == ["", "com.microsoft"]


def test_an_unused_import_that_onnx_does_not_know_is_removed(fix):
    proto = healthy()
    proto.opset_import.add(domain="ai.onnx.ml", version=99)
    code, _, fixed = fix(proto)
    assert code == 0 and len(fixed.opset_import) == 1


@pytest.mark.parametrize(("end", "rules"), [(10**9, []), (512, ["restricted-input"])])
def test_a_slice_to_the_end_as_tf2onnx_writes_it(end, rules):
    proto = model(
        f"""(float[N] x) => (float[M] y) <int64[1] start = {{0}}, int64[1] end = {{{end}}}> {{
            cut = Slice(x, start, end)
            y = Add(cut, x) }}"""
    )
    assert rules_of(proto) == rules
    assert rules_of(proto, dims={"N": f"1..{end + 1}"}) == ["unmet-requirement"]


def test_the_hint_for_lightgbms_label_can_be_run():
    proto = model("(float[?,4] x) => (int64[1] label) { label = ArgMax<axis=1, keepdims=0>(x) }")
    proto.producer_name = "OnnxMLTools"
    [finding] = onnxlint.lint(proto, isolated=True).diagnostics
    exec(finding.hint.split("`")[1], {"model": proto})
    onnx.checker.check_model(proto, full_check=True)
    assert rules_of(proto) == []
