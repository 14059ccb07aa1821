import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from onnxlint import dtypes
from onnxlint.rules.weights import unusual
from onnxlint.rules.weights.non_finite import non_finite_weights
from onnxlint.testing import check
from tests.models import errors, model, with_weights

NAN, INF = np.nan, np.inf
MASK, PENALTY = [[0, -INF], [0, 0]], [[0, INF], [0, 0]]
DIVERGED, OVERFLOWED = [[1, NAN], [2, 3]], [[1, -INF], [2, 3]]
FUNCTIONS = """
    <domain: "acme", opset_import: ["": 18]> Pass (a) => (b) { b = Identity(a) }
    <domain: "acme", opset_import: ["": 18]> Layer (a, k) => (b) { b = MatMul(a, k) }
"""


def graph(nodes, w):
    text = f"""(float[2,2] x, bool c) => (float[2,2] y)
        <float two = {{2}}, float minus = {{-1}}, int64[2] size = {{2, 2}}, int64 n = {{3}}>
        {{ {nodes} }} {FUNCTIONS}"""
    proto = with_weights(model(text, acme=1, custom=1, ai_onnx_ml=3), w=np.float32(w))
    assert errors(proto, ignore=["operators"]) == []
    return proto


def branches(then):
    return f"""If(c) <then_branch = t () => (float[2,2] a) {{ a = {then} }},
        else_branch = e () => (float[2,2] b) {{ b = Identity(x) }}>"""


def loop(step):
    return f"""Loop(n, c, w) <body = b (int64 i, bool go, float[2,2] s) => (bool on, float[2,2] t)
        {{ on = Identity(go) t = {step} }}>"""


def test_nan_is_reported_at_its_tensor_with_its_consumer():
    [finding] = check(non_finite_weights, graph("[fc] y = MatMul(x, w)", DIVERGED))
    assert finding.location == "graph/initializer[w]"
    assert finding.message == (
        '"w" float[2,2] has NaN in 1 of its 4 elements, which reaches the MatMul at graph/node[fc]'
    )


@pytest.mark.parametrize(
    ("nodes", "w"),
    [
        ("y = MatMul(x, w)", MASK),
        ("y = Mul(x, w)", -INF),
        ("h = Gemm(x, x, w) y = Relu(h)", OVERFLOWED),
        ("h = Gemm(x, x, w) y = Softmax(h)", PENALTY),
        ("h = Gemm<beta = -1.0>(x, x, w) y = Softmax(h)", OVERFLOWED),
        ("y = Div(x, w)", INF),
        ("y = Add(x, w)", NAN),
        ("y = Add(x, w)", -INF),
        ("y = Add(x, w)", OVERFLOWED),
        ("y = Add(x, w)", PENALTY),
        ("y = Max(x, w)", NAN),
        ("y = Identity(w)", DIVERGED),
        ("h = Add(x, w) y = Tanh(h)", OVERFLOWED),
        ("h = Add(x, w) y = Relu(h)", PENALTY),
        ("h = Add(x, w) y = MatMul(h, x)", MASK),
        ("h = Add(x, w) y = Softmax(h)", PENALTY),
        ("h = Add(x, w) y = Softmax(h)", -INF),
        ("h = Sub(x, w) y = Softmax(h)", MASK),
        ("k = Mul(w, minus) h = Add(x, k) y = Softmax(h)", MASK),
        ("k = Expand(w, size) h = Transpose(k) y = Mul(x, h)", -INF),
        ("k = Where(c, w, x) y = MatMul(x, k)", DIVERGED),
        ("k = acme.Pass(w) y = acme.Layer(x, k)", OVERFLOWED),
        (f"y = {branches('MatMul(x, w)')}", OVERFLOWED),
        (f"k = {branches('Identity(w)')} y = MatMul(x, k)", MASK),
        (f"y = {loop('Mul(s, x)')}", MASK),
        (f"k = {loop('Neg(s)')} h = Add(x, k) y = Softmax(h)", MASK),
        ("k = Mul(w, w) h = Sum(x, x, k) y = Softmax(h)", MASK),
        ("y = custom.Thing(x, w)", DIVERGED),
    ],
)
def test_harmful_uses(nodes, w):
    [finding] = check(non_finite_weights, graph(nodes, w))
    assert finding.location == "graph/initializer[w]"


@pytest.mark.parametrize(
    ("nodes", "w"),
    [
        ("y = MatMul(x, w)", [[1, 3e38], [0, 0]]),
        ("y = Relu(x)", DIVERGED),
        ("y = Add(x, w)", MASK),
        ("h = Add(x, w) p = Softmax(h) y = MatMul(p, x)", MASK),
        ("h = Add(x, w) y = Softmax(h)", OVERFLOWED),
        ("h = Gemm(x, x, w) y = Softmax(h)", OVERFLOWED),
        ("h = Sub(x, w) y = Softmax(h)", PENALTY),
        ("h = Add(x, w) k = Div(h, x) y = Softmax(k)", MASK),
        ("k = Mul(w, two) h = Add(x, k) y = Softmax(h)", MASK),
        ("k = Neg(w) h = Add(x, k) y = LogSoftmax(h)", PENALTY),
        ("k = Expand(w, size) t = Trilu(k) h = Add(x, t) y = Softmax(h)", -INF),
        ("h = Where(c, w, x) y = Mul(h, x)", -INF),
        ("y = Where(c, w, x)", NAN),
        ("bad = IsNaN(w) k = Where(bad, two, w) y = MatMul(x, k)", DIVERGED),
        ("gate = Sigmoid(w) y = Mul(x, gate)", MASK),
        ('y = Clip(x, "", w)', INF),
        ("h = Max(x, w) y = MatMul(h, x)", -INF),
        ("e = Equal(x, w) y = Cast<to = 1>(e)", INF),
        ("y = CastLike(x, w)", NAN),
        ("y = ai.onnx.ml.Imputer<imputed_value_floats = [0.0]>(w)", DIVERGED),
        ("k = acme.Pass(w) j = acme.Pass(x) h = MatMul(x, j) y = Max(h, k)", MASK),
        (f"y = {loop('Max(s, x)')}", MASK),
        ("h = Mean(x, w) y = Softmax(h)", MASK),
        ("k = Floor(w) h = Add(x, k) y = Softmax(h)", MASK),
        ("y = custom.Thing(x, w)", MASK),
    ],
)
def test_proper_uses(nodes, w):
    assert check(non_finite_weights, graph(nodes, w)) == []


def test_a_branch_that_never_runs_does_no_harm():
    nodes = "no = Constant<value = bool {0}>() y = " + branches("MatMul(x, w)")
    assert check(non_finite_weights, graph(nodes.replace("If(c)", "If(no)"), DIVERGED)) == []


@pytest.mark.parametrize(
    "dtype",
    [
        "float16",
        "bfloat16",
        "double",
        "float8e4m3fn",
        "float8e5m2fnuz",
        pytest.param("float8e8m0", marks=pytest.mark.newest),
    ],
)
def test_every_float_type(dtype):
    versions = (24, 12) if dtype == "float8e8m0" else (21, 10)
    proto = model("(float[2] x) => (float[2] y) { k = Cast<to = 1>(w) y = Mul(x, k) }", *versions)
    with_weights(proto, w=np.array([1, NAN]).astype(dtypes.numpy_dtype(dtype)))
    [finding] = check(non_finite_weights, proto)
    assert f"{dtype}[2] has NaN" in finding.message


@pytest.mark.parametrize(
    "node",
    [
        "Constant<value = float[2] {1, nan}>()",
        "Constant<value_floats = [1.0, nan]>()",
        "ConstantOfShape<value = float[1] {nan}>(size)",
    ],
)
def test_constants(node):
    text = (
        f"(float[2] x) => (float[2] y) <int64[1] size = {{2}}> {{ [k] w = {node} y = Mul(x, w) }}"
    )
    [finding] = check(non_finite_weights, model(text))
    assert finding.location == "graph/node[k]"


def test_sparse_overridable_and_external_tensors(tmp_path):
    text = "(float[2,2] x{}) => (float[2,2] y) {{ y = MatMul(x, w) }}"
    sparse = model(text.format(""))
    parts = numpy_helper.from_array(np.float32([NAN]), "w"), numpy_helper.from_array(np.int64([1]))
    sparse.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [2, 2]))
    default = with_weights(model(text.format(", float[2,2] w")), w=np.float32(DIVERGED))
    external = with_weights(model(text.format("")), w=np.float32(DIVERGED))
    onnx.save(external, tmp_path / "m.onnx", save_as_external_data=True, size_threshold=0)
    for source in (sparse, default, tmp_path / "m.onnx"):
        assert [f.location for f in check(non_finite_weights, source)] == ["graph/initializer[w]"]


def test_a_diverged_model_is_one_finding():
    proto = graph(
        "[k] b = Constant<value = float {nan}>() h = MatMul(x, w) y = Add(h, b)", DIVERGED
    )
    [finding] = check(non_finite_weights, proto)
    assert finding.related == ("graph/node[k]",)


def test_damaged_data_is_left_to_its_own_rule():
    proto = graph("y = MatMul(x, w)", DIVERGED)
    proto.graph.initializer[-1].dims[:] = [2**40, 2]
    assert check(non_finite_weights, proto) == []


@pytest.mark.parametrize(("weight", "count"), [(NAN, 1), (2.0, 0)])
def test_the_attributes_of_a_classical_model(weight, count):
    text = """(float[N,2] x) => (float[N,1] y)
        { [fit] y = ai.onnx.ml.LinearRegressor<coefficients = [1.0, 2.0]>(x) }"""
    proto = model(text, ai_onnx_ml=3)
    proto.graph.node[0].attribute[0].floats[1] = weight
    found = [(f.location, f.message) for f in check(non_finite_weights, proto)]
    message = "LinearRegressor has NaN in 1 of the 2 values of coefficients"
    assert found == [("graph/node[fit]", message)] * count


def test_weights_large_enough_to_be_read_side_by_side(tmp_path, monkeypatch):
    monkeypatch.setattr(unusual, "_WORTH_THREADS_BYTES", 2**22)
    sums = " ".join(f"y{i + 1} = Add(y{i}, w{i})" for i in range(5))
    weights = {f"w{i}": np.ones(2**18, "float32") for i in range(5)}
    weights["w3"][-1] = NAN
    proto = model(f"(float[1] y0) => (float[N] y5) {{ {sums} }}")
    onnx.save(with_weights(proto, **weights), tmp_path / "m.onnx")
    [finding] = check(non_finite_weights, tmp_path / "m.onnx")
    assert (finding.location, finding.related) == ("graph/initializer[w3]", ())


@pytest.mark.parametrize("position", [0, 255, 256, 599])
def test_one_among_many_small_weights_is_found(position):
    names = [f"w{number}" for number in range(600)]
    weights = dict.fromkeys(names, np.float32([1, 2])) | {names[position]: np.float32([1, NAN])}
    proto = model(f"(float[2] x) => (float[2] y) {{ y = Sum(x, {', '.join(names)}) }}")
    [finding] = check(non_finite_weights, with_weights(proto, **weights))
    assert finding.location == f"graph/initializer[w{position}]"


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("size", [1, 1023, 1024])
def test_a_weight_is_found_however_the_file_holds_it(size, raw, tmp_path):
    numbers = np.float32([*range(size - 1), NAN])
    proto = model("(float[1] x) => (float[N] y) { y = Add(x, w) }")
    data = numbers.tobytes() if raw else numbers
    proto.graph.initializer.append(helper.make_tensor("w", 1, [size], data, raw))
    onnx.save(proto, tmp_path / "m.onnx")
    [finding] = check(non_finite_weights, tmp_path / "m.onnx")
    assert finding.location == "graph/initializer[w]"
