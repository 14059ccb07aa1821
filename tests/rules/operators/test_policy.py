import pytest

from onnxlint import Error
from onnxlint.testing import check
from tests.models import function, model

MIXED = model(
    """(float[2] x) => (double[2] y) {
        [gelu] a = com.microsoft.Gelu(x) [call] b = acme.F(a)
        [widen] c = Cast<to = 11>(b) y = Neg(c) }"""
    + function("F(a) => (b) { [inner] b = Relu(a) }"),
    com_microsoft=1,
    acme=1,
)


@pytest.mark.parametrize(
    ("rule", "options", "locations"),
    [
        ("forbidden-operator", {}, []),
        ("forbidden-operator", {"deny": ["Loop"]}, []),
        ("forbidden-operator", {"deny": ["Relu"]}, ["function[acme::F]/node[inner]"]),
        ("forbidden-operator", {"deny": ["com.microsoft::*"]}, ["graph/node[gelu]"]),
        ("forbidden-operator", {"allow": ["ai.onnx::*"]}, ["graph/node[gelu]"]),
        ("forbidden-domain", {}, []),
        ("forbidden-domain", {"allow": ["ai.onnx"]}, ["graph/node[gelu]"]),
        ("forbidden-domain", {"allow": ["", "com.microsoft"]}, []),
        ("forbidden-domain", {"deny": ["acme"]}, ["graph/node[call]"]),
        ("forbidden-dtype", {}, []),
        ("forbidden-dtype", {"deny": ["double"]}, ["graph/node[widen]"]),
        ("forbidden-dtype", {"allow": ["double"]}, ["graph/input[x]"]),
        ("forbidden-dtype", {"allow": ["float", "double"]}, []),
    ],
)
def test_allow_and_deny_lists(rule, options, locations):
    assert [each.location for each in check(rule, MIXED, options=options)] == locations


def test_a_dtype_that_does_not_exist_is_refused():
    with pytest.raises(Error, match="float64"):
        check("forbidden-dtype", MIXED, options={"deny": ["float64"]})
