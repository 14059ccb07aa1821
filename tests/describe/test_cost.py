import re

import onnx
import pytest

from onnxlint import operator
from onnxlint.describe.cost import cost
from onnxlint.host.plugins import Plugins
from onnxlint.testing import check, infer
from tests.models import function, model


def cost_of(inputs, body, functions="", **keywords):
    proto = model(f"({inputs}) => () {{ {body} }}{functions}", 23, acme=1, com_microsoft=1)
    proto.graph.output.add(name="y")
    return cost(infer(proto, **keywords))


@pytest.mark.parametrize(
    ("inputs", "body", "count"),
    [
        ("float[7,2,3] a, float[3,5] b", "y = MatMul(a, b)", 7 * 2 * 3 * 5),
        ("float[3] a, float[7,3,5] b", "y = MatMul(a, b)", 7 * 3 * 5),
        ("float[3,2] a, float[5,3] b", "y = Gemm<transA = 1, transB = 1>(a, b)", 30),
        ("float[2,4,9,9] x, float[6,2,3,3] w", "y = Conv<group = 2>(x, w)", 2 * 6 * 49 * 18),
        ("float[1,4,5] x, float[4,6,3] w", "y = ConvTranspose<strides = [2]>(x, w)", 20 * 18),
        ("float[7,2,3] a, float[3,5] b", 'y = Einsum<equation = "...j,jk->...k">(a, b)', 210),
        (
            "float[9,2,3] x, float[1,20,3] w, float[1,20,5] r",
            "y = LSTM<hidden_size = 5>(x, w, r)",
            9 * 2 * 20 * (3 + 5),
        ),
        (
            "float[2,4,3,8] q, float[2,2,5,8] k, float[2,2,5,6] v",
            "y = Attention(q, k, v)",
            2 * 4 * 3 * 5 * (8 + 6),
        ),
        (
            "float[2,3,8] x, float[8,24] w, float[24] b",
            "y = com.microsoft.Attention<num_heads = 2>(x, w, b)",
            6 * 8 * 24 + 2 * 6 * 3 * 8,
        ),
        (
            "float[2,3,8] q, float[2,5,8] k",
            "y = com.microsoft.MultiHeadAttention<num_heads = 2>(q, k, k)",
            2 * 48 * 5,
        ),
        (
            "float[2,32] x, uint8[3,1,16] w, float[3] s",
            "y = com.microsoft.MatMulNBits<K = 32, N = 3, block_size = 32>(x, w, s)",
            2 * 32 * 3,
        ),
        ("float[?] x", "a = Relu(x) y = com.microsoft.Gelu(a)", 0),
    ],
)
def test_counts(inputs, body, count):
    assert cost_of(inputs, body).total.number == count


def test_free_sizes_give_a_formula():
    given = "float[n,8] a, float[8,n] b", "s = MatMul(a, b) p = MatMul(s, a) y = MatMul(p, w)"
    given = f"{given[0]}, float[8,2] w", given[1]
    total = cost_of(*given).total
    assert (total.number, total.formula) == (None, "16*n*n+16*n")
    assert cost_of(*given, dims={"n": 3}).total.number == 192


@pytest.mark.parametrize(
    "body",
    ["y = acme.Secret(a)", "n = NonZero(a) f = Cast<to = 1>(n) y = MatMul(a, f)", "y = Det(a)"],
)
def test_what_is_unknown_is_not_zero(body):
    total = cost_of("float[2,2] a", f"m = MatMul(a, a) {body}").total
    assert (total.number, total.known, total.unknown) == (None, 8, 1)


def test_a_plugin_states_its_cost():
    @operator("acme::Secret", macs=lambda op: op.inferred(0)[0] * 7)
    def secret(op):
        op.output(0, op.dtype(0), op.shape(0))

    assert cost_of("float[3] a", "y = acme.Secret(a)", operators=[secret]).total.number == 21


def test_each_call_of_a_function_counts():
    square = function("Square(i) => (o) { o = MatMul(i, i) }", 23)
    found = cost_of("float[2,2] a", "b = acme.Square(a) y = acme.Square(b)", square)
    assert found.by_operator["MatMul"].number == 16


def test_the_dearer_branch_counts():
    body = """y = If(c) <then_branch = t () => (float[2,2] p) { p = MatMul(a, a) },
        else_branch = e () => (float[2,2] q) { r = Gemm(a, a) q = Gemm(r, a) }>"""
    found = cost_of("float[2,2] a, bool c", body)
    assert found.total.number == 16 and list(found.by_operator) == ["Gemm"]


@pytest.mark.parametrize(("trips", "count"), [("five", 40), ("n", None)])
def test_a_loop_counts_for_each_trip(trips, count):
    body = f"""five = Constant<value_int = 5>()
        y = Loop({trips}, "", a) <body = b (int64 i, bool c, float[2,2] v) => (bool d, float[2,2] w)
            {{ d = Identity(c) w = MatMul(v, v) }}>"""
    assert cost_of("float[2,2] a, int64 n", body).total.number == count


def test_no_standard_product_passes_for_free():
    names = {each.name for each in onnx.defs.get_all_schemas() if not each.domain}
    heavy = [name for name in names if re.search("MatMul|Gemm|Conv|Attention|RNN|GRU|LSTM", name)]
    operators = Plugins(installed=False).operator
    assert heavy and [name for name in heavy if not operators(name).macs] == []


def test_the_budget():
    proto = model("(float[n,4] a, float[4,4] w) => (float[n,4] y) { y = MatMul(a, w) }")

    def said(dims, **options):
        return [each.message for each in check("too-many-macs", proto, dims=dims, options=options)]

    assert said({"n": 100}, max_count="1.6k") == said({}) == []
    assert said({"n": 101}, max_count="1.6k") == [
        "a run takes 1,616 multiply-accumulates, over the budget of 1,600"
    ]
    assert "cannot be held to its budget" in said({}, max_count=1600)[0]
    assert said({}, max_count=1600, allow_unknown=True) == []
