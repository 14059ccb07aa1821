import onnx
import pytest

from onnxlint.testing import check
from tests.models import errors, function, model

SOUND = "F(a) => (b) { b = Relu(a) }"


def calling(*functions):
    text = "(float[2] x) => (float[2] y) { y = acme.F(x) }"
    return model(text + "".join(map(function, functions)), acme=1)


def test_mutual_recursion_is_one_finding():
    [finding] = errors(calling("F(a) => (b) { b = acme.G(a) }", "G(a) => (b) { b = acme.F(a) }"))
    assert (finding.rule, finding.location) == ("recursive-function", "function[acme::F]")
    assert '"G"' in finding.message


def test_calling_a_function_twice_is_no_recursion():
    twice = calling("F(a) => (b) { h = acme.G(a) b = acme.G(h) }", "G(a) => (b) { b = Neg(a) }")
    assert errors(twice) == []


@pytest.mark.parametrize(
    ("functions", "problem"),
    [
        ((SOUND, SOUND), "defined more than once"),
        (("F(a) => (b, b) { b = Relu(a) }",), 'output "b" twice'),
        (("F <k, k> (a) => (b) { b = Relu(a) }",), 'attribute "k" twice'),
        (("F(a) => (a) { b = Relu(a) }",), 'returns its input "a"'),
    ],
)
def test_invalid_functions(functions, problem):
    [finding] = check("invalid-function", calling(*functions))
    assert problem in finding.message


def test_overloads_are_different_functions():
    proto = calling(SOUND, SOUND)
    proto.functions[1].overload = "fast"
    assert check("invalid-function", proto) == []


@pytest.mark.parametrize(
    ("declared", "kind", "problem"),
    [
        ("<k>", "float", None),
        ("<k: float = 0.5>", "float", None),
        ("", "float", "does not declare"),
        ("<k: int = 1>", "float", "its default is int"),
        ("<k>", "int", "but needs float"),
    ],
)
def test_attribute_references(declared, kind, problem):
    proto = calling(f"F {declared} (a) => (b) {{ b = LeakyRelu<alpha: {kind} = @k>(a) }}")
    found = check("invalid-attribute-reference", proto)
    assert [problem in each.message for each in found] == ([True] if problem else [])


def test_a_malformed_default():
    proto = calling("F <k: float = 0.5> (a) => (b) { b = Relu(a) }")
    proto.functions[0].attribute_proto[0].i = 1
    [finding] = errors(proto)
    assert "declared as float, but holds float and int" in finding.message


def test_the_fingerprints_are_those_that_baselines_hold():
    proto = onnx.parser.parse_model(
        """<ir_version: 10, opset_import: ["": 18, "acme": 1]>
        g (float[2] x) => (float[2] y) { y, z = acme.F(x) }
        <domain: "acme", opset_import: ["": 18]> F (a) => (a, a) {}
        <domain: "acme", opset_import: ["": 18]> F (a) => (b) { b = Neg(a) }
        <opset_import: ["": 18]> G (a) => (b) { b = Neg(a) }"""
    )
    defaults = proto.functions[2].attribute_proto
    defaults.add(type=onnx.AttributeProto.INT)
    defaults.add(name="untyped")
    defaults.add(name="both", type=onnx.AttributeProto.INT, i=1, ref_attr_name="other")
    defaults.add(name="other", type=onnx.AttributeProto.INT, f=1)
    defaults.add(name="empty", type=onnx.AttributeProto.TENSOR)
    released = "7564a6 86cb87 a59a4b cd15b6 c633b7 f99e3e b634fe 4f8341 7aa2eb"
    assert " ".join(f.fingerprint[:6] for f in check("invalid-function", proto)) == released
