from itertools import product

import pytest

import onnxlint
from onnxlint import limits
from onnxlint.describe.memory import memory
from onnxlint.describe.storage import weights
from onnxlint.testing import check
from tests.models import healthy, model, saved

ATTENDING = """(float[past,4] cache, float[length,4] x) => (y) {
    keys = Concat <axis = 0> (cache, x)  turned = Transpose(keys)  y = MatMul(x, turned) }"""
JOINING = "(float[past] a, float[length] b) => (y) { y = Concat <axis = 0> (a, b) }"
# It makes 100 - n elements, so the smallest input is the worst.
FILLING = """(uint8[n] x) => (y) <int64[1] all = {100}> {
    n = Shape(x)  rest = Sub(all, n)  y = ConstantOfShape(rest) }"""
REMAINDER = """(uint8[n] x) => (y) <int64[1] step = {7}, int64[1] wide = {1000}> {
    n = Shape(x)  rest = Mod(n, step)  size = Mul(rest, wide)  y = ConstantOfShape(size) }"""
# No formula has a size as an exponent.
POWER = """(float[n] x) => (y) <int64[1] two = {2}> {
    n = Shape(x)  size = Pow(two, n)  y = ConstantOfShape(size) }"""


def peak(proto, limit, dims, assume=(), **options):
    options = {"max-size": limit, **options}
    return check("peak-memory-too-large", proto, options=options, dims=dims, assume=assume)


def peak_at(proto, **dims):
    loaded = onnxlint.load(proto, dims=dims)
    amount, unknown = memory(loaded, weights(loaded)).peak
    assert not unknown
    return amount


@pytest.mark.parametrize("options", [{}, {"allow-unknown": True}])
@pytest.mark.parametrize(("sizes", "worst"), [("1..8", 8), ("1..10:4", 9), ("16, 2..4", 16)])
def test_the_worst_declared_input_is_judged_and_named(sizes, worst, options):
    assert peak(healthy(), 32 * worst, {"N": sizes}, **options) == []
    [finding] = peak(healthy(), 32 * worst - 1, {"N": sizes}, **options)
    assert f"take {32 * worst} bytes, 1 byte over" in finding.message
    assert finding.message.endswith(f", at N={worst}")


@pytest.mark.parametrize(("text", "worst"), [(FILLING, 3), (REMAINDER, 83)])
def test_the_worst_need_not_be_the_largest(text, worst):
    most = peak_at(model(text), n=worst)
    assert peak(model(text), most, {"n": "3..87"}) == []
    [finding] = peak(model(text), most - 1, {"n": "3..87"})
    assert peak_at(model(text), n=int(finding.message.rpartition("at n=")[2])) == most


@pytest.mark.parametrize(
    "condition", ["past + length <= 12", "past == 2 * length", "past * length <= 20"]
)
def test_only_inputs_that_meet_the_assumptions_count(condition):
    proto, dims = model(ATTENDING), {"past": "0..11", "length": "1..11"}
    points = [{"past": a, "length": b} for a, b in product(range(12), range(1, 12))]
    most = max(peak_at(proto, **point) for point in points if eval(condition, {}, point))
    assert peak(proto, most, dims, [condition]) == [] != peak(proto, most, dims)
    [finding] = peak(proto, most - 1, dims, [condition])
    assert f"take {most:,} bytes" in finding.message


def test_an_assumption_alone_declares_its_sizes():
    assumed = ["past + length <= 448"]
    assert peak(model(JOINING), 8 * 448, {}, assumed) == []
    assert "take 3,584 bytes" in peak(model(JOINING), 8 * 448 - 1, {}, assumed)[0].message


def test_the_cost_is_held_over_ranges_too():
    def cost(limit):
        dims, assumed = {"past": "0..447", "length": "1..64"}, ["past + length <= 448"]
        options = {"max-count": limit}
        return check("too-many-macs", model(ATTENDING), options=options, dims=dims, assume=assumed)

    assert cost(64 * 448 * 4) == []
    [finding] = cost(64 * 448 * 4 - 1)
    assert finding.message == (
        "a run takes 114,688 multiply-accumulates, over the budget of 114,687, "
        "at past=384, length=64"
    )


def test_a_size_that_is_not_declared_is_asked_for():
    [finding] = peak(model(ATTENDING), "1 GB", {"past": "0..11"})
    assert "cannot be held" in finding.message and "declare length with" in finding.hint
    [finding] = peak(model(ATTENDING), 175, {"past": "0..11"}, allow_unknown=True)
    assert "at least 176 bytes" in finding.message


def test_without_a_formula_few_inputs_are_all_tried():
    most = peak_at(model(POWER), n=10)
    assert peak(model(POWER), most, {"n": "1..10"}) == []
    assert peak(model(POWER), most - 1, {"n": "1..10"})[0].message.endswith("at n=10")


def test_without_a_formula_many_inputs_do_not_pass(monkeypatch):
    monkeypatch.setattr(limits, "TRIED_NODES", 0)
    [finding] = peak(model(POWER), "1 GB", {"n": "1..10"})
    assert "not every declared input could be judged" in finding.message
    [finding] = peak(model(POWER), 1000, {"n": "1..10"}, allow_unknown=True)
    assert "take at least" in finding.message


def test_a_search_that_is_cut_short_proves_only_its_bound(monkeypatch):
    monkeypatch.setattr(limits, "SOLVING_STEPS", 50)
    assumed = ["past + length <= 100000"]
    assert peak(model(JOINING), 900_000, {}, assumed) == []
    [finding] = peak(model(JOINING), 800_000, {}, assumed)
    assert "not every declared input could be judged" in finding.message


def test_a_branch_that_the_worst_input_does_not_take_is_no_excess():
    proto = model("""(float[n] x) => (y) <int64 one = {1}, int64[1] many = {100}> {
        n = Size(x)  single = Equal(n, one)
        y = If(single) <
            then_branch = a () => (float[?] t) { wide = Tile(x, many)  t = ReduceSum(wide) },
            else_branch = b () => (float[?] e) { e = ReduceSum(x) }> }""")
    assert peak(proto, peak_at(proto, n=1), {"n": "1..20"}) == []


def test_a_budget_makes_use_of_a_range(cli, project):
    flags = ("--select", "budget", "--config", "rules.peak-memory-too-large.max-size = 64")
    path = saved(healthy(), project / "m.onnx")
    assert [cli(path, *flags, "--dim", f"N=1..{most}").code for most in (2, 3)] == [0, 1]
