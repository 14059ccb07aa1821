from onnxlint.testing import check
from tests.models import function, healthy, model


def test_a_dead_chain_is_one_finding():
    text = "(float[2] x) => (float[2] y) { [a] p = Neg(x) [b] q = Abs(p) y = Relu(x) }"
    [finding] = check("dead-node", model(text))
    assert (finding.location, finding.related) == ("graph/node[a]", ("graph/node[b]",))


def test_one_used_output_keeps_a_node_alive():
    text = "(float[4] x, int64[1] k) => (int64[K] i) { v, i = TopK(x, k) }"
    assert check("dead-node", model(text)) == []


def test_what_only_a_subgraph_reads_is_used():
    proto = model("""(bool c, float[1] x) => (float[1] y) <float[1] w = {1}> { h = Neg(x)
        y = If(c) <then_branch = t() => (float[1] a) { a = Add(h, w) },
                   else_branch = e() => (float[1] b) { b = Relu(x) }> }""")
    assert check("dead-node", proto) == check("unused-initializer", proto) == []


def test_an_unused_initializer():
    text = "(float[1] x) => (float[1] y) <float[2] w = {1, 2}> { y = Relu(x) }"
    [finding] = check("unused-initializer", model(text))
    assert finding.location == "graph/initializer[w]"
    assert "8 bytes" in finding.hint


def test_nothing_is_called_unused_while_a_name_is_undefined():
    proto = model("(float[1] x) => (float[1] y) <float[1] w = {1}> { h = Neg(x) y = Add(hh, ww) }")
    assert check("dead-node", proto) == check("unused-initializer", proto) == []


def test_a_function_that_only_an_unused_one_calls_is_unused_too():
    text = "(float[2] x) => (float[2] y) { y = acme.F(x) }" + "".join(
        function(f"{name}(a) => (b) {{ b = {call}(a) }}")
        for name, call in (("F", "Relu"), ("G", "acme.H"), ("H", "Neg"))
    )
    [finding] = check("unused-function", model(text, acme=1))
    assert (finding.location, finding.related) == ("function[acme::G]", ("function[acme::H]",))
    assert check("unused-function", healthy()) == []


def test_an_initializer_as_an_input_is_required_in_ir_3():
    text = "(float[1] x, float[1] w) => (float[1] y) <float[1] w = {1}> { y = Add(x, w) }"
    assert [each.location for each in check("initializer-as-input", model(text))] == [
        "graph/input[w]"
    ]
    assert check("initializer-as-input", model(text, 8, ir_version=3)) == []
