import onnx
import pytest

from onnxlint import Type, load
from tests.models import function, model

NESTED = model(
    """(bool c, float[N,2] x) => (float[N,2] y) <float[1] w = {2}> {
        [act] h = LeakyRelu(x)
        [pick] y = If(c) <
            then_branch = t() => (float[N,2] a) { a = Mul(h, w) },
            else_branch = e() => (float[N,2] b) { [call] b = acme.Bound<top = 6.0>(h) }> }"""
    + function(
        "Bound <top> (a) => (b) { m = Constant<value_float: float = @top>() b = Clip(a, , m) }"
    ),
    acme=1,
)


def test_scopes_and_their_locations():
    loaded = load(NESTED)
    assert [(graph.kind, graph.location) for graph in loaded.graphs] == [
        ("main", "graph"),
        ("subgraph", "graph/node[pick]/then_branch"),
        ("subgraph", "graph/node[pick]/else_branch"),
        ("function", "function[acme::Bound]"),
    ]
    assert loaded.nodes("Mul")[0].location == "graph/node[pick]/then_branch/node[#0]"
    assert [loaded.graph.lookup(name).location for name in "xwhy"] == [
        "graph/input[x]",
        "graph/initializer[w]",
        "graph/value[h]",
        "graph/output[y]",
    ]


def test_uses_include_those_in_subgraphs():
    loaded = load(NESTED)
    hidden = loaded.graph.lookup("h")
    branch = loaded.nodes("If")[0].attr("then_branch")
    assert branch.parent is loaded.graph
    assert branch.lookup("h") is hidden
    assert loaded.graph.lookup("a") is None
    assert hidden.producer.name == "act"
    assert [node.op_type for node in hidden.uses] == ["Mul", "Bound"]


def test_a_body_is_bound_to_its_call():
    [call] = load(NESTED).nodes("acme::*")
    clip = call.body.nodes[1]
    assert clip.inputs[0].type == Type("tensor", "float", ("N", 2))
    assert clip.inputs[1] is None
    assert clip.inputs[2].constant.numpy() == 6


def test_a_call_finds_its_overload():
    bodies = function("F(a) => (b) { b = Neg(a) }") + function("F(a) => (b) { b = Abs(a) }")
    proto = model("(float x) => (float y) { y = acme.F(x) }" + bodies, acme=1)
    proto.functions[1].overload = proto.graph.node[0].overload = "v2"
    body = load(proto).graph.nodes[0].body
    assert (body.location, body.nodes[0].op_type) == ("function[acme::F:v2]", "Abs")


def test_nodes_of_several_operators_come_in_file_order():
    found = load(NESTED).nodes("Clip", "ai.onnx::LeakyRelu", "If")
    assert [node.op_type for node in found] == ["LeakyRelu", "If", "Clip"]


def test_attributes_fall_back_on_the_default_given_then_the_schemas():
    text = """(float[1,1,4] x) => (float[1,1,3] y) {
        y = MaxPool<kernel_shape = [2], auto_pad = "VALID">(x) }"""
    [node] = load(model(text)).nodes()
    assert (node.attr("kernel_shape"), node.attr("auto_pad")) == ((2,), "VALID")
    assert (node.attr("ceil_mode"), node.attr("ceil_mode", None), node.attr("pads")) == (
        0,
        None,
        None,
    )


def test_an_attribute_of_the_wrong_kind_counts_as_not_set():
    [node] = load(model('(float[2] x) => (float[2] y) { y = Softmax<axis = "last">(x) }')).nodes()
    assert node.attr("axis") == -1
    assert "axis" in node.fault


def test_an_invalid_graph_is_held_as_it_is():
    graph = load(model("(float x) => (float y, float z) { y = Neg(q) y = Abs(x) }")).graph
    assert graph.lookup("y").definitions == list(graph.nodes)
    assert graph.nodes[0].inputs[0].definitions == graph.outputs[1].definitions == []


def test_names_that_are_not_utf8_become_text():
    content = model("(float x) => (float y) { [nXde] y = Neg(x) }").SerializeToString()
    [node] = load(onnx.ModelProto.FromString(content.replace(b"nXde", b"n\xffde"))).nodes()
    assert node.name == "n\\xffde"


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("float[N,?,3]", "float[N,?,3]"),
        ("float[-1,None]", "float[?,?]"),
        ("int64", "int64[]"),
        ("float[]", "float[...]"),
        ("seq(map(string, float))", "seq(map(string, float[]))"),
        ("optional(seq(bool[2]))", "optional(seq(bool[2]))"),
        ("sparse_tensor(float[2])", "sparse_tensor(float[2])"),
    ],
)
def test_types(written, shown):
    assert str(load(model(f"({written} x) => ({written} x) {{ }}")).graph.inputs[0].type) == shown


def test_a_default_that_an_input_can_override_is_no_constant():
    text = "(float[1] w) => (float[1] y) <float[1] w = {2}> { y = Neg(w) }"
    assert load(model(text)).graph.lookup("w").constant is None
    assert load(model(text, 8, ir_version=3)).graph.lookup("w").constant.numpy() == [2]


@pytest.mark.parametrize("place", [None, "training", "default", "mistyped"])
def test_a_graph_that_the_index_leaves_out_is_noticed(place):
    proto = model(
        """(bool c, float x) => (float y) { y = If(c) <
            then_branch = t () => (float a) { a = Neg(x) },
            else_branch = e () => (float b) { b = Abs(x) }> }"""
    )
    branch = proto.graph.node[0].attribute[0]
    if place == "training":
        proto.training_info.add()
    elif place == "default":
        proto.functions.add(name="F", domain="acme").attribute_proto.append(branch)
    elif place == "mistyped":
        branch.g.node[0].attribute.add(name="n", type=branch.INT).g.name = "hidden"
    assert load(proto).has_unindexed_graphs == bool(place)
