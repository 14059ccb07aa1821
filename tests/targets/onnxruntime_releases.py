"""Models that some releases of ONNX Runtime refuse, each beside the nearest one that they take."""

from typing import NamedTuple

import numpy as np

from tests.models import model, with_weights
from tests.targets.onnxruntime_cases import b, case, f, i32, ints, u8


class Pair(NamedTuple):
    words: str  # Of the finding.
    release: str
    spared: str | None  # A release that takes the broken one too.
    broken: object
    mended: object
    depends_on_machine: bool = False
    crashes: bool = False  # The broken one takes the process down.


def edited(words, release, spared, text, old, new, opset=18, **more):
    broken, mended = (model(each, opset, 9) for each in (text, text.replace(old, new)))
    return Pair(words, release, spared, broken, mended, **more)


def cases(words, release, spared, broken, mended):
    for each in (broken, mended):  # Or the optimizer would remove a node that feeds only Shape.
        graph = each.proto.graph
        del graph.node[1:], graph.output[:]
        graph.output.add(name="o0")
    return Pair(words, release, spared, broken.proto, mended.proto)


def qdq(node, spared=None, shape="1,2,2,2", weights="2,2,1,1", last="QuantizeLinear(r, s, z)"):
    result = "uint8" if last.startswith("Q") else "float"
    text = f"""(uint8[{shape}] x) => ({result}[{shape}] y) <float s = {{0.1}}, uint8 z = {{0}},
        float[2] S = {{0.1, 0.2}}, uint8[2] Z = {{0, 0}}, uint8[{weights}] q = {{1, 2, 3, 4}},
        float[2] bias = {{1, 2}}> {{
        d = DequantizeLinear(x, {"s, z" if "S, Z" in last else "S, Z"})
        w = DequantizeLinear(q, s, z)
        r = {node}
        y = {last}
    }}"""
    return edited("one scale for each activation", "1.22", spared, text, "S, Z)", "s, z)")


def padded(release, spared, pads):
    text = f"""(float[1,1,16] x) => (float[1,1,?] y) <int64[6] p = {{0, 0, 1, 0, 0, 0}}> {{
        r = Pad(x, p)
        y = MaxPool<{pads}>(r)
    }}"""
    return edited("merges the Pad", release, spared, text, "shape=[", "shape=[1")


def doubles(words, release, spared, nodes):
    text = f"(double[2,2] x) => (double[2,2] y) {{ {nodes} }}"
    return edited(words, release, spared, text, "double", "float")


def norm(x, y):
    return f"""p{y} = Pow({x}, two) m{y} = ReduceMean<axes=[-1]>(p{y}) e{y} = Add(m{y}, eps{y})
        s{y} = Sqrt(e{y}) n{y} = Div({x}, s{y}) {y} = Mul(n{y}, w)"""


def strings(release, spared, attributes):
    text = (
        f"""(string[2] x) => (string[?] y) {{ y = StringNormalizer<{attributes}locale="de">(x) }}"""
    )
    return edited("locale", release, spared, text, '"de"', '"C"', depends_on_machine=True)


def nbits(block):
    weights = u8(2, 512 // block, block // 2)
    sizes = {"K": 512, "N": 2, "bits": 4, "block_size": block}
    return case("ms::MatMulNBits", f(1, 512), weights, f(1024 // block), **sizes)


def attention(*more, outputs=1):
    return case("Attention", *[f(1, 1, 3, 2)] * 3, *more, opset=23 + len(more), outputs=outputs)


def unpool(rank):
    shape = (1,) * rank
    return case("MaxUnpool", f(*shape), ints(0).reshape(shape), kernel_shape=shape[2:])


def blocked(scales, **more):
    return case("DequantizeLinear", u8(1, 4), scales, opset=21, **more)


def outer_weight(release, spared, dtype, scales, attributes=""):
    """It is mended where the outer graph dequantizes it."""
    node = f"w = DequantizeLinear{attributes}(q, s)"
    text = """(bool c, float[1,16] x) => (float[1,16] y) { OUTER y = If(c) <
        then_branch = t () => (float[1,16] a) { INNER a = MatMul(x, w) },
        else_branch = e () => (float[1,16] b) { b = Neg(x) }> }"""
    weights = {"q": np.ones((16, 16), dtype), "s": f(*scales)}
    broken, mended = (
        with_weights(model(text.replace(used, node).replace(other, ""), 21), **weights)
        for used, other in (("INNER", "OUTER"), ("OUTER", "INNER"))
    )
    return Pair("outer graph's weight", release, spared, broken, mended)


PER_CHANNEL = "QuantizeLinear(r, S, Z)"
MATRICES = {"shape": "2,2", "weights": "2,2"}
RELU_CLIP = "(double[2] x) => (double[2] y) <double m = {1}> { r = Relu(x) y = Clip(r, m) }"
INVERSE = """(float[2] x, float[2] u) => (float[2] y) <float one = {1}> {
    c = Cast<to=1>(u) r = Div(one, x) y = Mul(r, c)
}"""
NORMS = f"""(float16[1,2] x) => (float16[1,2] y) <float16 two = {{16384}},
    float16 epst = {{100}}, float16 epsy = {{101}}, float16[2] w = {{1, 2}}> {{
    {norm("x", "t")} {norm("t", "y")}
}}"""
LOOP = """(float[2] x) => (float[3,2] y) <int64 n = {3}> {
    "", y = Loop(n, , x) <body = b(int64 i, bool c, float[2] s)
    => (bool d, float[2] t, float[2] r) {
        d = Identity(c) t = Sin(s) r = Cos(s)
    }>
}"""
REORDERED = case("com.microsoft.nchwc::ReorderInput", f(1, 16, 1, 1))

BY_RELEASE = [
    outer_weight("1.25", "1.24", "uint8", ()),
    outer_weight("1.32", "1.24", "int8", (16,)),
    outer_weight("1.24", None, "int4", (1, 16), "<axis = 0, block_size = 16>"),
    qdq("Conv(d, w)", last=PER_CHANNEL),
    qdq("Conv(d, w, bias)", "1.20", last=PER_CHANNEL),
    qdq("Gemm(d, w)", "1.28", **MATRICES),
    qdq("MatMul(d, w)", "1.32", **MATRICES),
    qdq("MatMul(d, w)", last="Neg(r)", **MATRICES),
    qdq("Add(d, w)", "1.32", **MATRICES),
    qdq("Sigmoid(d)"),
    qdq("Softmax(d)", "1.32"),
    padded("1.20", "1.32", "kernel_shape=[1]"),
    padded("1.17", "1.16", "kernel_shape=[2], pads=[1, 0]"),
    edited("merges the Relu", "1.32", None, RELU_CLIP, "double", "float"),
    edited("loses an operand", "1.32", None, INVERSE, "Cast<to=1>", "Neg"),
    doubles("QuickGelu", "1.30", "1.31", "s = Sigmoid(x) y = Mul(x, s)"),
    doubles("FusedMatMul", "1.25", "1.26", "t = Transpose(x) y = MatMul(t, x)"),
    doubles("FusedGemm", "1.17", "1.18", "g = Gemm(x, x) y = Tanh(g)"),
    edited("layer norms", "1.23", "1.28", NORMS, "float16", "float", opset=17),
    edited("must be given", "1.32", None, LOOP, '"", y', "last, y", crashes=True),
    strings("1.26", "1.27", ""),
    strings("1.27", None, 'case_change_action="LOWER", '),
    cases("only processors like", "1.32", None, REORDERED, case("Relu", f(1)))._replace(
        depends_on_machine=True
    ),
    cases("uninitialized memory", "1.23", "1.32", nbits(512), nbits(256)),
    cases("past_key", "1.23", "1.24", attention(outputs=3), attention()),
    cases("mask must be as long", "1.32", None, attention(f(3, 2)), attention(f(3, 3))),
    cases("rank 5 or less", "1.32", None, unpool(6), unpool(5)),
    cases("block_size", "1.18", "1.19", blocked(f(1, 2), block_size=2), blocked(f())),
    cases(
        "not be empty",
        *("1.32", None),
        *(case("ReduceMax", b(size), opset=20) for size in (0, 1)),
    ),
    cases(
        "zero point of int32",
        *("1.23", "1.24"),
        *(case("DequantizeLinear", i32(2), f(), np.full((), zero, "int32")) for zero in (1, 0)),
    ),
    cases("not be empty", "1.20", "1.21", case("ReduceMax", f(0)), case("ReduceMax", f(1))),
    cases(
        "each normalized element",
        *("1.23", "1.24"),
        *(case("LayerNormalization", f(2, 4), f(size)) for size in (1, 4)),
    ),
    cases(
        "onesided",
        *("1.24", "1.25"),
        *(case("DFT", f(1, 3, 2), inverse=1, onesided=each) for each in (1, 0)),
    ),
]
