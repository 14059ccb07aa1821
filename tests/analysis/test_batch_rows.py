"""Whether the rows of a batch mix, as onnxlint says and as ONNX Runtime shows."""

import json

import numpy as np
import onnxruntime
import pytest

import onnxlint
from onnxlint import Operator
from onnxlint.clauses import leading, mixes
from onnxlint.rules.batches import batch_shares_scale, mixed_batch_rows
from onnxlint.testing import check, infer
from tests.models import model, saved, with_weights

PRELUDE = """zero = Constant<value_int = 0>()  one = Constant<value_int = 1>()
    first = Constant<value_ints = [0]>()  second = Constant<value_ints = [1]>()
    rest = Constant<value_ints = [-1]>()  four = Constant<value_ints = [4]>()
    two = Constant<value_ints = [2]>()  sizes = Shape(x)  flat_shape = Concat<axis = 0>(rest, four)
    b = Gather(sizes, first)  n = Gather(sizes, second)  count = Gather(sizes, zero)"""
BEST = "m = ReduceMax<keepdims = 0>(x, two)  i = ArgMax<axis = 1, keepdims = 0>(m)"
FLAT = f"{BEST}  f = Reshape(x, flat_shape)"
TIME_FIRST = "s = Concat<axis = 0>(n, b, four)  v = Reshape(x, s)"
ATTEND = "k = Transpose<perm = [0, 2, 1]>(t)  a = MatMul(t, k)  o = MatMul(a, t)"
TWICE = "c = Concat<axis = 0>(x, x)  e = Exp(c)"

MIXED = {
    "y = Softmax<axis = 0>(x)": "works across axis 0",
    "m = ReduceMax(x)  y = Div(x, m)": "works across axis 0",
    "y = CumSum(x, zero)": "works across axis 0",
    "r = Gather(x, first)  y = Add(x, r)": "picks from the batch",
    f"{FLAT}  y = Gather(f, i)": "picks from the batch",
    "e = Constant<value_ints = [-9999999999]>()  y = Slice(x, rest, e, first, rest)": "reverses",
    f"t = Transpose<perm = [1, 0, 2]>(x)  {ATTEND}  y = Transpose<perm = [1, 0, 2]>(o)": "pairs",
    f"{TIME_FIRST}  y = Transpose<perm = [1, 0, 2]>(v)": "cuts across",
    f"""{TWICE}  s = Concat<axis = 0>(b, two, n, four)  v = Reshape(e, s)
        y = ReduceSum(v, second)""": "cuts",
    "g = GRU<hidden_size = 4>(x, gates, gates)  y = Squeeze(g, second)": "as if it were time",
    'e = Einsum<equation = "bnc,bnc->nc">(x, x)  y = Add(x, e)': "sums over the batch",
}
INDEPENDENT = [
    "y = Softmax<axis = 1>(x)",
    f"t = Identity(x)  {ATTEND}  y = Identity(o)",
    "f = Reshape(x, flat_shape)  p = MatMul(f, w)  y = Reshape(p, sizes)",
    f"{TIME_FIRST}  p = MatMul(v, w)  y = Reshape(p, sizes)",  # The cut is undone in time.
    f"{FLAT}  r = Range(zero, count, one)  o = Mul(r, n)  j = Add(i, o)  y = Gather(f, j)",
    f"""{TWICE}  s = Concat<axis = 0>(two, b, n, four)  v = Reshape(e, s)
        y = ReduceSum<keepdims = 0>(v, first)""",
    f"{TWICE}  p, q = Split<num_outputs = 2>(e)  y = Sub(p, q)",
    """t = Transpose<perm = [1, 0, 2]>(x)  g = GRU<hidden_size = 4>(t, gates, gates)
        q = Squeeze(g, second)  y = Transpose<perm = [1, 0, 2]>(q)""",
    """s = Concat<axis = 0>(b, four, four)  c = Expand(w, s)  y = Concat<axis = 1>(c, x)""",
    'y = Einsum<equation = "...nc,cd->...nd">(x, w)',
    """c = Greater(n, two)  y = If(c) <then_branch = p () => (float[batch,n,4] u) { u = Exp(x) },
        else_branch = q () => (float[batch,n,4] v) { v = Neg(x) }>""",
]
UNKNOWN = [
    "c = Cast<to = 1>(count)  y = Div(x, c)",
    """r = Range(zero, count, one)  c = Cast<to = 1>(r)  m = ReduceMax<keepdims = 0>(x, two)
        t = Unsqueeze(c, second)  y = Add(m, t)""",
    "p = Constant<value_ints = [1, 0, 0, -1, 0, 0]>()  y = Pad(x, p)",
    f"{FLAT}  r = Range(zero, count, one)  o = Mul(r, n)  j = Sub(o, i)  y = Gather(f, j)",
]


def graph(body, batch="batch"):
    proto = model(f"(float[{batch},n,4] x) => (float y) {{ {PRELUDE}  {body} }}", 18)
    proto.graph.output[0].type.tensor_type.ClearField("shape")
    random = np.random.default_rng(0).normal
    return with_weights(
        proto, w=random(size=(4, 4)).astype("f"), gates=random(size=(1, 12, 4)).astype("f")
    )


def rows_differ_alone(proto):
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    x = np.random.default_rng(1).normal(size=(3, 5, 4)).astype("f")
    [together] = session.run(None, {"x": x})
    alone = np.concatenate([session.run(None, {"x": row[None]})[0] for row in x])
    return not np.allclose(together, alone, atol=1e-4)


@pytest.mark.parametrize(("body", "words"), MIXED.items())
def test_the_node_that_mixes_is_named(body, words):
    [finding] = check(mixed_batch_rows, proto := graph(body))
    assert words in finding.message and rows_differ_alone(proto)
    assert onnxlint.load(proto).batch_rows == "mixed"


@pytest.mark.parametrize("body", INDEPENDENT)
def test_rows_that_stay_apart_are_proven_to(body):
    loaded = onnxlint.load(proto := graph(body))
    assert loaded.batch_rows == "independent" and not rows_differ_alone(proto)
    assert loaded.graph.outputs[0].batch_axis == 0


@pytest.mark.parametrize("body", UNKNOWN)
def test_what_is_not_followed_is_neither_proven_nor_blamed(body):
    assert onnxlint.load(proto := graph(body)).batch_rows == "unknown" and rows_differ_alone(proto)


def test_a_test_for_infinity_across_the_batch_is_not_blamed():
    body = """bad = IsInf(x)  f = Cast<to = 1>(bad)  found = ReduceSum(f)  y = Sub(x, found)"""
    assert onnxlint.load(proto := graph(body)).batch_rows == "unknown"
    assert not rows_differ_alone(proto)
    assert onnxlint.load(graph(body.replace("IsInf", "Sign"))).batch_rows == "mixed"


def test_the_axis_is_known_with_the_batch_bound():
    loaded = onnxlint.load(graph("y = Transpose<perm = [1, 0, 2]>(x)"), dims={"batch": 8})
    assert [loaded.graph.values[name].batch_axis for name in ("x", "y", "w")] == [0, 1, None]


def test_a_batch_of_one_mixes_with_nothing():
    proto = graph("y = Softmax<axis = 0>(x)")
    assert check(mixed_batch_rows, proto, dims={"batch": 1}) == []
    assert len(check(mixed_batch_rows, proto, dims={"batch": 2})) == 1


def test_a_size_of_another_name_is_a_batch_once_it_is_configured(cli, project):
    path = str(saved(graph("y = Softmax<axis = 0>(x)", batch="N"), project / "m.onnx"))
    assert json.loads(cli("info", path, "--format", "json").out)["batch_rows"] is None
    assert "mixed-batch-rows" not in cli(path).out
    assert "mixed-batch-rows" in cli(path, "--config", 'batch = "N"').out
    assert "mixed from graph/node" in cli("info", path, "--config", 'batch = "N"').out
    assert cli(path, "--config", 'batch = "M"').code == 2


@pytest.mark.parametrize(("more", "scales", "mixed"), [("Relu", 1, 0), ("Softmax<axis = 0>", 0, 1)])
def test_a_shared_scale_is_told_apart(more, scales, mixed):
    proto = graph(
        f"q, s, z = DynamicQuantizeLinear(x)  d = DequantizeLinear(q, s, z) y = {more}(d)"
    )
    assert len(check(batch_shares_scale, proto)) == scales
    assert len(check(mixed_batch_rows, proto)) == mixed
    assert check(batch_shares_scale, graph("y = Relu(x)")) == []


@pytest.mark.parametrize(
    ("axes", "verdict"), [(None, "unknown"), (leading(), "independent"), (mixes("along"), "mixed")]
)
def test_a_plugin_says_what_its_operator_does(axes, verdict):
    proto = model("(float[bs,2] x) => (float[bs,2] y) { y = acme.Map<along = 0>(x) }", acme=1)
    record = Operator("acme::Map", result=lambda op: op.output(0, "float", op.shape(0)), axes=axes)
    assert infer(proto, operators=[record]).batch_rows == verdict


@pytest.mark.parametrize(("shape", "rows"), [("batch,4", "independent"), ("4,batch", "unknown")])
def test_picking_columns_keeps_the_rows(shape, rows):
    pick = "y = ai.onnx.ml.ArrayFeatureExtractor(x, i)"
    proto = model(f"(float[{shape}] x) => (float[?,1] y) <int64[1] i = {{0}}> {{ {pick} }}")
    proto.opset_import.add(domain="ai.onnx.ml", version=3)
    assert onnxlint.load(proto).batch_rows == rows
