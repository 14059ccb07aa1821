import pytest

import onnxlint
from onnxlint.describe.memory import Usage, memory
from onnxlint.describe.storage import weights
from tests.models import model
from tests.views import calling_twice, chain


def memory_of(proto, **dims):
    loaded = onnxlint.load(proto, dims=dims)
    return memory(loaded, weights(loaded))


def figures(proto, **dims):
    """Inputs, outputs, intermediates, weights, total and peak, none of which is in doubt."""
    sizes = memory_of(proto, **dims)
    assert not any(size.unknown for size in sizes)
    return tuple(size.bytes for size in sizes)


def test_a_chain_holds_two_tensors_at_a_time():
    assert figures(chain(10)) == (16, 16, 144, 0, 176, 32)


def test_a_skip_connection_keeps_its_tensor_alive():
    text = "(float[4] x) => (float[4] y) { a = Relu(x) b = Relu(a) y = Add(b, x) }"
    assert figures(model(text)) == (16, 16, 32, 0, 64, 48)


def test_nodes_out_of_order_give_the_same_figures():
    proto = chain(5)
    proto.graph.node.reverse()
    assert figures(proto) == figures(chain(5))


def test_outputs_stay_alive_and_unread_results_do_not():
    text = (
        "(float[4] x) => (float[4] a, float[4] y) { a = Neg(x) u = Neg(x) b = Neg(x) y = Neg(b) }"
    )
    assert figures(model(text))[-1] == 48


def test_constants_and_defaults_of_inputs_count_only_as_weights():
    text = """(float[4] x, float[4] w) => (float[4] y) <float[4] w = {1, 2, 3, 4}> {
        c = Constant <value = float[4] {1, 2, 3, 4}> ()
        y = Sum(x, w, c)
    }"""
    assert figures(model(text)) == (16, 16, 0, 32, 64, 64)


def test_an_input_that_is_an_output_counts_once():
    assert figures(model("(float[4] x) => (float[4] x) {}")) == (16, 0, 0, 0, 16, 16)


def test_each_call_has_its_own_intermediates_and_shares_the_weights():
    # At the peak, y (16) waits while the second call holds z, b and w (32 each).
    assert figures(calling_twice()) == (48, 48, 48, 16, 160, 16 + 16 + 96)


def test_the_larger_branch_counts():
    text = """(bool c, float[4] x) => (float[4] y) { y = If(c) <
        then_branch = a () => (float[4] t) { p = Neg(x) q = Neg(p) t = Neg(q) },
        else_branch = b () => (float[4] e) { r = Neg(x) e = Neg(r) }> }"""
    assert figures(model(text)) == (17, 16, 32, 0, 65, 17 + 32)


def test_a_loop_counts_one_iteration():
    text = """(int64 n, float[4] x) => (float[4] y) { y = Loop(n, , x) <
        body = b (int64 i, bool go, float[4] s) => (bool more, float[4] t) {
            more = Identity(go) p = Neg(s) t = Neg(p) }> }"""
    assert figures(model(text)) == (24, 16, 33, 0, 73, 73)


def test_sub_byte_results_are_packed():
    text = "(float[5] x) => (int4[5] y) { y = Cast <to = 22> (x) }"
    assert memory_of(model(text, opset=21)).outputs == Usage(3)


def test_dynamic_sizes_are_unknown_until_bound():
    proto = model("(float[N,4] x) => (float[N,4] y) { a = Relu(x) y = Relu(a) }")
    assert memory_of(proto).total == Usage(0, unknown=3)
    assert figures(proto, N=2) == (32, 32, 32, 0, 96, 64)


@pytest.mark.parametrize(
    "text",
    [
        "(float[4] x) => (int64[1,?] y) { y = NonZero(x) }",
        "(float[4] x) => (string[4] y) { y = Cast <to = 8> (x) }",
        "(float[4] x) => (seq(float[4]) y) { y = SequenceConstruct(x) }",
        "(float[4] x) => (float[?] y) {}",
    ],
)
def test_what_no_type_tells_is_unknown(text):
    assert memory_of(model(text)).peak == Usage(16, unknown=1)


def test_calls_that_double_at_each_level_are_not_followed_one_by_one():
    header = '<domain: "acme", opset_import: ["": 18, "acme": 1]>'
    levels = "".join(
        f"{header} F{n} (a) => (c) {{ b = acme.F{n + 1}(a) c = acme.F{n + 1}(b) }}"
        for n in range(40)
    )
    text = f"(float[1] x) => (float[1] y) {{ y = acme.F0(x) }} {levels}"
    proto = model(f"{text} {header} F40 (a) => (c) {{ c = Neg(a) }}", acme=1)
    assert memory_of(proto).intermediates == Usage(4 * (2**40 - 1))
