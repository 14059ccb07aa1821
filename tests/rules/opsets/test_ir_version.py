import onnx
import pytest

import onnxlint
from onnxlint.testing import check
from tests.models import findings, function, model, with_metadata, with_weights
from tests.rules.repairs import IO, ONES, imports, names

RELU = "(float[2] x) => (float[2] y) { y = Relu(x) }"


def with_every_opset_rule(proto):
    return findings(proto, extend_select=["opsets"])


@pytest.mark.parametrize(
    ("version", "count"), [(0, 1), (onnx.IR_VERSION, 0), (onnx.IR_VERSION + 1, 1)]
)
def test_the_ir_version_must_be_known(version, count):
    assert len(check("unknown-ir-version", model(RELU, ir_version=version))) == count


@pytest.mark.parametrize(
    ("text", "needed"),
    [
        ("(int4[2] x) => (int4[2] y) { y = Identity(x) }", 10),
        ("(seq(float8e4m3fn[2]) x) => (seq(float8e4m3fn[2]) x) { }", 9),
        ("(float[1] x) => (float[1] y) <float[1] w = {1}> { y = Add(x, w) }", 4),
        (RELU, 3),
    ],
)
def test_content_that_the_checker_holds_to_an_ir_version(text, needed):
    [finding] = check("ir-version-too-old", model(text, 21, ir_version=needed - 1))
    assert f"came with IR version {needed}" in finding.message
    both = onnxlint.lint(model(text, 21, ir_version=needed - 1), select=["opsets"], isolated=True)
    assert {finding.rule for finding in both.diagnostics} == {"ir-version-too-old"}
    assert check("ir-version-too-old", model(text, 21, ir_version=needed)) == []


def test_an_opset_newer_than_the_ir_version_only_warns():
    [finding] = with_every_opset_rule(model(RELU, 21, ir_version=8))
    assert (finding.rule, finding.severity) == ("ir-version-out-of-step", "warning")
    assert finding.hint == "set ir_version to 10"
    assert with_every_opset_rule(model(RELU, 21, ir_version=10)) == []


def test_opset_8_belongs_to_ir_3():
    assert with_every_opset_rule(model(RELU, 8, ir_version=3)) == []


def test_functions_before_ir_8_only_warn_since_everything_runs_them():
    text = "(float[2] x) => (float[2] y) { y = acme.F(x) }"
    [finding] = with_every_opset_rule(
        model(text + function("F(a) => (b) { b = Neg(a) }", 13), 13, 7, acme=1)
    )
    assert (finding.rule, finding.location) == ("ir-version-out-of-step", "function[acme::F]")


def test_unused_imports_and_metadata_do_not_count():
    proto = with_metadata(model(RELU, 13, ir_version=7, ai_onnx_ml=5), author="A")
    proto.graph.node[0].metadata_props.add(key="k", value="v")
    assert [each.rule for each in with_every_opset_rule(proto)] == ["unused-opset-import"]


@pytest.mark.parametrize("declared", [0, 3, 7])
def test_the_ir_version_is_raised_to_what_the_content_needs(fix, declared):
    before = with_weights(model(f"{IO} {{ y = Add(x, w) }}", ir_version=declared), w=ONES)
    assert fix(before, "--extend-select", "opsets").proto.ir_version == 8


def test_weights_become_overridable_only_with_unsafe(fix):
    text = "(float[2] x, float[2] w) => (float[2] y) { y = Add(x, w) }"
    before = with_weights(model(text, opset=9, ir_version=3), w=ONES)
    assert fix(before, "--extend-select", "opsets").proto == before
    proto = fix(before, "--extend-select", "opsets", "--unsafe").proto
    assert (proto.ir_version, names(proto.graph.input)) == (4, ["x"])


@pytest.mark.parametrize("declared", [10, 99])
def test_a_target_gets_an_ir_version_and_imports_that_it_takes(fix, declared):
    before = model(f"{IO} {{ y = Relu(x) }}", ir_version=declared, ai_onnx_ml=5)
    before.graph.node[0].metadata_props.add(key="layer", value="1")
    assert fix(before).proto.ir_version == declared
    code, _, proto = fix(before, "--target", "onnxruntime@1.17", "--target", "onnxruntime@1.20")
    assert (code, proto.ir_version, imports(proto)) == (0, 9, [("", 18)])
    assert proto.graph == before.graph


def test_the_ir_version_is_not_lowered_below_the_content(fix):
    before = model("(int4[2] x) => (int4[2] y) { y = Identity(x) }", opset=21)
    code, out, proto = fix(before, "--target", "onnxruntime@1.17")
    assert (code, proto) == (1, before)
    assert "int4 needs IR version 10, and a target takes 9" in out
