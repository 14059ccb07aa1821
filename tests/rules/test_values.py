import json

import numpy as np
import pytest

import onnxlint
from onnxlint import limits
from onnxlint.rules.values import (
    coarse_quantization,
    int8_products_saturate,
    integer_wraps,
    non_finite_result,
    unproven_finite,
)
from onnxlint.testing import check
from tests.models import model, saved, with_weights


def graph(body, inputs="float[n,4] x", dtype="float"):
    constants = "float unit = {1}, int64[1] last = {-1}"
    return model(f"({inputs}) => ({dtype}[?,?] y) <{constants}> {{ {body} }}", 18)


def said(rule, proto, **values):
    return [finding.message for finding in check(rule, proto, values=values)]


@pytest.mark.parametrize(
    ("body", "failing", "sound", "words"),
    [
        ("y = Log(x)", "0..1", "0.001..1", 'Log gets 0, and gives -infinity in float where "x" is'),
        ("y = Sqrt(x)", "-0.5..1", "0..1", "Sqrt gets -0.5, and gives NaN"),
        ("y = Exp(x)", "0..100", "0..80", "Exp gets 100, and gives infinity"),
        ("y = Asin(x)", "0..1.5", "0..1", "Asin gets 1.5"),
        ("d = Sub(x, unit)  y = Reciprocal(d)", "0..8", "2..8", 'where "x" is all 1;'),
        ("p = Softmax(x)  y = Log(p)", "-60..60", "-30..30", "in its first element"),
    ],
)
def test_the_input_that_gives_nan_is_named(body, failing, sound, words):
    [message] = said(non_finite_result, graph(body), x=failing)
    assert words in message and message.endswith('it reaches the output "y"')
    assert said(unproven_finite, graph(body), x=failing) == []
    assert said(non_finite_result, graph(body), x=sound) == []
    assert said(unproven_finite, graph(body), x=sound) == []


def test_nothing_is_said_until_values_are_declared():
    assert said(non_finite_result, graph("y = Log(x)")) == []
    assert said(unproven_finite, graph("y = Log(x)")) == []


def test_an_input_that_is_not_declared_is_not_blamed():
    proto = graph("d = Sub(z, unit)  y = Div(x, d)", "float[n,4] x, float[n,4] z")
    assert said(non_finite_result, proto, x="0..1") == []
    [finding] = check(unproven_finite, proto, values={"x": "0..1"})
    assert finding.hint == 'declare "z" with --values too'


def test_what_only_the_bounds_suspect_is_open():
    [message] = said(unproven_finite, graph("a = Abs(x) d = Sub(a, x) y = Sqrt(d)"), x="-1..1")
    assert message == 'it is not proven that "y" is finite: Sqrt may get -1..2'


@pytest.mark.parametrize(("penalty", "count"), [("-inf", 1), ("-1e9", 0)])
def test_a_row_that_is_all_masked(penalty, count):
    body = f"""c = Cast<to = 9>(mask)  p = Constant<value = float {{{penalty}}}>()
        m = Where(c, x, p)  y = Softmax(m)"""
    proto = graph(body, "float[n,4] x, int64[n,4] mask")
    assert len(said(non_finite_result, proto, x="-1..1", mask="0..1")) == count
    assert said(non_finite_result, proto, x="-1..1", mask="1") == []


def test_an_overflow_in_float16_that_leaves_a_finite_and_wrong_result():
    body = "s = Mul(x, x)  t = ReduceSum(s, last)  r = Sqrt(t)  y = Div(x, r)"
    proto = graph(body, "float16[n,4] x", "float16")
    [message] = said(non_finite_result, proto, x="1..200")
    assert message.startswith("ReduceSum gives infinity in float16") and "falsifies" in message
    assert said(non_finite_result, proto, x="1..100") == []


def test_the_same_overflow_in_each_layer_is_one_finding():
    layer = "s{0} = Mul({1}, {1})  r{0} = Reciprocal(s{0})  h{0} = Add({1}, r{0})"
    body = f"{layer.format(1, 'x')}  {layer.format(2, 'h1')}  y = Concat<axis = 0>(s1, s2)"
    proto = model(f"(float16[2] x) => (float16[4] y, float16[2] s2) {{ {body} }}")
    [finding] = check(non_finite_result, proto, values={"x": "300..400"})
    assert finding.message.endswith("(2 places)") and "in float32" in finding.hint


def test_an_overflow_that_changes_nothing_is_sound():
    body = "one = CastLike(unit, x)  e = Exp(x)  d = Add(e, one)  y = Reciprocal(d)"
    assert said(non_finite_result, graph(body, "float16[n,4] x", "float16"), x="-50..50") == []


def test_nan_is_followed_through_what_is_too_large_to_run(monkeypatch):
    monkeypatch.setattr(limits, "EVALUATED_WEIGHT", 4)
    proto = with_weights(graph("r = Sqrt(x)  y = MatMul(r, w)"), w=np.eye(4, dtype="f"))
    assert len(said(non_finite_result, proto, x="-1..1")) == 1


def test_a_fault_is_found_inside_a_branch():
    body = """c = Constant<value = bool {1}>()
        y = If(c) <then_branch = a () => (float[n,4] t) { [root] t = Sqrt(x) },
                   else_branch = b () => (float[n,4] e) { e = Log(x) }>"""
    [finding] = check(non_finite_result, graph(body), values={"x": "-1..1"})
    assert finding.location.endswith("then_branch/node[root]")


@pytest.mark.parametrize(
    ("body", "inputs", "failing", "sound", "words"),
    [
        ("d = Sub(x, k)", "uint8[n,4] x", "0..255", "9..255", "Sub gets 0 and 9 and wraps around"),
        ("d = Cast<to = 2>(x)", "float[n,4] x", "0..300", "0..255", "Cast gets 300"),
        ("d = Cast<to = 6>(x)", "int64[n,4] x", f"{10**17}", "0..9", "Cast gets 1e+17"),
    ],
)
def test_integers_that_wrap(body, inputs, failing, sound, words):
    proto = graph(f"k = Constant<value = uint8 {{9}}>()  {body}  y = Cast<to = 1>(d)", inputs)
    [message] = said(integer_wraps, proto, x=failing)
    assert words in message
    assert said(integer_wraps, proto, x=sound) == []


@pytest.mark.parametrize(
    ("body", "inputs", "failing", "sound"),
    [
        ("i = Cast<to = 7>(x)", "float[n] x", "0..4", "0..3.9"),
        ("k = Constant<value_int = 7>()  i = Mod(x, k)", "int64[n] x", "0..99", "0..3"),
        ("k = Constant<value_int = 9>()  i = Div(x, k)", "int64[n] x", "0..36", "0..35"),
    ],
)
def test_an_index_that_is_computed_is_held_to_its_table(body, inputs, failing, sound):
    proto = with_weights(graph(f"{body}  y = Gather(t, i)", inputs), t=np.eye(4, dtype="f"))
    [found] = onnxlint.load(proto, values={"x": failing}).counterexamples
    assert found.input and "must be from -4 to 3" in found.requirement.demand
    assert not onnxlint.load(proto, values={"x": sound}).counterexamples


@pytest.mark.parametrize(("step", "count"), [(2.5, 1), (0.01, 0)])
def test_scores_that_share_a_step_with_boxes(step, count):
    body = f"""s = Sigmoid(x)  j = Concat<axis = 1>(x, s)  k = Constant<value_float = {step}>()
        q = QuantizeLinear(j, k)  y = DequantizeLinear(q, k)"""
    assert len(said(coarse_quantization, graph(body))) == count


@pytest.mark.parametrize(
    ("weight", "target", "count"),
    [(127, "onnxruntime", 1), (63, "onnxruntime", 0), (127, "tract", 0)],
)
def test_products_that_saturate_without_vnni(weight, target, count):
    proto = graph("p = MatMulInteger(x, w)  y = Cast<to = 1>(p)", "uint8[n,4] x")
    proto = with_weights(proto, w=np.full((4, 2), weight, "int8"))
    found = check(int8_products_saturate, proto, values={"x": "0..255"}, targets=[target])
    assert len(found) == count


def test_info_gives_the_range_of_each_output(cli, tmp_path):
    path = str(saved(graph("y = Sqrt(x)"), tmp_path / "root.onnx"))
    assert "0.5 to 1.5  proven finite" in cli("info", path, "--values", "x=0.25..2.25").out
    report = json.loads(cli("info", path, "--values", "x=-1..4", "--format", "json").out)
    doubt = "graph/node[#0]"
    assert report["ranges"] == {
        "y": {"low": 0, "high": 2, "is_proven_finite": False, "doubt": doubt}
    }


@pytest.mark.parametrize(
    ("written", "words"), [("2.5..1", "past"), ("0.1..0.9", "no whole number")]
)
def test_real_numbers_that_cannot_be_used_are_refused(written, words):
    with pytest.raises(onnxlint.Error, match=words):
        onnxlint.load(graph("y = Cast<to = 1>(x)", "int64[n,4] x"), values={"x": written})


@pytest.mark.parametrize(("saturate", "count"), [(1, 0), (0, 1)])
def test_a_cast_to_float8_saturates(saturate, count):
    body = f"c = Cast<to = 17, saturate = {saturate}>(x)  y = Cast<to = 1>(c)"
    proto = model(f"(float[4] x) => (float[4] y) {{ {body} }}", 19)
    assert len(said(non_finite_result, proto, x="0..1000")) == count


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("p = Sub(x, k)  q = Sub(k, x)  c = Greater(x, k)  d = Where(c, p, q)", 0),
        ("p = Sub(x, k)  q = Sub(k, x)  c = Less(x, k)  d = Where(c, p, q)", 1),
        ("p = Sub(x, k)  d = Cast<to = 3>(p)", 0),
        ("d = Cast<to = 3>(x)", 1),
        ("p = Sub(x, k)  d = Cast<to = 6>(p)", 1),
    ],
)
def test_a_wrap_that_is_dropped_or_undone_is_sound(body, count):
    body = f"k = Constant<value = uint8 {{128}}>()  {body}  y = Cast<to = 1>(d)"
    assert len(said(integer_wraps, graph(body, "uint8[n,4] x"), x="0..255")) == count


def test_large_integers_are_worked_out_exactly():
    body = """k = Constant<value_int = 636413622384679>()  n = Constant<value_int = 3>()
        h = Mul(x, k)  q = Div(h, n)  m = Mul(q, n)  i = Sub(h, m)  y = Gather(t, i)"""
    proto = with_weights(graph(body, "int64[4] x"), t=np.eye(3, dtype="f"))
    assert said("unmet-requirement", proto, x="0..1000") == []


def test_a_size_that_the_fault_needs_is_named():
    body = "s = Shape<end = 1>(x)  f = Cast<to = 1>(s)  d = Sub(f, unit)  y = Div(x, d)"
    [message] = said(non_finite_result, graph(body), x="1..2")
    assert 'where "x" is all 1 and n=1;' in message


@pytest.mark.parametrize(("side", "count"), [(4, 1), (512, 0)])
def test_an_operator_that_is_slow_to_run_counts_for_more(side, count):
    inputs = f"float[1,1,4,4] x, float[1,{side},{side},2] grid"
    proto = graph("s = GridSample(x, grid)  r = Log(s)  y = Flatten(r)", inputs)
    assert len(said(non_finite_result, proto, x="0..1", grid="-1..1")) == count


def test_a_mean_that_may_be_of_nothing_is_called_so():
    body = """one = Constant<value_ints = [1]>()  r = ReduceMax<keepdims = 0>(x, one)
        c = Greater(r, unit)  k = Compress<axis = 0>(x, c)  y = ReduceMean(k)"""
    [message] = said(unproven_finite, graph(body), x="0..2")
    assert message.endswith("ReduceMean may get an axis with no elements")


def test_a_doubt_about_float16_says_so():
    proto = graph("a = Neg(x)  d = Add(a, x)  y = Mul(d, d)", "float16[n,4] x", "float16")
    [message] = said(unproven_finite, proto, x="-200..200")
    assert message.endswith("Mul may get -400..400 and -400..400, and overflow float16")


def test_one_node_adds_up_in_float32():
    """The squares would overflow in float16, though the length of a row of 4 stays below 500."""
    proto = graph("y = ReduceL2(x, last)", "float16[n,m] x", "float16")
    found = check(non_finite_result, proto, values={"x": "0..240"}, dims={"m": "4..100000"})
    assert [finding.message.split(" and ")[-1] for finding in found] == [
        'm=100000; it reaches the output "y"'
    ]
