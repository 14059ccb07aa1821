"""Ranges hold all that ONNX Runtime computes, and know what a plain interval forgets."""

import math
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import onnxlint
from onnxlint import Operator, Ranges, dtypes
from onnxlint.clauses import Pointwise, between
from onnxlint.testing import check
from tests.calls import call
from tests.models import model, with_weights

NODES = (Path(__file__).parents[1] / "operators/working_nodes.txt").read_text().splitlines()
FUNCTIONS = """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu
    HardSigmoid HardSwish LeakyRelu Log Mish Neg Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin
    Sinh Softplus Softsign Sqrt Tan Tanh ThresholdedRelu ms.Gelu ms.QuickGelu Softmax LogSoftmax
    ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceProd ReduceSum ReduceSumSquare"""
PAIRS = "Add Sub Mul Div Pow Min Max Mean Sum PRelu Mod<fmod=1> Less Equal MatMul"
CALLS = [f"{name} (float[3,20])" for name in FUNCTIONS.split()]
CALLS += [f"{name} (float[5,5], float[5,5])" for name in PAIRS.split()]
CALLS += [f"{name} (int32[60], int32[1]={{-3}})" for name in ("Div", "Mod", "Mod<fmod=1>", "Mul")]


@pytest.mark.parametrize("node", [*NODES, *CALLS])
def test_a_range_holds_what_its_node_computes(node):
    proto = call(node)
    names = list(proto.graph.node[0].output)
    proto.graph.output.extend(type(proto.graph.output[0])(name=name) for name in names)
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    fed = onnxlint.load(proto, plugins=False).fed_inputs
    if not all(value.type.dtype in {*dtypes.FLOATS, *dtypes.INTEGERS, "bool"} for value in fed):
        pytest.skip("it takes no numbers")
    random, ran = np.random.default_rng(0), 0
    for low, high in ((0, 1), (-3, 3), (1, 2), (-9, -1), (-100, 100)):
        loaded = onnxlint.load(proto, values={v.name: f"{low}..{high}" for v in fed}, plugins=False)
        for share in (np.zeros, np.ones, random.random, lambda shape: random.integers(0, 2, shape)):
            feeds = {}
            for value in fed:
                least, most = loaded.graph.values[value.name].range
                is_index = value.type.dtype in ("int32", "int64") and node not in CALLS
                numbers = least + (most - least) * share(value.type.shape)
                if is_index and not least <= 1 <= most:
                    break  # ONNX Runtime does not check all of them.
                numbers = np.ones(value.type.shape) if is_index else numbers
                feeds[value.name] = np.asarray(numbers).astype(dtypes.numpy_dtype(value.type.dtype))
            try:
                results = session.run(names, feeds)
            except Exception:
                continue
            ran += 1
            for name, result in zip(names, results, strict=True):
                if isinstance(result, np.ndarray) and result.dtype.kind in "fiu":
                    assert_holds(loaded, name, result)
    assert ran


def assert_holds(loaded, name, result):
    found, finite = (
        loaded.cached(Ranges)[loaded.graph.values[name]],
        result[np.isfinite(result)].astype(float),
    )
    assert finite.size == result.size or not found.is_finite or found.may_overflow
    slack = 1e-4 * float(abs(finite).max(initial=0)) + 1e-6
    assert ((found.low - slack <= finite) & (finite <= found.high + slack)).all(), (found, result)


def ranged(body, span, inputs="float[2,4] x", **more):
    constants = "float zero = {0}, float one = {1}, float two = {2}, int64[1] last = {-1}"
    proto = model(f"({inputs}) => (float[?,?] y) <{constants}> {{ {body} }}", 18)
    loaded = onnxlint.load(proto, values={"x": span}, **more)
    output = loaded.graph.outputs[0]
    return output.range, loaded.cached(Ranges).is_proven_finite(output)


SHIFTED = "m = ReduceMax(x, last)  s = Sub(x, m)  e = Exp(s)  t = ReduceSum(e, last)"
ROOTED = "s = Pow(x, two)  m = ReduceMean(s, last)  v = Add(m, one)  r = Sqrt(v)"


@pytest.mark.parametrize(
    ("body", "span", "expected"),
    [
        ("y = Mul(x, x)", "-2..3", (0, 9)),
        ("y = Sub(x, x)", "-2..3", (0, 0)),
        (f"{SHIFTED}  y = Log(t)", "-1000..1000", (0, math.log(4))),
        (f"{SHIFTED}  y = Div(e, t)", "-1000..1000", (0, 1)),
        (f"{ROOTED}  y = Div(x, r)", "-1000..1000", (-2, 2)),
        (f"{ROOTED}  i = Reciprocal(r)  y = Mul(x, i)", "-1000..1000", (-2, 2)),
        ("c = Greater(x, one)  l = Log(x)  y = Where(c, l, zero)", "-4..4", (0, math.log(4))),
        ("q = Div(x, x)  c = IsNaN(q)  y = Where(c, zero, q)", "0..1", (0, 1)),
        ("e = Exp(x)  d = Add(e, one)  y = Div(one, d)", "-200..200", (0, 1)),
        ("p = Softmax(x)  t = Transpose(x)  y = MatMul(p, t)", "1..5", (0, 5)),
        ("y = Sqrt(x)", "0.25..2.25", (0.5, 1.5)),
    ],
)
def test_what_a_plain_interval_forgets(body, span, expected):
    found, is_proven = ranged(body, span)
    assert found == pytest.approx(expected, abs=1e-6) and is_proven


@pytest.mark.parametrize(
    "body",
    [
        "c = Less(x, one)  l = Log(x)  y = Where(c, l, zero)",
        "m = ReduceMin(x, last)  s = Sub(x, m)  y = Exp(s)",
        "t = Transpose(x)  m = ReduceMax(x, last)  u = Neg(x)  s = Sub(u, m)  y = Exp(s)",
    ],
)
def test_a_guard_that_misses_proves_nothing(body):
    assert not ranged(body, "-100..100")[1]


def test_stored_weights_bound_each_channel():
    body = "w = Constant<value = float[4,2] {1, 0, -2, 0, 3, 0, 0, 1}>()  y = MatMul(x, w)"
    assert ranged(body, "0..1")[0] == pytest.approx((-2, 4), abs=1e-4)


def test_a_sum_is_as_long_as_the_declared_size():
    found = ranged("y = ReduceSum(x, last)", "1..2", "float[2,n] x", dims={"n": "3..10"})
    assert found == ((3, 20), True)


def test_an_undeclared_input_may_hold_anything():
    found = ranged("y = Add(x, z)", "0..1", "float[2,4] x, float[2,4] z")
    assert found[0] == (-math.inf, math.inf)
    assert not ranged("y = Mul(z, z)", "0..1", "float[2,4] x, float[2,4] z")[1]


@pytest.mark.parametrize(("step", "most"), [("Sigmoid(v)", 1), ("Add(v, one)", math.inf)])
def test_a_loop_is_followed_until_nothing_changes(step, most):
    body = f"""y = Loop(n, "", x) <body = b (int64 i, bool c, float[2,4] v)
        => (bool d, float[2,4] w) {{ d = Identity(c)  w = {step} }}>"""
    assert ranged(body, "0..1", "float[2,4] x, int64 n")[0] == (0, most)


def test_a_function_is_followed_for_each_call():
    proto = model(
        """(float[2] x) => (float[2] y, float[2] z) { y = acme.Twice(x)  z = acme.Twice(y) }
        <domain: "acme", opset_import: ["": 18]> Twice (a) => (b) { b = Add(a, a) }""",
        acme=1,
    )
    outputs = onnxlint.load(proto, values={"x": "1..2"}).graph.outputs
    assert [value.range for value in outputs] == [(2, 4), (4, 8)]


@pytest.mark.parametrize(
    ("values", "rule"),
    [(None, "unproven-finite"), (between(0, 1), ""), (Pointwise(np.log), "non-finite-result")],
)
def test_a_plugin_says_what_its_operator_does(values, rule):
    proto = model("(float[2] x) => (float[2] y) { y = acme.Map(x) }", acme=1)
    record = Operator("acme::Map", result=lambda op: op.output(0, "float", [2]), values=values)
    for name in ("unproven-finite", "non-finite-result"):
        assert bool(check(name, proto, values={"x": "0..1"}, operators=[record])) == (name == rule)


@pytest.mark.parametrize("move", ["Transpose(m)", "Squeeze(m, last)", "Gather(m, last)"])
def test_a_maximum_that_has_moved_guards_nothing(move):
    body = f"m = ReduceMax(x, last)  t = {move}  s = Sub(x, t)  y = Exp(s)"
    assert not ranged(body, "-100..100", "float[3,3] x")[1]


@pytest.mark.parametrize(
    ("move", "shape", "most"),
    [("Reshape(p, k)", "2,1,3", 5), ("Reshape(p, k)", "1,1,6", 30), ("Transpose(p)", "1,1,2", 10)],
)
def test_shares_add_up_only_while_rows_stay_whole(move, shape, most):
    body = f"""k = Constant<value_ints = [{shape}]>()  p = Softmax(x)  q = {move}
        u = MatMul(q, x2)  y = Flatten(u)"""
    proto = model(f"(float[2,3] x, float[{shape[-1]},2] x2) => (float[?,?] y) {{ {body} }}")
    loaded = onnxlint.load(proto, values={"x": "-99..99", "x2": "0..5"})
    assert loaded.graph.outputs[0].range == (0, most)


def test_a_number_to_its_own_power_dips():
    assert ranged("y = Pow(x, x)", "0..1")[0] == pytest.approx((0.6922, 1), abs=1e-4)


def test_integers_are_cut_toward_zero():
    body = "i = Cast<to = 6>(x)  r = ReduceL2(i, last)  y = Cast<to = 1>(r)"
    assert ranged(body, "1..2", "float[2,3] x")[0] == (1, 3)


@pytest.mark.parametrize(("name", "span"), [("ReduceL2", "0..1e30"), ("ReduceMean", "0..3e38")])
def test_a_sum_may_overflow_on_the_way_to_a_result_that_fits(name, span):
    assert not ranged(f"y = {name}(x, last)", span)[1]
    assert ranged(f"y = {name}(x, last)", "0..1e10")[1]


def test_a_negative_base_has_powers_between_the_ends_of_its_exponent():
    least, most = ranged("b = Neg(two)  y = Pow(b, x)", "0.5..3.5")[0]
    assert least <= -8 and most >= 4


@pytest.mark.parametrize(("turned", "shape"), [(0, (700, 900)), (1, (900, 700))])
def test_a_weight_of_many_chunks_bounds_each_channel(turned, shape):
    text = f"(float[1,700] x) => (float[1,900] y) {{ y = Gemm<transB = {turned}>(x, w) }}"
    weights = np.random.default_rng(0).standard_normal(shape, np.float32)
    loaded = onnxlint.load(with_weights(model(text), w=weights), values={"x": "-1..1"})
    assert len(list(loaded.graph.initializers[0].rows())) > 1
    assert loaded.graph.outputs[0].range[1] == pytest.approx(abs(weights).sum(turned).max(), 1e-4)


FOREST = """ml.TreeEnsembleRegressor <
    n_targets=1, nodes_treeids=[0,0,0,1], nodes_nodeids=[0,1,2,0], nodes_featureids=[1,0,0,0],
    nodes_modes=["BRANCH_LEQ","LEAF","LEAF","LEAF"], nodes_values=[0.5,0.0,0.0,0.0],
    nodes_truenodeids=[1,0,0,0], nodes_falsenodeids=[2,0,0,0], base_values=[10.0],
    target_treeids=[0,0,1], target_nodeids=[1,2,0], target_ids=[0,0,0],
    target_weights=[-1.0,2.0,3.0] > (float[4,2])"""
TWO_SCORES = (
    'ml.LinearRegressor<coefficients=[2.0,-1.0], targets=2, post_transform="{}"> (float[4,1])'
)
RADIAL = """ml.SVMRegressor <kernel_type="RBF", kernel_params=[0.5,0.0,3.0], n_supports=2,
    support_vectors=[0.0,1.0], coefficients=[2.0,-1.0], rho=[4.0]> (float[4,1])"""


@pytest.mark.parametrize(
    ("node", "ends"),
    [
        (FOREST, (-1, 15)),
        ("ml.Scaler<offset=[1.0], scale=[3.0]> (float[4,2])", (-6, 0)),
        ("ml.LinearRegressor<coefficients=[2.0,-1.0], intercepts=[1.0]> (float[4,2])", (-4, 5)),
        ("ml.Imputer<imputed_value_floats=[7.0]> (float[4,2])", (-1, 7)),
        ("ml.LabelEncoder<keys_floats=[1.0], values_floats=[5.0]> (float[4])", (0, 5)),
        (FOREST.replace("n_targets=1", 'n_targets=1, post_transform="PROBIT"'), None),
        (TWO_SCORES.format("SOFTMAX"), (0, 1)),
        (TWO_SCORES.format("SOFTMAX_ZERO"), None),  # ONNX Runtime gives NaN for scores of 0.
        (RADIAL, (-7, 7)),
        (RADIAL.replace("RBF", "POLY"), None),
        ('ml.Normalizer<norm="L1"> (float[4,2])', (-1, 1)),
        ('ml.Normalizer<norm="MAX"> (float[4,2])', None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_weights_in_attributes_give_bounds(node, ends):
    proto = call(node)
    loaded = onnxlint.load(proto, values={proto.graph.input[0].name: "-1..1"})
    result = loaded.graph.nodes[0].output(0)
    assert loaded.cached(Ranges).is_proven_finite(result) == bool(ends)
    assert not ends or result.range == ends


@pytest.mark.parametrize(("weights", "ends"), [("-1.0,2.0,3.0", (0, 1)), ("1.0,2.0,3.0", (-5, 5))])
def test_only_trees_that_vote_both_ways_get_their_logistic(weights, ends):
    node = FOREST.replace("Regressor", "Classifier").replace("target_", "class_")
    node = node.replace("n_targets=1", 'classlabels_int64s=[0,1], post_transform="LOGISTIC"')
    node = node.replace(" base_values=[10.0],", "").replace("-1.0,2.0,3.0", weights)
    operator = node.replace("ml.", "ai.onnx.ml.").removesuffix("(float[4,2])")
    proto = model(f"(float[4,2] x) => (float[4,2] y) {{ label, y = {operator}(x) }}")
    proto.opset_import.add(domain="ai.onnx.ml", version=3)
    loaded = onnxlint.load(proto, values={"x": "-1..1"})
    assert loaded.graph.outputs[0].range == ends
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    assert_holds(loaded, "y", session.run(None, {"x": np.eye(4, 2, dtype="f")})[0])


@pytest.mark.parametrize(("span", "rules"), [("0..2.5", []), ("0..3", ["unmet-requirement"])])
def test_computed_categories_are_held_to_an_encoder(span, rules):
    encode = "y = ai.onnx.ml.OneHotEncoder<cats_int64s = [0, 1, 2], zeros = 0>(c)"
    proto = model(f"(float[4] x) => (float[4,3] y) {{ c = Cast<to = 7>(x)  {encode} }}")
    proto.opset_import.add(domain="ai.onnx.ml", version=3)
    found = onnxlint.lint(proto, values={"x": span}).diagnostics
    assert [finding.rule for finding in found if finding.severity == "error"] == rules
