from itertools import permutations

import pytest
from onnx import defs

import onnxlint
from onnxlint.describe.opset_changes import opset_changes
from onnxlint.describe.schema_changes import _BEHAVIOURS, differences
from onnxlint.opsets.registry import onnx_history
from tests.models import model
from tests.views import branching, calling_twice


def report(proto, target):
    return opset_changes(onnxlint.load(proto), {"": target})[0]


def compared(node, opset, target, inputs="float[2,3,4] x"):
    [operator] = report(model(f"({inputs}) => (y) {{ y = {node} }}", opset), target).operators
    return operator


def affecting(*arguments):
    return [change.description for change in compared(*arguments).changes if change.affected]


def test_an_operator_is_the_same_while_its_schema_is():
    assert compared("Relu(x)", 14, 20).status == "same"
    assert compared("Relu(x)", 13, 14).status == "changed"


def test_an_attribute_becomes_an_input_and_back():
    assert affecting("Squeeze <axes = [0]> (x)", 11, 13) == ["attribute axes becomes an input"]
    assert affecting("Squeeze(x)", 11, 13) == []
    inputs = "float[1,3] x, int64[1] axes"
    assert affecting("Squeeze(x, axes)", 13, 11, inputs) == ["input axes becomes an attribute"]


def test_an_attribute_is_followed_to_an_input_of_another_name():
    assert affecting("Pad <pads = [0,0,0,0,0,0], value = 1.0> (x)", 10, 11) == [
        "attribute pads becomes an input",
        "attribute value becomes an input",
    ]


def test_an_input_that_changes_its_place():
    inputs = "float[2,3] x, float[2] s"
    assert "input scales is at position 2, not 1" in affecting("Resize(x, s)", 10, 11, inputs)


def test_a_changed_default_affects_only_nodes_that_rely_on_it():
    assert "the default of axis is -1, not 1" in affecting("Softmax(x)", 12, 13)
    assert affecting("Softmax <axis = 2> (x)", 12, 13) == []
    assert affecting("Softmax(x)", 12, 13, "float[2,3] x") == []


def test_a_change_of_meaning_that_no_signature_shows():
    [change] = affecting("Softmax <axis = 1> (x)", 12, 13)
    assert "one axis" in change


def test_a_lost_attribute_matters_where_it_is_set():
    assert affecting("Shape <start = 1> (x)", 15, 14) == ["attribute start does not exist"]
    assert affecting("Shape(x)", 15, 14) == []


def test_a_lost_type_matters_where_it_is_used():
    assert affecting("Relu(x)", 14, 13, "int32[2] x") == ["loses int16, int32, int64 and int8"]
    assert affecting("Relu(x)", 14, 13) == []


def test_negative_axes_do_not_go_below_opset_11():
    assert affecting("Flatten <axis = -1> (x)", 11, 10) == ["negative axes need opset 11"]
    assert affecting("Flatten <axis = 1> (x)", 11, 10) == []


@pytest.mark.parametrize(
    ("node", "opset", "target", "reason"),
    [
        ("Gelu(x)", 20, 19, "exists from opset 20 on"),
        ("Upsample(x, x)", 9, 13, "was removed at opset 10"),
        # ONNX Runtime has an older operator of this name.
        ("LayerNormalization(x, x)", 17, 16, "exists from opset 17 on"),
    ],
)
def test_missing_operators(node, opset, target, reason):
    operator = compared(node, opset, target)
    assert (operator.status, operator.changes[0].description) == ("missing", reason)


def test_operators_that_the_model_cannot_use_as_it_is():
    assert compared("Sigmod(x)", 18, 20).status == "unknown"
    assert "not at the model's opset" in compared("Gelu(x)", 18, 20).changes[0].description


def test_the_range_is_where_all_operators_agree():
    text = "(float[2] x) => (y) { a = Relu(x) y = Cast <to = 1> (a) }"
    assert report(model(text, 16), 16).unchanged == (14, 18)
    newest = defs.onnx_opset_version()
    assert report(model("(bool[2] x) => (y) { y = Not(x) }"), 18).unchanged == (1, newest)


def test_subgraphs_and_functions_are_opened_and_counted_as_stored():
    assert [each.name for each in report(branching(), 13).operators] == ["Add", "If", "Neg", "Relu"]
    counts = {each.name: each.nodes for each in report(calling_twice(), 13).operators}
    assert counts == {"Add": 1, "Constant": 1, "LeakyRelu": 1}


def test_any_two_versions_of_any_operator_have_a_difference_to_tell():
    for domain, name in {(each.domain, each.name) for each in defs.get_all_schemas()}:
        for old, new in permutations(onnx_history(domain, name), 2):
            assert differences(old, new), (name, old.since_version, new.since_version)


def test_each_known_change_of_meaning_is_at_a_real_version():
    for name, version in _BEHAVIOURS:
        assert version in [each.since_version for each in onnx_history("", name)]
