from onnxlint.testing import check
from tests.models import healthy, model


def test_two_nodes_share_a_name():
    chain = "(float[2] x) => (float[2] y) {{ {0} h = Relu(x) {0} y = Neg(h) }}"
    [finding] = check("duplicate-node-name", model(chain.format("[n]")))
    assert finding.location == "graph/node[n]"
    assert "#0 (Relu) and #1 (Neg)" in finding.message
    assert check("duplicate-node-name", model(chain.format(""))) == []


def test_a_name_may_recur_in_another_scope():
    text = """(bool c, float[2] x) => (float[2] y) {
        [n] y = If(c) <then_branch = t() => (float[2] a) { [n] a = Neg(x) },
                       else_branch = e() => (float[2] b) { [n] b = Relu(x) }> }"""
    assert check("duplicate-node-name", model(text)) == []


def test_each_missing_name_is_reported():
    proto = healthy()
    assert check("missing-name", proto) == []
    proto.graph.name = ""
    proto.graph.input.add()
    proto.graph.initializer.add(data_type=1, float_data=[1])
    assert [each.message for each in check("missing-name", proto)] == [
        "the graph has no name",
        "input #1 has no name",
        "initializer #0 has no name",
    ]


def test_constants_may_share_a_name():
    text = """() => (float y) {
        [n] a = Constant<value_float = 1.0>()  [n] b = Constant<value_float = 2.0>()
        [n] y = Add(a, b)
    }"""
    assert check("duplicate-node-name", model(text)) == []
