"""No target objects to a node that its runtime removes."""

import pytest

import onnxlint
from tests.models import findings, model


def said(target, text):
    found = findings(model(text, 18, 9), targets=[target])
    return [each.rule for each in found if each.rule.startswith(("unsupported", "unver", "cpu"))]


UNUSED = "(float[2,2] x) => (float[2,2] y) { a = Det(x) b = Bernoulli(a) y = Relu(x) }"
SHAPE_ONLY = "(double[2] x) => (int64[1] y) { a = Acos(x) b = Acos(a) y = Shape(b) }"


@pytest.mark.parametrize("target", ["openvino", "tract"])
def test_unused_nodes_go_with_all_that_feeds_them(target):
    assert said(target, UNUSED) == []
    assert said(target, UNUSED.replace("Relu(x)", "Add(x, b)"))


def test_opencv_keeps_unused_nodes():
    assert said("opencv", UNUSED) == ["unsupported-operator"]


def test_a_node_that_gives_only_a_static_shape_needs_a_kernel_where_optimizing_is_optional():
    text = "(float[2,2] x, int64 axis) => (int64[2] y) { a = CumSum(x, axis) y = Shape(a) }"
    assert said("tract", text) == []
    assert said("tract", text.replace("[2,2]", "[N,N]")) == ["unsupported-operator"]
    assert said("onnxruntime", SHAPE_ONLY) == ["unsupported-operator"]


def test_its_operator_must_still_be_known():
    text = "(float[2] x) => (int64[1] y) { a = Bernoulli(x) y = Shape(a) }"
    assert said("tract", text) == ["unsupported-operator"]


def test_it_must_still_fit_the_schema_of_the_release():
    text = """(double[2] x) => (double[2] y) <bool no = {0}> { y = If(no) <
        then_branch = a () => (double[2] t) { t = com.microsoft.FastGelu(x) },
        else_branch = b () => (double[2] e) { e = Neg(x) }> }"""
    proto = model(text, opset=17, ir_version=8, com_microsoft=1)
    said = {
        release: onnxlint.lint(proto, targets=[f"onnxruntime@{release}"], select=["targets"])
        for release in ("1.20", "1.21")
    }
    assert [len(result.diagnostics) for result in said.values()] == [1, 0]


def test_a_provider_never_sees_a_dropout_that_does_nothing():
    text = "(float[2] x) => (float[2] y) { a = Dropout(x) y = Relu(a) }"
    assert said("onnxruntime-coreml", text) == []
    assert said("onnxruntime-coreml", text.replace("Dropout", "Acos")) == ["cpu-fallback"]
