import pytest

from onnxlint.rules.export.lost_data import pool_misses_input, scatter_overwrites
from onnxlint.testing import check

HEADER = '<ir_version: 10, opset_import: ["": 18]>'


def pool(width=8, more=""):
    return f"""{HEADER} g (float[1,2,T] x) => (float[1,2,?] y) {{
        [pool] y = MaxPool<kernel_shape = [{width}], strides = [{width}] {more}>(x) }}"""


@pytest.mark.parametrize("declared", ["8..12", 12])
def test_one_window_that_misses_the_end(declared):
    [finding] = check(pool_misses_input, pool(), dims={"T": declared})
    assert finding.location == "graph/node[pool]"
    assert "covers 8 of 12 places when T is 12" in finding.message


def test_pools_that_cover_their_input_or_slide_over_it():
    assert check(pool_misses_input, pool()) == []
    assert check(pool_misses_input, pool(), dims={"T": 8}) == []
    assert check(pool_misses_input, pool(), dims={"T": "8..100"}) == []
    assert check(pool_misses_input, pool(more=", ceil_mode = 1"), dims={"T": "8..12"}) == []
    assert check(pool_misses_input, pool(2), dims={"T": "2..3"}) == []


def scatter(body="[put] y = ScatterElements(x, i, u)", stored=""):
    return f"""{HEADER} g (float[4] x, int64[E] i, float[E] u) => (float[?] y)
        <int64[1] one = {{1}}, int64[1] zero = {{0}} {stored}> {{ {body} }}"""


@pytest.mark.parametrize(
    "body",
    ["[put] y = ScatterElements(x, i, u)", "j = Unsqueeze(i, one)  [put] y = ScatterND(x, j, u)"],
)
def test_more_indices_than_places(body):
    [finding] = check(scatter_overwrites, scatter(body), dims={"E": "1..5"})
    assert finding.location == "graph/node[put]"
    assert "5 indices for 4 places when E is 5" in finding.message
    assert check(scatter_overwrites, scatter(body), dims={"E": "1..4"}) == []
    assert check(scatter_overwrites, scatter(body), dims={"E": "1..4"}, values={"i": "0..2"})
    assert check(scatter_overwrites, scatter(body)) == []


@pytest.mark.parametrize(("op", "shape"), [("ScatterElements", "2"), ("ScatterND", "2,1")])
def test_stored_indices(op, shape):
    def model(numbers):
        return scatter(f"y = {op}(x, k, u)", f", int64[{shape}] k = {{{numbers}}}")

    [finding] = check(scatter_overwrites, model("3,-1"))
    assert "holds an index twice" in finding.message
    assert check(scatter_overwrites, model("3,0")) == []


@pytest.mark.parametrize(
    "body",
    [
        'y = ScatterElements<reduction = "add">(x, i, u)',
        "s = Shape(i)  c = ConstantOfShape(s)  y = ScatterElements(x, i, c)",
        "old = GatherElements(x, i)  new = Neg(old)  y = ScatterElements(x, i, new)",
        "all = ScatterElements(x, i, u)  y = Slice(all, zero, one)",
    ],
)
def test_repeats_that_lose_nothing(body):
    assert check(scatter_overwrites, scatter(body), dims={"E": "1..99"}) == []
