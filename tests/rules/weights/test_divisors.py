import pytest

from onnxlint.rules.weights.divisors import division_by_zero
from onnxlint.testing import check
from tests.models import model


def found(nodes, spread="2, 0"):
    graph = f"""(float[2] x, bool[2] c) => (float[2] y)
        <float[2] spread = {{{spread}}}, float one = {{1}}, float zero = {{0}}> {{ {nodes} }}"""
    return check(division_by_zero, model(graph))


@pytest.mark.parametrize(
    "nodes",
    [
        "[d] y = Div(x, spread)",
        "[d] r = Reciprocal(spread)  y = Mul(x, r)",
        "s = Sqrt(spread)  [d] y = Div(x, s)",
    ],
)
def test_a_stored_zero(nodes):
    [finding] = found(nodes)
    assert finding.location == "graph/node[d]"
    assert finding.message.endswith("is zero in 1 of its 2 elements")
    assert found(nodes, "2, 1") == []


@pytest.mark.parametrize(
    "nodes",
    [
        "y = Div(spread, x)",
        "q = Div(x, spread)  y = Where(c, q, x)",
        "big = Div(one, zero)  y = Min(x, big)",
    ],
)
def test_a_zero_that_does_no_harm(nodes):
    assert found(nodes) == []
