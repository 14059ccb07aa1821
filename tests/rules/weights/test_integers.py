import pytest

from onnxlint.rules.weights.integers import float16_rounds_integers
from onnxlint.testing import check
from tests.models import errors, model


def found(nodes, width=4096, to=10, then="", **declared):
    proto = model(
        f"""(float[1,{width}] x, int64[2] ids) => (float[1,{width}] y)
        <int64 zero = {{0}}, int64 one = {{1}}, int64 eight = {{8}}, int64[1] k = {{3}}> {{
            shape = Shape(x)  n = Gather(shape, one)  {nodes}
            [narrow] h = Cast<to = {to}>(at)  {then}  y = Identity(x) }}"""
    )
    assert errors(proto) == []
    return check(float16_rounds_integers, proto, **declared)


@pytest.mark.parametrize(
    "nodes",
    [
        "at = Range(zero, n, one)",
        "r = Range(zero, n, one)  f = Cast<to = 1>(r)  at = Transpose(f)",
        "at = ArgMax<axis = 1>(x)",
        "best, at = TopK(x, k)",
        "at = NonZero(x)",
    ],
)
def test_positions_past_2048(nodes):
    [finding] = found(nodes)
    assert finding.location == "graph/node[narrow]"
    assert finding.message.endswith("past 2,048: 4,095 becomes 4,096")
    assert found(nodes, width=2049) == []
    assert found(nodes, to=1) == []


def test_bfloat16_stops_sooner():
    assert "past 256" in found("at = Range(zero, n, one)", width=300, to=16)[0].message


def test_a_free_size_or_an_input_counts_once_it_is_declared():
    assert found("at = Range(zero, n, one)", "W") == []
    assert found("at = Range(zero, n, one)", "W", dims={"W": "1..2048"}) == []
    assert found("at = Range(zero, n, one)", "W", dims={"W": "1..4096"})
    doubled = "both = Concat<axis = 1>(x, x)  at = ArgMax<axis = 1>(both)"
    assert found(doubled, "W", dims={"W": "1..1024"}) == []
    assert found(doubled, "W", dims={"W": "1..2048"})
    assert found("at = Identity(ids)") == []
    assert found("at = Identity(ids)", values={"ids": "0..30521"})


@pytest.mark.parametrize(
    ("nodes", "width", "count"),
    [
        ("at = Range(zero, n, eight)", 4096, 0),
        ("at, where = TopK(x, k)", 4096, 0),
        ("at = Identity(n)", 4095, 0),
        ("at = Mul(n, n)", 640, 1),
        ("at = Constant<value = float[3] {3000, 3001, 3002}>()", 8, 1),
        ("at = Constant<value = float[3] {3000.5, 3001, 3002}>()", 8, 0),
        ("at = Constant<value = float[2] {0, -1e9}>()", 8, 0),
    ],
)
def test_only_what_is_lost_is_reported(nodes, width, count):
    assert len(found(nodes, width)) == count


def test_a_size_that_becomes_an_integer_again():
    assert found("at = Identity(n)", 4095, then="back = Cast<to = 7>(h)")


@pytest.mark.parametrize(("dtype", "count"), [("int16", 0), ("int32", 1)])
def test_samples_of_sound_may_be_rounded(dtype, count):
    proto = model(f"({dtype}[4] x) => (float16[4] y) {{ y = Cast<to = 10>(x) }}")
    assert len(check(float16_rounds_integers, proto, values={"x": "-32768..32767"})) == count
