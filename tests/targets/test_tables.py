"""The built-in tables: each is well formed, and has a character of its own."""

import pytest

from onnxlint.targets.catalog import built_in
from onnxlint.targets.spelling import check_spelling
from tests.models import findings, model

TABLES = sorted(built_in())

REFUSED = "unsupported-operator"
MODEL_REFUSED = "unsupported-model"
ON_CPU = "cpu-fallback"
WRONG = "wrong-result-on-target"
DOUBTED = "unverified-support"
TARGET_RULES = {REFUSED, MODEL_REFUSED, ON_CPU, WRONG, DOUBTED}


def said(target, proto):
    return [each for each in findings(proto, targets=[target]) if each.rule in TARGET_RULES]


def unary(node, x="float[2,4]", y=None, opset=18, stored=""):
    return model(f"({x} x) => ({y or x} y) <{stored}> {{ y = {node} }}", opset)


def binary(node, a, b, y, opset=18):
    return model(f"({a} a, {b} b) => ({y} y) {{ y = {node} }}", opset)


def matmul(m, k, n):
    return binary("MatMul(a, b)", f"float[{m},{k}]", f"float[{k},{n}]", f"float[{m},{n}]")


def concat(axis, y):
    return binary(f"Concat<axis={axis}>(a, b)", "float[2,4]", "float[2,4]", y)


def pool(shape, kernel, more=""):
    return unary(f"MaxPool<kernel_shape={kernel}{more}>(x)", f"float{shape}")


def quantized(dtype, zero):
    return model(f"""(float[2,4] x) => (float[2,4] y) <float s = {{0.5}}, {dtype} z = {{{zero}}}> {{
        q = QuantizeLinear(x, s, z)
        y = DequantizeLinear(q, s, z)
    }}""")


def named(first, second):
    return model(f"""(float[2] "{first}") => (float[2] y) {{
        "{second}" = Relu("{first}")
        y = Tanh("{second}")
    }}""")


def linear(tail):
    return model(f"""(float[2,2] x) => (float[2,2] y)
        <float[2,2] w = {{1,2,3,4}}, float[2] b = {{1,2}}> {{
        p = MatMul(x, w)
        biased = Add(p, b)
        y = {tail}
    }}""")


def pad(mode):
    node = f'Pad<mode="{mode}">(x, pads)'
    return unary(node, y="float[2,6]", opset=19, stored="int64[4] pads = {0,1,0,1}")


def einsum(equation):
    return unary(f'Einsum<equation="{equation}">(x)', y="float[4,2]")


def lp_pool(p):
    return unary(f"LpPool<kernel_shape=[1,1], p={p}>(x)", "float[1,1,2,2]")


def branches(other):
    return model(f"""(float[2] x, bool c) => (float[] y) {{
        y = If(c) <then_branch = a() => (float[] p) {{ p = Relu(x) }},
                   else_branch = b() => (float[] q) {{ q = {other} }}>
    }}""")


def loop(step):
    return model(f"""(float[2] x, int64 n) => (float[?] y) {{
        y = Loop(n, , x) <body = b(int64 i, bool c, float[?] s) => (bool d, float[?] t) {{
            d = Identity(c)
            t = {step}
        }}>
    }}""")


def scan(declared):
    body = f"b({declared}row) => (float[4] r) {{ r = Relu(row) }}"
    return unary(f"Scan<num_scan_inputs=1, body={body}>(x)")


def scaled(axes, count):
    return binary(f"Resize{axes}(a, , b)", "float[1,1,2,2]", f"float[{count}]", "float[?,?,?,?]")


def normalized(outputs, training):
    return model(f"""(float[2,1] x) => (float[2,1] y) <float[1] p = {{1}}> {{
        {outputs} = BatchNormalization<training_mode={training}>(x, p, p, p, p)
    }}""")


UNSORTED = model("(float[2] x) => (float[2] y) { y = Relu(t) t = Tanh(x) }")
SHAPED_BY = binary("Reshape(a, b)", "float[4]", "int64[2]", "float[?,?]")
SHAPED_LIKE = model(
    "(float[4] a, float[N,2] b) => (float[?,?] y) { s = Shape(b) y = Reshape(a, s) }"
)
RELU = unary("Relu(x)")
BATCHED = unary("Relu(x)", "float[N,4]")
FED_AXES = binary("ReduceSum(a, b)", "float[2,4]", "int64[1]", "float[2,1]")
STORED_AXES = unary("ReduceSum(x, axes)", y="float[2,1]", stored="int64[1] axes = {1}")

# A target, a model that it takes, a near one that it does not, and the finding on that one.
CONTRASTS = [
    ("aitemplate", named("a.b", "a.c"), named("a.b", "a/b"), MODEL_REFUSED, 'become "a_b"'),
    ("aitemplate", named("0/a", "b-c"), named("a-b", "c"), MODEL_REFUSED, '"a-b" does not'),
    ("aitemplate", unary("Softmax<axis=1>(x)"), unary("Softmax(x)"), REFUSED, "axis must be set"),
    ("aitemplate", BATCHED, unary("Relu(x)", "float[?,4]"), MODEL_REFUSED, "a number or a name"),
    ("aitemplate", RELU, unary("Relu(x)", "double[2]"), MODEL_REFUSED, "no double"),
    ("aitemplate", RELU, linear("Relu(biased)"), REFUSED, "must go only to Add"),
    ("aitemplate", RELU, linear("Add(biased, x)"), DOUBTED, "end of a chain"),
    ("burn", unary("Selu(x)"), unary("Selu<alpha=2.0>(x)"), REFUSED, "alpha"),
    ("burn", pad("edge"), pad("wrap"), REFUSED, '"wrap"'),
    ("onnxruntime", unary("Erf(x)"), unary("Acos(x)", "double[2]"), REFUSED, "double"),
    ("onnxruntime-coreml", RELU, matmul(2, 4, 2), ON_CPU, "MatMul"),
    ("onnxruntime-coreml", RELU, unary("Relu(x)", "float16[2]"), ON_CPU, "Relu"),
    ("onnxruntime-coreml", STORED_AXES, unary("Erf(x)"), ON_CPU, "Erf"),
    ("onnxruntime-coreml-mlprogram", matmul(2, 4, 2), pool([1, 1, 4], [1]), ON_CPU, "MaxPool"),
    ("onnxruntime-coreml-mlprogram", RELU, unary("Relu(x)", "float[1,1,1,1,1,2]"), ON_CPU, "Relu"),
    ("onnxruntime-cuda", unary("Cos(x)"), unary("Acos(x)"), ON_CPU, "Acos"),
    (
        "onnxruntime-cuda",
        unary("Add(x, x)", "bfloat16[2]"),
        unary("Acos(x)", "double[2]"),
        REFUSED,
        "double",
    ),
    ("onnxruntime-nnapi", RELU, BATCHED, ON_CPU, "Relu"),
    ("onnxruntime-nnapi", quantized("uint8", 3), pad("edge"), ON_CPU, "Pad"),
    ("onnxruntime-qnn", quantized("uint8", 3), BATCHED, ON_CPU, "Relu"),
    ("onnxruntime-qnn", unary("Sum(x, x)"), unary("Sum(x, x, x)"), ON_CPU, "Sum"),
    ("onnxruntime-web", RELU, unary("Identity(x)", "bfloat16[2]"), MODEL_REFUSED, "bfloat16"),
    # A kernel's open range does not reach the operator's next version.
    ("onnxruntime-webgpu", unary("Cos(x)", opset=21), unary("Cos(x)", opset=22), ON_CPU, "Cos"),
    ("onnxruntime-webgpu-native", RELU, unary("Softplus(x)"), ON_CPU, "Softplus"),
    ("onnxruntime-webnn", unary("Cos(x)", opset=22), FED_AXES, ON_CPU, "ReduceSum"),
    (
        "onnxruntime-web",
        RELU,
        unary("SequenceConstruct(x)", y="seq(float[2,4])"),
        MODEL_REFUSED,
        "only tensors",
    ),
    ("opencv", unary("RandomNormalLike(x)"), unary("RandomUniformLike(x)"), REFUSED, "lacks"),
    ("opencv", unary("Softmax(x)"), unary("Softmax(x)", "double[2]"), REFUSED, "double"),
    ("opencv", RELU, UNSORTED, MODEL_REFUSED, "in order"),
    ("openvino", scan("float[4] "), scan(""), REFUSED, "declare a type"),
    ("tract", SHAPED_LIKE, SHAPED_BY, REFUSED, "constants and sizes"),
    ("tensorrt", einsum("ij->ji"), einsum("iJ->Ji"), REFUSED, "lower case"),
    (
        "tensorrt",
        unary("Hardmax(x)", "float[N,4]"),
        unary("Hardmax(x)", "float[2,N]"),
        REFUSED,
        "fixed size",
    ),
    ("tensorrt", lp_pool(2), lp_pool(3), REFUSED, "1 or 2"),
    ("tensorrt", branches("Neg(x)"), branches("Flatten(x)"), REFUSED, "same rank"),
    ("tensorrt", loop("Add(s, x)"), loop("Concat<axis=0>(s, x)"), REFUSED, "keep its shape"),
    ("tensorrt", scaled("", 4), scaled("<axes=[2,3]>", 2), REFUSED, "computed scales"),
    ("tensorrt", normalized("y", 0), normalized("y, m, v", 1), REFUSED, "training_mode"),
    ("openvino", pad("edge"), pad("wrap"), REFUSED, '"wrap"'),
    ("tensorrt", quantized("int8", 0), quantized("int8", 3), REFUSED, "must be 0"),
    ("tensorrt", STORED_AXES, FED_AXES, REFUSED, "an initializer"),
    ("tensorrt", unary("Relu(x)", opset=24), unary("Relu(x)", opset=25), DOUBTED, "9 to 24"),
    ("tensorrt", pool([1, 1, 4], [1]), pool([1, 1, 4], [1], ", dilations=[2]"), REFUSED, "dilat"),
    ("tract", quantized("uint8", 3), unary("RandomNormalLike(x)"), REFUSED, "lacks"),
    ("tract", BATCHED, unary("Relu(x)", "float[?,4]"), DOUBTED, "a number or a name"),
    ("tract", STORED_AXES, FED_AXES, REFUSED, "constants"),
    ("wonnx", RELU, BATCHED, MODEL_REFUSED, "static shapes"),
    ("wonnx", concat(0, "float[4,4]"), concat(1, "float[2,8]"), WRONG, "end to end"),
    ("wonnx", matmul(4, 4, 4), matmul(3, 3, 3), WRONG, "odd sizes"),
    ("wonnx", matmul(1, 3, 5), matmul(2, 3, 4), REFUSED, "common divisor"),
    ("wonnx", unary("Softmax(x)", opset=15), unary("Softmax(x)", opset=16), REFUSED, "opset 16"),
]


@pytest.mark.parametrize("name", TABLES)
def test_a_table_names_its_source_and_only_what_exists(name):
    table = built_in()[name].table
    check_spelling(table)
    assert table.version and table.summary and table.source


def test_every_table_has_a_contrast():
    assert sorted({target for target, *_ in CONTRASTS}) == TABLES


@pytest.mark.parametrize(
    ("target", "taken", "other", "rule", "words"),
    CONTRASTS,
    ids=[f"{target}: {words}" for target, *_, words in CONTRASTS],
)
def test_a_target_tells_near_models_apart(target, taken, other, rule, words):
    assert said(target, taken) == []
    found = said(target, other)
    assert {each.rule for each in found} == {rule}
    assert words in found[0].message


@pytest.mark.parametrize(
    "proto",
    [
        binary("Where(a, b, b)", "bool[2]", "float[2]", "float[2]"),
        unary("CumSum(x, axis)", stored="int64 axis = {0}"),
        unary("Resize(x, , , to)", "float[1,1,2]", "float[1,1,4]", stored="int64[3] to = {1,1,4}"),
        unary("NonZero(x)", "bool[4]", "int64[1,?]"),
        unary("Add(x, x)", "double[2]"),
    ],
    ids=["condition", "axis", "sizes", "beyond its docs", "narrowed"],
)
def test_tensorrt_holds_only_data_to_its_lists_of_dtypes(proto):
    assert said("tensorrt", proto) == []


def test_dynamic_int8_on_tensorrt_is_told_to_quantize_statically():
    proto = model("""(float[1,2] x) => (int32[1,1] y) <int8[2,1] w = {1,2}> {
        q, s, z = DynamicQuantizeLinear(x)
        y = MatMulInteger(q, w, z)
    }""")
    found = said("tensorrt", proto)
    assert len(found) == 3
    assert all("statically" in each.hint and "symmetric QDQ" in each.hint for each in found)


def test_qnn_takes_parameters_through_dequantization():
    proto = model("""(float[1,2,2,2] x) => (float[1,2,2,2] y)
        <int8[2] q = {1,2}, float[2] s = {0.5,0.25}> {
        p = DequantizeLinear<axis=0>(q, s)
        y = BatchNormalization(x, p, p, p, p)
    }""")
    assert said("onnxruntime-qnn", proto) == []


def test_an_operator_that_burn_gained_later_is_not_refused():
    assert said("burn", unary("Shrink(x)")) == []
    assert [each.rule for each in said("burn", unary("LpNormalization(x)"))] == [REFUSED]


def test_openvino_takes_sequences_only_inside_the_graph():
    inside = model("""(float[2] x) => (float[4] y) {
        s = SequenceConstruct(x, x)
        y = ConcatFromSequence<axis=0>(s)
    }""")
    assert said("openvino", inside) == []
    at_the_edge = unary("SequenceConstruct(x, x)", "float[2]", "seq(float[2])")
    assert [each.rule for each in said("openvino", at_the_edge)] == [DOUBTED]
