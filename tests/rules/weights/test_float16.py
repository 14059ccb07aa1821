import numpy as np
import pytest

from onnxlint.rules.weights.float16 import float16_overflow, float16_underflow
from onnxlint.testing import check
from tests.models import errors, model, with_weights

NORMALIZE = "s = Mul(x, x) e = Add(s, k) r = Sqrt(e) y = Div(x, r)"


def stored(nodes, k):
    text = f"(float16[2,2] x, bool c) => (float16[2,2] y) {{ {nodes} }}"
    return with_weights(model(text), k=np.float16(k))


def cast(nodes, w, node="Cast<to = 10>(w)"):
    text = f"(float16[2,2] x, bool c) => (float16[2,2] y) {{ [narrow] k = {node} {nodes} }}"
    proto = with_weights(model(text), w=np.float32(w))
    assert errors(proto) == []
    return proto


@pytest.mark.parametrize("node", ["Cast<to = 10>(w)", "CastLike(w, x)"])
def test_a_cast_makes_a_factor_infinite(node):
    [finding] = check(float16_overflow, cast("[use] y = Mul(x, k)", -1e9, node))
    assert finding.location == "graph/node[narrow]"
    assert '-1e+09 in "w" into -infinity, which reaches the Mul at' in finding.message


@pytest.mark.parametrize(
    ("nodes", "w"),
    [
        ("y = Mul(x, k)", 65519),
        ("y = Where(c, k, x)", -3e38),
        ("y = Min(x, k)", 1e9),
        ("h = Add(x, k) y = Softmax(h)", [0, -1e9]),
    ],
)
def test_casts_that_do_no_harm(nodes, w):
    assert check(float16_overflow, cast(nodes, w)) == []


@pytest.mark.parametrize("limit", [65504, -10000])
def test_clamped_weights(limit):
    [finding] = check(float16_overflow, stored("y = MatMul(x, k)", [[1, limit], [2, limit]]))
    assert finding.location == "graph/initializer[k]"
    assert f"±{abs(limit):,} in 2 of its 4 elements" in finding.message


@pytest.mark.parametrize(
    ("nodes", "k"),
    [
        ("y = MatMul(x, k)", [[1, 30000], [2, 10000]]),
        ("y = Mul(x, k)", -65504),
        ("y = Div(x, k)", [[10, 100], [1000, 10000]]),
        ("h = Add(x, k) y = Softmax(h)", [[0, -65504], [-1, 0]]),
    ],
)
def test_large_numbers_that_are_meant(nodes, k):
    assert check(float16_overflow, stored(nodes, k)) == []


@pytest.mark.parametrize(
    ("nodes", "role"),
    [
        (NORMALIZE, "the epsilon that guards the Div"),
        ("a = Abs(x) m = Clip(a, k) y = Div(x, m)", "the epsilon that guards the Div"),
        ("e = Sum(x, k) y = Log(e)", "the epsilon that guards the Log"),
        ("e = Add(k, x) y = Log(e)", "the epsilon that guards the Log"),
        ("y = Div(x, k)", "the divisor of the Div"),
    ],
)
def test_a_constant_vanishes(nodes, role):
    [finding] = check(float16_underflow, cast(nodes, 1e-12))
    assert finding.location == "graph/node[narrow]"
    assert f'"w" (1e-12), {role}' in finding.message
    [finding] = check(float16_underflow, stored(nodes, 1e-12))
    assert finding.location == "graph/initializer[k]"
    assert role in finding.message
    assert check(float16_underflow, cast(nodes, 1e-7)) == []
    assert check(float16_underflow, stored(nodes, 1e-7)) == []


def test_a_factor_vanishes_only_as_a_whole():
    [finding] = check(float16_underflow, cast("y = Mul(x, k)", [1e-9, -1e-10]))
    assert "a factor of the Mul" in finding.message
    assert check(float16_underflow, cast("y = Mul(x, k)", [1e-9, 1])) == []


def test_zeros_that_are_meant():
    assert check(float16_underflow, stored("y = Add(x, k)", 0)) == []
    assert check(float16_underflow, stored(NORMALIZE, [0, 0])) == []
    assert check(float16_underflow, stored("m = Max(x, k) r = Sqrt(m) y = Div(x, r)", 0)) == []
    assert check(float16_underflow, cast(NORMALIZE, 0)) == []
