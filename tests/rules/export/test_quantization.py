import numpy as np
import onnx
import pytest
from onnxruntime.quantization import quantize_dynamic

from onnxlint.testing import check
from tests.models import model, with_weights

RULE = "ineffective-quantization"
BRANCHING = """(bool c, float[N,{rows}] x) => (float[N,64] y) {{
    h = {first}
    [merged] y = If(c) <
        then_branch = t () => (float[N,64] a) {{ [inner] a = MatMul(h, w) }},
        else_branch = e () => (float[N,64] b) {{ b = Neg(h) }}> }}"""


def ones(*shape):
    return np.ones(shape, "float32")


@pytest.fixture
def quantized(tmp_path):
    def run(proto, **options):
        onnx.save(proto, tmp_path / "in.onnx")
        quantize_dynamic(tmp_path / "in.onnx", tmp_path / "out.onnx", **options)
        return onnx.load(tmp_path / "out.onnx")

    return run


def test_layers_inside_an_if_are_passed_over_until_the_hint_is_followed(quantized):
    proto = with_weights(model(BRANCHING.format(rows=64, first="Relu(x)")), w=ones(64, 64))
    assert check(RULE, proto) == []
    [finding] = check(RULE, quantized(proto))
    assert finding.location == "graph/node[merged]"
    assert "1 weight of 16.0 KiB" in finding.message and "EnableSubgraph" in finding.hint
    assert check(RULE, quantized(proto, extra_options={"EnableSubgraph": True})) == []


@pytest.mark.parametrize(("rows", "count"), [(8, 1), (1024, 0)])
def test_a_subgraph_counts_if_it_has_most_of_the_weights(quantized, rows, count):
    proto = model(BRANCHING.format(rows=rows, first="MatMul(x, u)"))
    assert (
        len(check(RULE, quantized(with_weights(proto, u=ones(rows, 64), w=ones(64, 64))))) == count
    )


def test_no_operator_was_chosen(quantized):
    proto = model("(float[N,4] x) => (float[N,4] y) { [layer] y = MatMul(x, w) }")
    with_weights(proto, w=ones(4, 4))
    [finding] = check(RULE, quantized(proto, op_types_to_quantize=["Conv"]))
    assert "nothing in it is quantized" in finding.message
    assert check(RULE, quantized(proto)) == []
