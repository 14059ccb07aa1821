import numpy as np
import pytest

from onnxlint.rules.weights.squares import float16_normalization
from onnxlint.testing import check
from tests.models import model, with_weights

REST = "[mean] m = ReduceMean(s)  [guard] e = Add(m, k)  [root] r = Sqrt(e)"


def found(nodes, dtype="float16"):
    proto = model(f"({dtype}[2,4] x) => ({dtype}[2,4] y) {{ {nodes}  y = Div(x, r) }}")
    number = np.float16 if dtype == "float16" else np.float32
    return check(float16_normalization, with_weights(proto, k=number(1e-4), two=number(2)))


@pytest.mark.parametrize("square", ["Pow(x, two)", "Mul(x, x)"])
def test_a_square_in_float16(square):
    [finding] = found(f"[square] s = {square}  {REST}")
    assert finding.location == "graph/node[square]"
    assert 'keep "square", "mean", "guard" and "root" in float32' in finding.hint
    assert found(f"[square] s = {square}  {REST}", "float") == []


@pytest.mark.parametrize(
    "nodes",
    [
        "s = ReduceSumSquare(x)  m = Div(s, two)",
        "s = Mul(x, x)  m = GlobalAveragePool(s)",
        "s = Mul(x, x)  a = ReduceMean(s)  b = ReduceMean(x)  c = Mul(b, b)  m = Sub(a, c)",
    ],
)
def test_other_ways_to_spell_a_variance(nodes):
    assert len(found(f"{nodes}  e = Add(m, k)  r = Sqrt(e)")) == 1


def test_a_mean_in_float16_is_called_so():
    wide = "w = Cast<to = 1>(x)  p = Mul(w, w)  m = ReduceMean(p)"
    [finding] = found(f"{wide}  n = Cast<to = 10>(m)  r = Sqrt(n)")
    assert "the mean square of" in finding.message


def test_one_finding_for_the_model():
    other = "t = Mul(x, x)  n = ReduceMean(t)  q = Sqrt(n)"
    [finding] = found(f"s = Mul(x, x)  {REST}  {other}")
    assert "likewise in the others" in finding.hint


def test_the_square_must_stay_wide_up_to_the_root():
    wide = "w = Cast<to = 1>(x)  p = Mul(w, w)"
    assert found(f"{wide}  s = Cast<to = 10>(p)  {REST}")
    assert found(f"{wide}  m = ReduceMean(p)  q = Sqrt(m)  r = Cast<to = 10>(q)") == []


@pytest.mark.parametrize(
    "nodes",
    [
        f"s = Pow(x, k)  {REST}",
        f"t = Tanh(x)  s = Mul(t, t)  {REST}",
        "s = Mul(x, x)  r = ReduceMean(s)",
        "s = ReduceSumSquare(x)  r = Sqrt(s)",
    ],
)
def test_what_is_no_such_normalization(nodes):
    assert found(nodes) == []


@pytest.mark.parametrize(("span", "count"), [("-255..255", 0), ("-300..1", 1)])
def test_declared_values_may_prove_that_the_square_fits(span, count):
    body = "n = Neg(x)  s = Mul(n, n)  m = ReduceMean(s)  y = Sqrt(m)"
    proto = model(f"(float16[2,4] x) => (float16[1,1] y) {{ {body} }}")
    assert len(check(float16_normalization, proto, values={"x": span})) == count
