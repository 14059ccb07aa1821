import pytest

from onnxlint.rules.weights.biases import saturated_quantized_bias
from onnxlint.testing import check
from tests.models import model


@pytest.mark.parametrize(
    "nodes",
    [
        "y = DequantizeLinear(bias, s)",
        "c = QLinearConv(x, s, z, x, s, z, s, z, bias)  y = Cast<to = 1>(c)",
        "p = MatMulInteger(m, m)  a = Add(p, bias)  y = Cast<to = 1>(a)",
    ],
)
@pytest.mark.parametrize(("bias", "count"), [(2**31 - 1, 1), (-(2**31), 1), (2_147_268_000, 0)])
def test_a_bias_at_the_limit_of_int32(nodes, bias, count):
    proto = model(
        f"""(uint8[2,2,1,1] x, uint8[2,2] m) => (float[] y)
        <int32[2] bias = {{7, {bias}}}, float s = {{1e-9}}, uint8 z = {{0}}> {{ {nodes} }}"""
    )
    found = check(saturated_quantized_bias, proto)
    assert [each.location for each in found] == ["graph/initializer[bias]"] * count
    assert all("limit of int32 in 1 of its 2 elements" in each.message for each in found)
