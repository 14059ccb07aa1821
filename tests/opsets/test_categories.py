"""Each public category's promise, held against ONNX's inference and our own."""

import pytest
from onnx import defs, shape_inference

import onnxlint
from onnxlint.index.types import from_proto
from onnxlint.opsets import categories
from tests.models import model

NEWEST = defs.onnx_opset_version()
SCHEMAS = [
    defs.get_schema(name) for name in {s.name for s in defs.get_all_schemas() if not s.domain}
]
ATTRIBUTES = {
    "BitCast": "<to = 6>",
    "BitShift": '<direction = "LEFT">',
    "Cast": "<to = 7>",
    "LRN": "<size = 3>",
}
PREFERRED = ("float", "uint8", "bool", "string")


def inferred_types(operator, *shapes):
    """The inputs' element type, and the result's type by ONNX and by onnxlint."""
    allowed = defs.get_schema(operator).inputs[0].types
    dtype = next((each for each in PREFERRED if f"tensor({each})" in allowed), "float")
    inputs = ", ".join(f"{dtype}{list(shape)} x{n}" for n, shape in enumerate(shapes))
    names = ", ".join(f"x{n}" for n in range(len(shapes)))
    node = f"{operator} {ATTRIBUTES.get(operator, '')} ({names})"
    proto = model(f"({inputs}) => () {{ y = {node} }}", NEWEST)
    by_onnx = shape_inference.infer_shapes(proto).graph.value_info
    ours = onnxlint.load(proto).graph.lookup("y").type
    return dtype, from_proto(by_onnx[0].type) if by_onnx else None, ours


@pytest.mark.parametrize("operator", sorted(categories.ELEMENTWISE_BINARY))
def test_binary_operators_broadcast_and_keep_the_type(operator):
    dtype, *results = inferred_types(operator, (2, 1, 4), (3, 1))
    assert list(map(str, results)) == [f"{dtype}[2,3,4]"] * 2


@pytest.mark.parametrize("operator", sorted(categories.COMPARISON))
def test_comparisons_broadcast_to_bool(operator):
    _, *results = inferred_types(operator, (2, 1, 4), (3, 1))
    assert list(map(str, results)) == ["bool[2,3,4]"] * 2


@pytest.mark.parametrize("operator", sorted(categories.SHAPE_PRESERVING_UNARY))
def test_unary_operators_keep_the_shape(operator):
    schema = defs.get_schema(operator)
    assert (schema.max_input, schema.max_output) == (1, 1)
    shape = (2, 3) if operator == "EyeLike" else (2, 3, 4, 5)
    _, by_onnx, ours = inferred_types(operator, shape)
    assert by_onnx.shape == ours.shape == shape


def test_no_shape_preserving_unary_operator_is_left_out():
    unary = {s.name for s in SCHEMAS if (s.max_input, s.max_output) == (1, 1)}
    kept = {
        name
        for name in unary - categories.SHAPE_PRESERVING_UNARY
        if (result := inferred_types(name, (2, 3, 4, 5))[2]) and result.shape == (2, 3, 4, 5)
    }
    assert kept == {"OptionalGetElement"}  # It unwraps an optional.


def test_no_broadcasting_binary_operator_is_left_out():
    binary = {s.name for s in SCHEMAS if (s.min_input, s.max_input, s.max_output) == (2, 2, 1)}
    broadcasting = {
        name
        for name in binary
        if (result := inferred_types(name, (2, 1, 4), (3, 1))[2]) and result.shape == (2, 3, 4)
    }
    broadcasting.remove("PRelu")  # Only ONNX Runtime widens its first input.
    assert broadcasting == categories.ELEMENTWISE_BINARY | categories.COMPARISON


def test_control_flow_is_what_holds_a_graph():
    graph = defs.OpSchema.AttrType.GRAPH
    holders = {s.name for s in SCHEMAS if any(a.type == graph for a in s.attributes.values())}
    assert holders == categories.CONTROL_FLOW
