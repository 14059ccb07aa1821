import pytest

from onnxlint.opsets.names import split_qualified
from onnxlint.opsets.registry import find_schema
from onnxlint.rules.weights.scales import invalid_quantization_scale, negative_quantization_scale
from onnxlint.testing import check
from tests.models import findings, model
from tests.operators.records import BY_NAME


def round_trip(scales):
    return model(
        f"""(float[1,2] x) => (float[1,2] y) <float[2] s = {{{scales}}}> {{
            [quantize] q = QuantizeLinear(x, s)
            y = DequantizeLinear(q, s)
        }}"""
    )


def blocked(scales):
    return model(
        f"""(int8[1,4] q) => (float[1,4] y) <float[1,2] s = {{{scales}}}>
        {{ y = DequantizeLinear<block_size = 2>(q, s) }}""",
        opset=21,
    )


@pytest.mark.parametrize(("scale", "word"), [("0", "zero"), ("nan", "NaN"), ("inf", "infinite")])
def test_a_useless_scale_is_one_finding(scale, word):
    [finding] = findings(round_trip(f"0.5, {scale}"))
    assert (finding.rule, finding.location) == (
        "invalid-quantization-scale",
        "graph/initializer[s]",
    )
    assert f"graph/node[quantize], is {word} in 1 of its 2 elements" in finding.message


def test_a_negative_scale_is_only_noted():
    [finding] = findings(round_trip("0.5, -0.5"))
    assert (finding.rule, finding.severity) == ("negative-quantization-scale", "info")


def test_tiny_scales_are_fine():
    assert findings(round_trip("0.5, 1e-30")) == []


def test_a_block_may_have_a_negative_or_zero_scale_but_not_every_block():
    assert check(negative_quantization_scale, blocked("0, -0.5")) == []
    assert check(invalid_quantization_scale, blocked("0, -0.5")) == []
    [finding] = check(invalid_quantization_scale, blocked("0, 0"))
    assert "zero in all of its 2 elements" in finding.message


@pytest.mark.parametrize("operator", [name for name, e in BY_NAME.items() if "scale" in e.roles])
def test_the_records_list_the_inputs_that_the_schema_calls_scales(operator):
    domain, op_type = split_qualified(operator)
    inputs = find_schema(domain, op_type, 1 if domain else 21).inputs
    listed = [at for at in range(len(inputs)) if at in BY_NAME[operator].roles["scale"]]
    assert listed == [at for at, each in enumerate(inputs) if "scale" in each.name.lower()]
