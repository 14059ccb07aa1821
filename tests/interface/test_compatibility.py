import pytest

import onnxlint
from onnxlint.interface.compatibility import interface_changes
from onnxlint.interface.ports import interface_of
from tests.models import model


def interface(signature):
    """Of a model whose outputs are as declared, since nothing can be inferred of them."""
    outputs = [each.split()[-1] for each in signature.split("=>")[1].strip(" ()").split(", ")]
    body = f"{{ {', '.join(outputs)} = acme.Opaque() }}"
    return interface_of(onnxlint.load(model(f"{signature} {body}", acme=1)))


def changes(old, new):
    return interface_changes(interface(old), interface(new))


def breaks(old, new):
    return [change.message for change in changes(old, new) if change.breaking]


BASE = "(float[N,3] x) => (float[N,10] y)"
FIXED = "(float[1,3] x) => (float[1,10] y)"
TWO = "(float[N] a, float[M] b) => (float[N] y, float[M] z)"
DEFAULTED = "(float[N,3] x, float t = {0.5}) => (float[N,10] y)"


def test_equal_interfaces():
    assert changes(TWO, TWO) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (FIXED, BASE),
        (FIXED, "(float[?,3] x) => (float[?,10] y)"),
        (FIXED, "(float[N,C] x) => (float[N,K] y)"),
        (BASE, "(float[batch,3] x) => (float[batch,10] y)"),
        (BASE, "(float[?,3] x) => (float[?,10] y)"),
        (BASE, "(float[N,3] x) => (float[Gemm_dim_0,10] y)"),
        (BASE, "(float[] x) => (float[N,10] y)"),
        (BASE, "(optional(float[N,3]) x) => (float[N,10] y)"),
        (BASE, "(float[N,3] x) => (float[N,10] y, float[N] extra)"),
        (BASE, DEFAULTED),
        (DEFAULTED, BASE),
        (TWO, "(float[M] a, float[N] b) => (float[M] y, float[N] z)"),
        ("(float[N] a, float[N] b) => (float[N] y, float[N] z)", TWO),
        ("(float[?] a, float[?] b) => (float[?] y)", "(float[N] a, float[N] b) => (float[N] y)"),
        ("(float[N,3] x) => (float[N,K] y)", BASE),
    ],
)
def test_changes_that_break_no_caller(old, new):
    assert changes(old, new) != []
    assert breaks(old, new) == []


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (BASE, "(float[N,3] image) => (float[N,10] y)", 'input "x" was renamed to "image"'),
        (BASE, "(float[N,3] x) => (float[N,10] z)", 'output "y" was renamed to "z"'),
        (BASE, FIXED, "axis 0 must now be 1"),
        (BASE, "(float[N,4] x) => (float[N,10] y)", "axis 1 must now be 4"),
        (BASE, "(double[N,3] x) => (float[N,10] y)", "element type"),
        (BASE, "(float[N,3] x) => (float16[N,10] y)", "element type"),
        (BASE, "(float[N,3,1] x) => (float[N,10] y)", "rank"),
        (BASE, "(float[N,3] x) => (float[N] y)", "rank"),
        (BASE, "(float[N,3] x) => (float[] y)", "rank is no longer known"),
        ("(float[] x) => (float[N,10] y)", BASE, "it took any rank"),
        (BASE, "(float[N,3] x) => (seq(float[N,10]) y)", "another kind"),
        (BASE, "(float[N,3] x) => (float[N,12] y)", "axis 1 is no longer 10"),
        (FIXED, "(float[N,3] x) => (float[N,12] y)", "axis 1 is no longer 10"),
        (BASE, "(float[N,3] x) => (float[N,K] y)", "axis 1 is no longer 10"),
        (BASE, "(float[N,3] x) => (float[1,10] y)", "axis 0 is no longer N"),
        (BASE, "(float[N,3] x, bool m) => (float[N,10] y)", 'input "m" bool[] was added'),
        (BASE, "(bool m, float[N,3] x) => (float[N,10] y)", 'input "m" bool[] was added'),
        (BASE, "(float[N,3] x) => (float[N] first, float[N,10] y)", "order of the outputs"),
        (DEFAULTED, "(float[N,3] x, float t) => (float[N,10] y)", "no longer be left out"),
        (TWO, "(float[N] a) => (float[N] y, float[M] z)", 'input "b" was removed'),
        (TWO, "(float[N] a, float[M] b) => (float[M] z)", 'output "y" was removed'),
        (TWO, "(float[M] b, float[N] a) => (float[N] y, float[M] z)", "order of the inputs"),
        (TWO, "(float[N] a, float[M] b) => (float[M] z, float[N] y)", "order of the outputs"),
        (TWO, "(float[N] a, float[N] b) => (float[N] y, float[N] z)", "must now equal"),
        (TWO, "(float[N] a, float[M] b) => (float[M] y, float[M] z)", "no longer N"),
        ("(seq(float[N]) x) => (bool y)", "(seq(float[2]) x) => (bool y)", "must now be 2"),
        (
            "(bool x) => (seq(map(int64,float)) y)",
            "(bool x) => (seq(map(string,float)) y)",
            "element type",
        ),
    ],
)
def test_each_break_is_told_once(old, new, said):
    [message] = breaks(old, new)
    assert said in message


def test_inference_fills_in_what_the_exporter_left_open():
    proto = model("(float[N,3] x) => (float[a,b] y) { y = Concat<axis = 1>(x, x) }")
    assert str(interface_of(onnxlint.load(proto)).outputs[0].type) == "float[N,6]"


def test_before_ir_4_weights_are_no_inputs():
    text = "(float[1] x, float[1] w = {1}) => (float[1] y) { y = Add(x, w) }"
    inputs = interface_of(onnxlint.load(model(text, opset=8, ir_version=3))).inputs
    assert [port.name for port in inputs] == ["x"]
