import pytest

from onnxlint.rules.export.parameters import weights_as_inputs
from onnxlint.testing import check
from tests.models import model


def convolution(inputs, nodes, stored=""):
    return model(f"(float[1,2,4] x, {inputs}) => (float[1,2,4] y) <{stored}> {{ {nodes} }}")


def test_all_that_is_left_out_is_one_finding():
    proto = convolution(
        "float[2,2,1] filter, float[2] offset", "[stem] y = Conv(x, filter, offset)"
    )
    [finding] = check(weights_as_inputs, proto)
    assert (finding.location, finding.related) == ("graph/input[filter]", ("graph/input[offset]",))
    assert "a parameter of the Conv at graph/node[stem]" in finding.message


def test_a_filter_is_missing_beside_its_stored_bias():
    proto = convolution("float[2,2,1] filter", "y = Conv(x, filter, bb)", "float[2] bb = {1, 2}")
    assert len(check(weights_as_inputs, proto)) == 1


@pytest.mark.parametrize(("name", "count"), [("fc.weight", 1), ("keys", 0), ("edge_weight", 0)])
def test_a_matmul_is_judged_by_the_name_of_its_operand(name, count):
    proto = model(
        f"""(float[1,2] x, float[2,2] "{name}") => (float[1,2] y)
        {{ t = Transpose("{name}") y = MatMul(x, t) }}"""
    )
    assert len(check(weights_as_inputs, proto)) == count


@pytest.mark.parametrize(
    ("inputs", "nodes", "stored"),
    [
        ("float[2,2,1] W", "y = Conv(x, W)", ""),
        ("float[2,2,K] filter", "y = Conv(x, filter)", ""),
        ("float[2,2,1] filter", "y = Conv(x, filter)", "float[2,2,1] filter = {1, 2, 3, 4}"),
        ("float[2,2,1] seen", "h = Conv(x, w) y = Conv(h, seen)", "float[2,2,1] w = {1, 2, 3, 4}"),
    ],
)
def test_filters_that_are_fed_on_purpose(inputs, nodes, stored):
    assert check(weights_as_inputs, convolution(inputs, nodes, stored)) == []
