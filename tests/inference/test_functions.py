import pytest

import onnxlint
from tests.inference.claims import kinds, type_of
from tests.models import model


def calling(calls, function, inputs="float[N,4] x"):
    header = '<domain: "acme", opset_import: ["": 18, "acme": 1]>'
    return model(f"({inputs}) => (float[] y) {{ {calls} }} {header} {function}", acme=1)


JOIN = "Join <along: int = 0> (a) => (b) { b = Concat<axis: int = @along>(a, a) }"


def test_a_call_binds_attributes_and_their_defaults():
    proto = calling("h = acme.Join(x) y = acme.Join<along=1>(h)", JOIN)
    assert (type_of(proto, "h"), type_of(proto)) == ("float[2*N,4]", "float[2*N,8]")


def test_equal_calls_share_a_body():
    proto = calling("g = acme.Join(x) h = acme.Join(x) y = acme.Join(h)", JOIN)
    first, second, third = (node.body for node in onnxlint.load(proto).graph.nodes)
    assert first is second
    assert first is not third


def test_sizes_pass_into_and_out_of_a_function():
    function = "Twice (s) => (t) { t = Add(s, s) }"
    proto = calling("s = Shape(x) t = acme.Twice(s) y = ConstantOfShape(t)", function)
    assert type_of(proto) == "float[2*N,8]"


def test_an_omitted_input_is_omitted_in_the_body():
    function = "Total (a, axes) => (b) { b = ReduceSum(a, axes) }"
    assert type_of(calling("y = acme.Total(x)", function)) == "float[1,1]"


@pytest.mark.parametrize(("shape", "found"), [("3,4", ["operand-mismatch"]), ("4,4", [])])
def test_a_body_is_checked_with_the_types_of_its_call(shape, found):
    function = "Square (a) => (b) { b = MatMul(a, a) }"
    assert kinds(calling("y = acme.Square(x)", function, f"float[{shape}] x")) == found


def test_a_functions_declared_shapes_fit_one_call_at_best():
    function = "Act (a) => (b) <float[7,4] b> { b = Relu(a) }"
    assert kinds(calling("y = acme.Act(x)", function, "float[3,4] x")) == []
    assert type_of(calling("y = acme.Act(x)", function, "float[] x")) == "float[...]"


def test_a_recursive_function_is_not_followed():
    assert type_of(calling("y = acme.Again(x)", "Again (a) => (b) { b = acme.Again(a) }")) == (
        "float[...]"
    )
