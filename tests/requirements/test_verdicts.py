"""Declared inputs are proven, refuted or open. ONNX Runtime says which is right."""

import contextlib

import numpy as np
import onnxruntime
import pytest

import onnxlint
from onnxlint import Operator
from onnxlint.rules.requirements import undecided_requirement
from onnxlint.testing import check
from tests.models import model
from tests.rules.test_requirements import decoder

SQUARE = """s = Shape<start = 1>(x)  f = Cast<to = 1>(s)  r = Sqrt(f)  k = Cast<to = 7>(r)
    t = Concat<axis = 0>(k, k)  y = Reshape(x, t)"""
IMAGE = "s = Constant<value_ints = [1, 1, 1, -1]>()  i = Reshape(x, s)"


def graph(body, rows=1):
    proto = model(f"(float[{rows},n] x) => (float y) {{ {body} }}", 21)
    proto.graph.output[0].type.tensor_type.ClearField("shape")
    return proto


def ints(**lists):
    return " ".join(f"{name} = Constant<value_ints = {held}>()" for name, held in lists.items())


def verdict(proto, **declared):
    found = onnxlint.load(proto, plugins=False, **declared).counterexamples
    return "proven" if not found else found[0].input or "open"


def runs(session, n):
    try:
        return bool(session.run(None, {"x": np.ones((1, n), "f")}))
    except Exception:
        return False


BODIES = {
    "a square root": SQUARE,
    "a resize by a fraction": f"""{IMAGE}  q = Constant<value_floats = [1.0, 1.0, 1.0, 0.7]>()
        r = Resize(i, "", q)  {ints(t=[-1, 7])}  y = Reshape(r, t)""",
    "a fraction that float32 rounds unevenly": f"""{IMAGE}  {ints(t=[-1, 13])}
        q = Constant<value_floats = [1.0, 1.0, 1.0, 1.3]>()  r = Resize(i, "", q)
        y = Reshape(r, t)""",
    "a resize in proportion": f"""{IMAGE}  {ints(z=[2, 8], t=[2, 8])}
        r = Resize<axes = [2, 3], keep_aspect_ratio_policy = "not_smaller">(i, "", "", z)
        y = Reshape(r, t)""",
    "a resize to nothing": f"""{ints(one=[1], k=[3])}  s = Shape<start = 1>(x)  w = Div(s, k)
        z = Concat<axis = 0>(one, w)  y = Resize(x, "", "", z)""",
    "a size that is rounded to even": f"""{ints(m=[-1])}  s = Shape<start = 1>(x)
        f = Cast<to = 1>(s)  h = Constant<value_float = 0.5>()  p = Mul(f, h)  r = Round(p)
        k = Cast<to = 7>(r)  t = Concat<axis = 0>(k, m)  y = Reshape(x, t)""",
    "a computed 0, which copies": f"""{ints(m=[-1], k=[4])}  s = Shape<start = 1>(x)  q = Div(s, k)
        t = Concat<axis = 0>(m, q)  y = Reshape(x, t)""",
    "a -1 beside an empty axis": f"""{ints(a=[3], b=[99], c=[1], t=[-1, 0])}
        e = Slice(x, a, b, c)  y = Reshape(e, t)""",
    "a pad that crops all": f"""{ints(p=[0, -2, 0, 1])}  y = Pad<mode = "edge">(x, p)""",
    "a transposed convolution of nothing": f"""{IMAGE}  {ints(a=[2], b=[99], c=[3], k=[1] * 4)}
        e = Slice(i, a, b, c)  w = ConstantOfShape(k)  y = ConvTranspose(e, w)""",
    "a size that the runtime disputes": f"""{IMAGE}  {ints(k=[1] * 4, t=[-1, 3])}
        w = ConstantOfShape(k)  y = Reshape(c, t)
        c = ConvTranspose<auto_pad = "SAME_UPPER", strides = [1, 2]>(i, w)""",
    "a slice backwards": f"""{ints(a=[5], b=[1], c=[1], d=[-2], t=[2])}
        e = Slice(x, a, b, c, d)  y = Reshape(e, t)""",
    "a constant mask": f"""{ints(t=[2])}  m = Constant<value = bool[4] {{1, 0, 0, 1}}>()
        e = Compress<axis = 1>(x, m)  y = Reshape(e, t)""",
    "the places of what is never 0": f"""{ints(t=[-1, 3])}  one = Constant<value_float = 1.0>()
        a = Abs(x)  p = Add(a, one)  z = NonZero(p)  r = Reshape(z, t)  y = Cast<to = 1>(r)""",
    "columns into an image": f"""{ints(s=[1, 2, 3], b=[1, 2], one=[1], m=[-1])}
        c = ConstantOfShape(s)  w = Shape<start = 1>(x)  z = Concat<axis = 0>(one, w)
        y = Col2Im(c, z, b)""",
}


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_the_sizes_that_run_are_proven_and_any_other_is_named(body):
    proto = graph(body)
    onnxruntime.set_default_logger_severity(4)
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    working = [n for n in range(1, 21) if runs(session, n)]
    assert 0 < len(working) < 20
    assert verdict(proto, dims={"n": working}) == "proven"
    for failing in set(range(1, 21)) - set(working):
        assert verdict(proto, dims={"n": [*working, failing]}) == {"n": failing}


def test_a_fraction_is_a_formula_over_a_long_range():
    assert verdict(graph(BODIES["a resize by a fraction"]), dims={"n": "10..99990:10"}) == "proven"


def test_only_the_sizes_that_reasoning_cannot_follow_are_tried():
    proto = graph(SQUARE.replace("(k, k)", "(m, k, k)") + " " + ints(m=[-1]), rows="batch")
    assert verdict(proto, dims={"batch": "1..100000", "n": "1,4,9"}) == "proven"


def test_what_is_too_much_to_try_stays_open():
    proto = graph(SQUARE.replace("Reshape(x, t)", "TopK(x, k)").replace("y =", "y, at ="))
    [finding] = check(undecided_requirement, proto, dims={"n": "1..100000"})
    assert "this TopK" in finding.message and "single inputs did not fail" in finding.message
    assert "declare a list" in finding.hint
    assert check(undecided_requirement, proto, dims={"n": "1..50"}) == []
    assert check(undecided_requirement, proto) == []


@pytest.mark.parametrize(
    ("records", "count"),
    [
        ([], 1),
        ([Operator("acme::Mix", result=lambda op: op.output(0, "float", ()), partial=True)], 1),
        ([Operator("acme::Mix", result=lambda op: op.output(0, "float", ()))], 0),
    ],
)
def test_an_operator_is_open_until_a_record_says_all_that_it_needs(records, count):
    proto = model("(float[n] x) => (float y) { y = acme.Mix(x) }", acme=1)
    found = check(undecided_requirement, proto, dims={"n": "1..4"}, operators=records)
    assert ["describe the operator" in finding.hint for finding in found] == [True] * count


def test_a_loop_is_held_to_each_of_its_iterations():
    proto = model("""(float[n] x) => (float[n] y) <float[4] table = {1, 2, 3, 4}, bool go = {1}> {
        s = Shape(x)  count = Squeeze(s)
        y = Loop(count, go, x) <body = b (int64 i, bool c, float[n] v) => (bool d, float[n] w) {
            d = Identity(c)  e = Gather(table, i)  w = Add(v, e) }>
    }""")
    assert verdict(proto, dims={"n": "1..4"}) == "proven"
    assert verdict(proto, dims={"n": "1..4000"}) == {"n": 5}


def test_a_weight_that_may_be_overridden_is_taken_as_stored():
    proto = model("""(float[n] x, int64[2] s) => (float[?,?] y) <int64[2] s = {-1, 4}> {
        y = Reshape(x, s) }""")
    assert verdict(proto, dims={"n": "4..400:4"}) == "proven"
    assert verdict(proto, dims={"n": "4..400"}) == {"n": 5}


def test_axes_of_one_name_may_be_declared_apart():
    proto = model("(float[n] a, float[n] b) => (float[n] y) { y = Add(a, b) }")
    assert verdict(proto, dims={"a[0]": "1..8", "b[0]": 16}) == {"a[0]": 2, "b[0]": 16}
    assert verdict(proto, dims={"a[0]": "1,16", "b[0]": 16}) == "proven"


@pytest.mark.parametrize(("repeats", "count"), [(2, 0), (3, 1)])
def test_two_sizes_that_no_length_makes_equal_are_a_fault(repeats, count):
    proto = model(f"""(float seconds) => (float[?] y) <float zero = {{0}}, float step = {{1}}> {{
        times = Range(zero, seconds, step)  {ints(k=[repeats])}
        a = Concat<axis = 0>(times, times)  b = Tile(times, k)  y = Add(a, b)
    }}""")
    assert sum(bool(node.fault) for node in onnxlint.load(proto).graph.nodes) == count


def test_an_assumption_ties_sizes_together():
    dims = {"past": "0..35", "length": "1..36"}
    assert verdict(decoder(), dims=dims) == {"past": 1, "length": 36}
    assert verdict(decoder(), dims=dims, assume=["past + length <= 36"]) == "proven"
    assert verdict(decoder(), dims=dims, assume="past + length < 38") == {"past": 1, "length": 36}


@pytest.mark.parametrize(
    "assumption",
    ["past+length<=36", "cache[0] + keys[-1] <= 36", '"past" + shape["keys"][0] in (9, 36)'],
)
def test_the_sizes_in_an_assumption_are_declared_by_it(assumption):
    loaded = onnxlint.load(decoder(), dims={"length": "1..99"}, assume=[assumption])
    assert loaded.declared.dims == {"length": (range(1, 37),), "past": (range(36),)}
    assert not loaded.counterexamples


def test_inputs_that_an_assumption_rules_out_are_not_tried():
    assert verdict(graph(SQUARE), dims={"n": "1..9"}, assume=["n in (1, 4, 9)"]) == "proven"


@pytest.mark.parametrize(
    ("assumption", "words"),
    [
        ("past + lenght <= 36", "length"),
        ("past + length", "compares nothing"),
        ("past = 3", "malformed"),
        ("past / 2 < 3", "cannot have"),
        ("highest['keys'] < 3", "only be about sizes"),
        ("past > 99", "no declared input meets"),
    ],
)
def test_an_assumption_that_cannot_be_used_is_refused(assumption, words):
    with pytest.raises(onnxlint.Error, match=words):
        onnxlint.load(decoder(), dims={"past": "0..35"}, assume=[assumption])


@pytest.mark.parametrize(("table", "expected"), [("x", True), ("half", False)])
def test_the_places_that_a_ranking_finds_lie_on_its_axis(table, expected):
    proto = graph(f"""{ints(k=[2], a=[0], b=[-1], c=[1])}  half = Slice(x, a, b, c)
        best, at = TopK(x, k)  flat = Squeeze(at, a)  y = Gather<axis = 1>({table}, flat)""")
    found = verdict(proto, dims={"n": "3..100000"}, values={"x": "0..1"})
    assert (found == "proven") == expected


def test_a_branch_that_the_declared_values_choose_is_no_gap():
    proto = graph("""t = ReduceSum<keepdims = 0>(x)  c = Cast<to = 9>(t)
        y = If(c) <then_branch = a () => (float[1,n] u) { u = Exp(x) },
                   else_branch = b () => (float[1,n] v) { v = Neg(x) }>""")
    assert verdict(proto, dims={"n": "1..100000"}, values={"x": "-1..1"}) == "proven"


def test_a_length_that_the_declared_values_decide_is_no_gap():
    proto = graph("""t = ReduceSum<keepdims = 0>(x)  one = Constant<value_float = 1.0>()
        times = Range(one, t, one)  y = ArgMax(times)""")
    assert verdict(proto, dims={"n": "1..100000"}, values={"x": "0..1"}) == "proven"


@pytest.mark.parametrize(("values", "expected"), [("-3..3", {"b": 0}), ("1..3", "proven")])
def test_a_declared_divisor_of_integers_must_not_be_zero(values, expected):
    proto = model("(int64[n] a, int64[n] b) => (int64[n] y) { y = Div(a, b) }")
    assert verdict(proto, values={"b": values}) == expected


@pytest.mark.parametrize(
    ("source", "loads"),
    [("z = Relu(x)", False), ("s = SplitToSequence(x) z = SequenceAt(s, at)", True)],
)
def test_a_branch_that_never_runs_is_blamed_only_if_a_loader_sees_its_fault(source, loads):
    proto = model(f"""(float[n,1] x) => (float[?,1] y) <int64[1] k = {{3}}, int64 at = {{0}}> {{
        {source}  width = Shape<start = 1>(z)  c = Equal(width, k)
        y = If(c) <then_branch = a () => (float[?,?] t) {{ t, i = TopK<axis = 1>(z, k) }},
                   else_branch = b () => (float[?,?] e) {{ e = Identity(z) }}> }}""")
    assert onnxlint.lint(proto, isolated=True).exit_code() == int(not loads)
    with contextlib.nullcontext() if loads else pytest.raises(Exception, match="TopK"):
        onnxruntime.InferenceSession(proto.SerializeToString())


def test_values_alone_ask_nothing_of_sizes():
    assert verdict(graph(SQUARE), values={"x": "0..1"}) == "proven"
