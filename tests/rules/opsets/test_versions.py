import onnx
import pytest

from onnxlint.testing import check
from tests.models import errors, function, model

NEWEST = onnx.defs.onnx_opset_version()
RELU = "(float[2] x) => (float[2] y) { y = Relu(x) }"
BINARIZER = "(float[2] x) => (float[2] y) { y = ai.onnx.ml.Binarizer(x) }"


@pytest.mark.parametrize(("opset", "count"), [(0, 1), (NEWEST, 0), (NEWEST + 1, 1), (2**40, 1)])
def test_the_opset_must_be_known(opset, count):
    assert [each.rule for each in errors(model(RELU, opset))] == ["unknown-opset"] * count


@pytest.mark.parametrize(("version", "count"), [(-1, 1), (1000, 0), (2**31, 1)])
def test_a_custom_domain_may_have_any_version_in_range(version, count):
    assert len(check("unknown-opset", model(RELU, acme=version))) == count


@pytest.mark.parametrize(("operator", "count"), [("Relu", 0), ("ReduceMean", 1)])
def test_a_functions_opset_matters_only_where_an_operator_differs(operator, count):
    text = "(float[1] x) => (float[1] y) { y = acme.F(x) }"
    body = function(f"F(a) => (b) {{ b = {operator}(a) }}", opset=17)
    assert len(check("function-opset-mismatch", model(text + body, 18, acme=1))) == count


@pytest.mark.parametrize(("main", "ml", "count"), [(21, 1, 1), (9, 5, 1), (21, 5, 0), (17, 1, 0)])
def test_the_ml_opset_far_from_the_main_one(main, ml, count):
    assert len(check("ml-opset-out-of-step", model(BINARIZER, main, ai_onnx_ml=ml))) == count


@pytest.mark.parametrize(
    ("options", "locations"),
    [
        ({}, []),
        ({"minimum": 18, "maximum": 18}, []),
        ({"minimum": 19}, ["opset[ai.onnx]"]),
        ({"maximum": 17}, ["opset[ai.onnx]"]),
        ({"maximum": {"ai.onnx": 21, "ai.onnx.ml": 2, "acme": 1}}, ["opset[ai.onnx.ml]"]),
    ],
)
def test_a_teams_range(options, locations):
    found = check("opset-out-of-range", model(BINARIZER, 18, ai_onnx_ml=3), options=options)
    assert [each.location for each in found] == locations
