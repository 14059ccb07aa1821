"""Each case states its result, and all that ONNX Runtime can run are held against it too."""

import pytest

import onnxlint
from tests.calls import call
from tests.inference.claims import graph, kinds, refuted, session, type_of

SIZES = [{"N": 2, "T": 8, "P": 4, "H": 12, "W": 16}, {"N": 1, "T": 5, "P": 3, "H": 9, "W": 7}]
DOMAINS = {"com_microsoft": 1, "ai_onnx_ml": 3}
IMAGE = "float[N,4,H,W] x"
TOKENS = "float[N,T,8] x"
END = 2**63 - 1


def ints(**lists):
    return " ".join(f"{name} = Constant<value_ints={each}>()" for name, each in lists.items())


def sliced(start, end, step=1):
    return ints(a=[start], b=[end], c=[1], d=[step]) + " y = Slice(x, a, b, c, d)"


STANDARD = [
    ("float[N,1,8] x, float[T,1] z", "y = Add(x, z)", "float[N,T,8]"),
    ("float[N,1] x, float[T] z", "s = Shape(z) y = Expand(x, s)", "float[N,T]"),
    (TOKENS, "s = Shape(x) y = ConstantOfShape(s)", "float[N,T,8]"),
    (TOKENS, ints(r=[1, 3, 2]) + " y = Tile(x, r)", "float[N,3*T,16]"),
    ("float[N,1,T,8] x, float[3,8,P] z", "y = MatMul(x, z)", "float[N,3,T,P]"),
    ("float[N,T,8] x, float[8] z", "y = MatMul(x, z)", "float[N,T]"),
    (TOKENS, ints(s=[0, -1, 2, 4]) + " y = Reshape(x, s)", "float[N,T,2,4]"),
    (TOKENS, ints(s=[-1, 4]) + " y = Reshape(x, s)", "float[2*N*T,4]"),
    (TOKENS, "y = Flatten<axis=2>(x)", "float[N*T,8]"),
    ("float[N,1,T] x, int64[1] a", "y = Squeeze(x, a)", "float[?,?]"),
    (TOKENS + ", int64[1] a", "y = Unsqueeze(x, a)", "float[?,?,?,?]"),
    (TOKENS + ", int64[1] a", "y = ReduceSum<keepdims=0>(x, a)", "float[?,?]"),
    (TOKENS + ", int64[1] a", "y = ReduceMax(x, a)", "float[?,?,?]"),
    (TOKENS + ", int64[0] a", "y = ReduceSum<keepdims=0>(x, a)", "float[]"),
    (IMAGE, "y = DepthToSpace<blocksize=2>(x)", "float[N,1,2*H,2*W]"),
    (
        IMAGE,
        "d = DepthToSpace<blocksize=2>(x) y = SpaceToDepth<blocksize=2>(d)",
        "float[N,4,H,W]",
    ),
    (TOKENS, sliced(0, END), "float[N,T,8]"),
    (TOKENS, sliced(0, END, 2), "float[N,(T+1)//2,8]"),
    (TOKENS, sliced(0, 6), "float[N,min(6,T),8]"),
    (TOKENS, sliced(-6, END), "float[N,min(6,T),8]"),
    (TOKENS, sliced(0, -1), "float[N,max(0,T-1),8]"),
    (TOKENS, sliced(1, END), "float[N,max(0,T-1),8]"),
    (
        TOKENS,
        ints(start=[0], cut=[6], end=[END], axis=[1])
        + " a = Slice(x, cut, end, axis) b = Slice(x, start, cut, axis) y = Concat<axis=1>(a, b)",
        "float[N,T,8]",
    ),
    (TOKENS, sliced(-1, END), "float[N,1,8]"),
    (TOKENS, sliced(-1, -END, -1), "float[N,T,8]"),
    ("float[N,4] x", sliced(-1, END, -1), "float[N,?]"),
    (TOKENS + ", float[N,P,8] z", "y = Concat<axis=-2>(z, x)", "float[N,P+T,8]"),
    (TOKENS, "a, y = Split<axis=1, num_outputs=2>(x)", "float[N,-((T+1)//2)+T,8]"),
    (TOKENS, ints(s=[3, 5]) + " a, y = Split<axis=2>(x, s)", "float[N,T,5]"),
    (TOKENS, ints(p=[1, 2], a=[1]) + ' y = Pad(x, p, "", a)', "float[N,T+3,8]"),
    (TOKENS + ", int64[6] p", "y = Pad(x, p)", "float[?,?,?]"),
    (TOKENS, "k = Shape<end=1>(x) v, y = TopK(x, k)", "int64[N,T,N]"),
    (TOKENS + ", bool[T] c", "y = Compress<axis=1>(x, c)", "float[N,?,8]"),
    (TOKENS, ints(s=[6]) + " y = CenterCropPad<axes=[1]>(x, s)", "float[N,6,8]"),
    (
        IMAGE + ", float[6,4,3,3] w",
        "y = Conv<strides=[2,1], pads=[1,0,1,0]>(x, w)",
        "float[N,6,(H+1)//2,W-2]",
    ),
    (
        IMAGE + ", float[4,3,3,3] w",
        "y = ConvTranspose<strides=[2,2], group=2, output_padding=[1,0]>(x, w)",
        "float[N,6,2*H+2,2*W+1]",
    ),
    (
        IMAGE,
        "y = MaxPool<kernel_shape=[2,2], strides=[2,2], ceil_mode=1>(x)",
        "float[N,4,(H+1)//2,(W+1)//2]",
    ),
    (
        IMAGE,
        'y = AveragePool<kernel_shape=[3,3], strides=[3,1], auto_pad="SAME_UPPER">(x)',
        "float[N,4,(H+2)//3,W]",
    ),
    (
        IMAGE + ", int64[N,4,H,W] i",
        "y = MaxUnpool<kernel_shape=[2,2], strides=[2,2]>(x, i)",
        "float[N,4,2*H,2*W]",
    ),
    (IMAGE + ", float[N,T,P,2] g", "y = GridSample(x, g)", "float[N,4,T,P]"),
    (
        IMAGE,
        's = Constant<value_floats=[1.0,1.0,2.0,0.5]>() y = Resize(x, "", s)',
        "float[N,4,2*H,W//2]",
    ),
    (
        IMAGE + ", float[T,P] z",
        's = Shape(z) y = Resize<axes=[2,3]>(x, "", "", s)',
        "float[N,4,T,P]",
    ),
    (
        "float[N,H,1] x, float[4] w",
        "s = Constant<value_int=2>() y = STFT(x, s, w)",
        "float[N,(H//2)-1,3,2]",
    ),
    ("float[T] x", "n = Size(x) y = HannWindow(n)", "float[T]"),
]

ML = [
    ("float[N,2] x", "Scaler<offset=[0.0], scale=[1.0]>(x)", "float[N,2]"),
    ("float[N,2] x", 'Normalizer<norm="L1">(x)', "float[N,2]"),
    ("float[N,2] x", "Imputer<imputed_value_floats=[0.0]>(x)", "float[N,2]"),
    ("float[N,2] x", "FeatureVectorizer<inputdimensions=[2,2]>(x, x)", "float[N,4]"),
    ("float[N,4] x, int64[3] i", "ArrayFeatureExtractor(x, i)", "float[N,3]"),
    ("float[4] x, int64[3] i", "ArrayFeatureExtractor(x, i)", "float[...]"),
    ("float[N,1] x", "LinearRegressor<targets=2, coefficients=[1.0,2.0]>(x)", "float[N,2]"),
    ("float[2] x", "LinearRegressor<coefficients=[1.0,2.0]>(x)", "float[1,1]"),
    (
        "float[N,2] x",
        "SVMRegressor<coefficients=[1.0,2.0], rho=[0.0], kernel_params=[0.0,0.0,0.0]>(x)",
        "float[N,1]",
    ),
]

LEAF = 'nodes_treeids=[0], nodes_nodeids=[0], nodes_featureids=[0], nodes_modes=["LEAF"], '
LEAF += "nodes_values=[0.0], nodes_truenodeids=[0], nodes_falsenodeids=[0]"
VECTORS = "vectors_per_class=[1,1,1,1], support_vectors=[1.0,2.0,3.0,4.0], "
VECTORS += f"classlabels_ints=[0,1,2,3], coefficients={[1.0] * 12}, rho={[0.0] * 6}, "
VECTORS += 'kernel_type="RBF", kernel_params=[1.0,0.0,3.0]'

MODELS = [
    (
        f"""y = ai.onnx.ml.TreeEnsembleRegressor<{LEAF}, n_targets=2, target_treeids=[0],
            target_nodeids=[0], target_ids=[1], target_weights=[1.0]>(x)""",
        "float[N,2]",
    ),
    (
        f"""l, y = ai.onnx.ml.TreeEnsembleClassifier<{LEAF}, classlabels_int64s=[0,1,2],
            class_treeids=[0], class_nodeids=[0], class_ids=[1], class_weights=[1.0]>(x)""",
        "float[N,3]",
    ),
    (f"l, y = ai.onnx.ml.SVMClassifier<{VECTORS}>(x)", "float[N,6]"),
    (
        f"l, y = ai.onnx.ml.SVMClassifier<{VECTORS}, prob_a={[1.0] * 6}, prob_b={[1.0] * 6}>(x)",
        "float[N,4]",
    ),
]

Q = ", float s, uint8 z"
NORMED = TOKENS + ", float[8] g"
CACHE = ", float[N,2,P,4] k, float[N,2,P,4] v"

RUNTIME = [
    (TOKENS, "y = Gelu(x)", "float[N,T,8]"),
    (TOKENS, "y = QuickGelu(x)", "float[N,T,8]"),
    (NORMED, "y = BiasGelu(x, g)", "float[N,T,8]"),
    (NORMED, "y = FastGelu(x, g)", "float[N,T,8]"),
    (NORMED, 'a, "", "", y = SkipLayerNormalization(x, x, g)', "float[N,T,8]"),
    (NORMED, "y = SkipSimplifiedLayerNormalization(x, x, g)", "float[N,T,8]"),
    (
        "int32[N,T] i, float[9,8] w, float[8] g",
        'y, m = EmbedLayerNormalization(i, "", w, w, "", g, g, i)',
        "float[N,T,8]",
    ),
    (
        TOKENS + ", int64[N,T] i, float[9,2] c",
        "y = RotaryEmbedding(x, i, c, c)",
        "float[N,T,8]",
    ),
    (
        TOKENS + ", float[8,14] w, float[14] b",
        "y = Attention<num_heads=2, qkv_hidden_sizes=[4,4,6]>(x, w, b)",
        "float[N,T,6]",
    ),
    (
        TOKENS + ", float[8,24] w, float[24] b, float[2,N,2,P,4] p",
        'a, y = Attention<num_heads=2>(x, w, b, "", p)',
        "float[2,N,2,P+T,4]",
    ),
    (
        "uint8[N,T,8] x, uint8[8,24] w, float[24] b, float s",
        "y = QAttention<num_heads=2>(x, w, b, s, s)",
        "float[N,T,8]",
    ),
    (
        TOKENS + ", float[N,P,8] k, float[N,P,6] v",
        "y = MultiHeadAttention<num_heads=2>(x, k, v)",
        "float[N,T,6]",
    ),
    (TOKENS + CACHE, "y = MultiHeadAttention<num_heads=2>(x, k, v)", "float[N,T,8]"),
    (
        TOKENS + CACHE,
        'a, y, b = MultiHeadAttention<num_heads=2>(x, x, x, "", "", "", k, v)',
        "float[N,2,P+T,4]",
    ),
    (
        "float[N,1,32] x, float[N,1,4,8] k, int32[N] n",
        """t = Constant<value=int32 {2}>()
           y, a, b = GroupQueryAttention<num_heads=2, kv_num_heads=1>(x, "", "", k, k, n, t)""",
        "float[N,1,16]",
    ),
    (
        IMAGE + ", float[6,4,3,3] w",
        'y = FusedConv<activation="Relu">(x, w)',
        "float[N,6,H-2,W-2]",
    ),
    (
        "float[N,8] x, float[3,8] w",
        'y = FusedGemm<transB=1, activation="Relu">(x, w)',
        "float[N,3]",
    ),
    (TOKENS + ", float[N,P,8] k", "y = FusedMatMul<transB=1>(x, k)", "float[N,T,P]"),
    (
        "float[T,N,8] x, float[N,8,P] k",
        "y = FusedMatMul<transBatchA=1>(x, k)",
        "float[N,T,P]",
    ),
    (
        "float[N,T,16] x, uint8[3,1,8] w, float[3] s",
        "y = MatMulNBits<K=16, N=3, bits=4, block_size=16>(x, w, s)",
        "float[N,T,3]",
    ),
    (
        "float[N,T,16] x, uint8[24] w, float[3] s",
        "y = MatMulBnb4<K=16, N=3, block_size=16, quant_type=1>(x, w, s)",
        "float[N,T,3]",
    ),
    (
        "uint8[5,8] w, int64[N,T] i, float[5,1] s",
        "y = GatherBlockQuantized<block_size=16, bits=4>(w, i, s)",
        "float[N,T,16]",
    ),
    (TOKENS + ", int8[8,3] w, float s", "y = DynamicQuantizeMatMul(x, w, s)", "float[N,T,3]"),
    (
        "uint8[N,T,8] x, int8[8,3] w, float s",
        "y = MatMulIntegerToFloat(x, w, s, s)",
        "float[N,T,3]",
    ),
    (
        "float[T,N,8] x, uint8[1,8,12] w, uint8[1,3,12] r, float[1] s, uint8[1] z",
        'y, h, c = DynamicQuantizeLSTM<hidden_size=3>(x, w, r, "", "", "", "", "", s, z, s, z)',
        "float[T,1,N,3]",
    ),
    (TOKENS + Q, "y = QuantizeLinear(x, s, z)", "uint8[N,T,8]"),
    (TOKENS + Q, "y = QuantizeLinear(x, s)", "uint8[N,T,8]"),
    ("uint8[N,T] x" + Q, "y = DequantizeLinear(x, s, z)", "float[N,T]"),
    ("uint8[N,8] x, uint8[8,3] w" + Q, "y = QGemm(x, s, z, w, s, z)", "float[N,3]"),
    ("uint8[N,8] x, uint8[8,3] w" + Q, 'y = QGemm(x, s, z, w, s, z, "", s, z)', "uint8[N,3]"),
    ("uint8[N,1] x, uint8[T] w" + Q, "y = QLinearAdd(x, s, z, w, s, z, s, z)", "uint8[N,T]"),
    ("uint8[N,T] x" + Q, "y = QLinearSigmoid(x, s, z, s, z)", "uint8[N,T]"),
    (
        "bool[N,1] c, uint8[T] x" + Q,
        "y = QLinearWhere(c, x, s, z, x, s, z, s, z)",
        "uint8[N,T]",
    ),
    (
        "uint8[N,T] x" + Q,
        "y = QLinearConcat<axis=1>(s, z, x, s, z, x, s, z)",
        "uint8[N,2*T]",
    ),
    (
        "uint8[N,H,W,4] x" + Q,
        "y = QLinearGlobalAveragePool<channels_last=1>(x, s, z, s, z)",
        "uint8[N,1,1,4]",
    ),
    (
        "uint8[N,4,H,W] x" + Q,
        "y = QLinearAveragePool<kernel_shape=[2,2], strides=[2,2]>(x, s, z, s, z)",
        "uint8[N,4,max(1,H//2),max(1,W//2)]",
    ),
    (
        "uint8[N,H,W,4] x, uint8[6,4,3,3] w" + Q,
        "y = QLinearConv<channels_last=1>(x, s, z, w, s, z, s, z)",
        "uint8[N,H-2,W-2,6]",
    ),
    ("uint8[N,H,W,4] x", "y = NhwcMaxPool<kernel_shape=[2,3]>(x)", "uint8[N,H-1,W-2,4]"),
    ("float[N,4] x, float[T,4] z", "y = CDist(x, z)", "float[N,T]"),
    ("int32[N,T] x", "y = MurmurHash3<positive=0>(x)", "int32[N,T]"),
]


def holds(proto, expected):
    loaded, running = onnxlint.load(proto), session(proto)
    assert kinds(proto) == []
    assert str(loaded.graph.lookup("y").type) == expected
    for sizes in SIZES:
        assert refuted(loaded, running, sizes) == []


@pytest.mark.parametrize(("inputs", "body", "expected"), STANDARD)
def test_standard_operators(inputs, body, expected):
    holds(graph(inputs, body), expected)


@pytest.mark.parametrize(("inputs", "call", "expected"), ML)
def test_ml_operators(inputs, call, expected):
    holds(graph(inputs, f"y = ai.onnx.ml.{call}", **DOMAINS), expected)


@pytest.mark.parametrize(("body", "expected"), MODELS)
def test_trees_and_support_vectors(body, expected):
    holds(graph("float[N,1] x", body, **DOMAINS), expected)


@pytest.mark.parametrize(("inputs", "body", "expected"), RUNTIME)
def test_onnxruntime_operators(inputs, body, expected):
    proto = graph(inputs, body, **DOMAINS)
    proto.graph.node[-1].domain = "com.microsoft"
    holds(proto, expected)


@pytest.mark.parametrize("operator", ["LayerNormalization", "SimplifiedLayerNormalization"])
def test_onnxruntime_operators_in_the_default_domain(operator):
    holds(graph(NORMED, f"y = {operator}(x, g)", opset=14), "float[N,T,8]")


def test_the_cache_of_standard_attention_grows():
    body = 'a, y, b = Attention(x, x, x, "", k, v)'
    holds(graph("float[N,2,T,4] x" + CACHE, body, opset=23), "float[N,2,P+T,4]")


@pytest.mark.parametrize(
    ("inputs", "body", "expected"),
    [
        (TOKENS, "y = Relu(x)", "float[N,T,8]"),
        (TOKENS + ", float[T] z", "y = Add<broadcast=1, axis=1>(x, z)", "float[N,T,8]"),
        (TOKENS, 'y = Cast<to="INT32">(x)', "int32[N,T,8]"),
        (TOKENS, "y = Concat(x, x)", "float[N,2*T,8]"),
        (TOKENS, "y = Reshape<shape=[-1,8]>(x)", "float[N*T,8]"),
        (TOKENS, "y = Pad<paddings=[0,1,0,0,1,0]>(x)", "float[N,T+2,8]"),
        (TOKENS, "a, y = Split<axis=2, split=[3,5]>(x)", "float[N,T,5]"),
        (IMAGE, "y = GlobalLpPool(x)", "float[N,4,1,1]"),
        (IMAGE, "y = LpPool<kernel_shape=[2,2]>(x)", "float[N,4,H-1,W-1]"),
        ("float[N,8] x, float[8,3] w, float[N,3] b", "y = Gemm(x, w, b)", "float[N,3]"),
    ],
)
def test_opset_one(inputs, body, expected):
    assert type_of(graph(inputs, body, opset=1)) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("y = Flatten(x)", "float[?,?]"),
        ("y = Transpose<perm=[1,0,2]>(x)", "float[?,?,?]"),
        ("y = Conv(x, w)", "float[?,6,?,?]"),
        (ints(s=[-1, 4]) + " y = Reshape(x, s)", "float[?,4]"),
        (ints(p=[0, 1, 0, 1]) + " y = Pad(x, p)", "float[?,?]"),
    ],
)
def test_an_operator_may_tell_a_rank_that_its_input_lacks(body, expected):
    assert type_of(graph("float[] x, float[6,4,3,3] w", body)) == expected


def test_a_window_that_onnx_and_runtimes_count_differently_is_unknown():
    body = "y = MaxPool<kernel_shape=[2], strides=[2], pads=[1,1], ceil_mode=1>(x)"
    holds(graph("float[1,1,5] x", body), "float[1,1,?]")


@pytest.mark.parametrize("target", [[5, 5], [-1, 5], [-1, -1], [-2, 6]])
def test_a_reshape_that_cannot_hold_its_input(target):
    assert kinds(graph("float[3,4] x", ints(s=target) + " y = Reshape(x, s)")) == [
        "operand-mismatch"
    ]


@pytest.mark.parametrize(("width", "found"), [(1, ["operand-mismatch"]), (2, [])])
def test_a_reshape_is_counted_per_sample_of_a_dynamic_batch(width, found):
    body = (
        "n = Shape<end=1>(x) rows = Add(n, n) to = Concat<axis=0>(rows, width) y = Reshape(x, to)"
    )
    assert kinds(graph("float[N,4] x, float[N] z", body, f"int64[1] width = {{{width}}}")) == found


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        ("Resize (float[2,640], _, float[2]={1,0.7})", "float[2,?]"),
        ("Resize (float[2,640], _, float[2]={1,0.6})", "float[2,384]"),
        ('MaxPool <auto_pad="SAME_UPPER", kernel_shape=[4]> (float[1,1,10])', "float[1,1,10]"),
        (
            'MaxPool <auto_pad="SAME_UPPER", kernel_shape=[4], dilations=[2]> (float[1,1,10])',
            "float[1,1,?]",
        ),
        (
            'ConvTranspose <auto_pad="SAME_UPPER", strides=[2]> (float[1,1,N], float[1,1,3])',
            "float[1,1,2*N]",
        ),
        (
            'ConvTranspose <auto_pad="SAME_UPPER", strides=[2], output_padding=[1]> '
            "(float[1,1,4], float[1,1,3])",
            "float[1,1,?]",
        ),
    ],
)
def test_a_size_on_which_onnx_and_its_runtime_differ_is_unknown(node, expected):
    assert type_of(call(node), "y0") == expected
