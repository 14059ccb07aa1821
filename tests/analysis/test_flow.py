import math

import onnx
import pytest

import onnxlint
from onnxlint import Flow, Operator, Wiring
from onnxlint.testing import infer
from tests.models import model

IO = "(float[2] x, float[2] w, bool c) => (float[2] y)"
BLOCK = '<domain: "acme", opset_import: ["": 18]> Block (a) => (b) { b = Relu(a) }'


def roots(value, sources):
    return frozenset().union(*sources.values()) or frozenset([value.name])


def graph_of(body):
    return onnxlint.load(model(f"{IO} {{ {body} }}")).graph


def test_only_what_is_needed_is_visited_once_and_sources_first():
    graph = graph_of("y = Add(a, b) b = Neg(a) a = Relu(x) idle = Neg(w)")
    visited = []
    flow = Flow(lambda value, sources: visited.append(value.name) or roots(value, sources))
    assert flow[graph.lookup("y")] == flow[graph.lookup("b")] == {"x"}
    assert visited == ["x", "a", "b", "y"]


def test_follows_chooses_the_edges():
    graph = graph_of("y = Add(x, w)")
    assert Flow(roots)[graph.outputs[0]] == {"x", "w"}
    assert Flow(roots, follows=lambda node: [node.input(1), None])[graph.outputs[0]] == {"w"}


def test_facts_enter_and_leave_subgraphs():
    graph = graph_of(
        """a = Neg(x)
        y = If(c) <then_branch = t () => (float[2] p) { p = Relu(a) },
                   else_branch = e () => (float[2] q) { q = Relu(w) }>"""
    )
    flow = Flow(roots)
    assert flow[graph.nodes[1].attr("then_branch").outputs[0]] == {"x"}
    assert flow[graph.outputs[0]] == {"c", "x", "w"}


def test_a_function_gets_the_facts_of_all_its_calls():
    text = f"""<ir_version: 10, opset_import: ["": 18, "acme": 1]>
        net {IO} {{ p = acme.Block(x) q = acme.Block(w) y = Add(p, q) }} {BLOCK}"""
    graph = onnxlint.load(onnx.parser.parse_model(text)).graph
    [result] = graph.nodes[0].body.outputs
    assert Flow(roots)[result] == {"x", "w"}
    assert Flow(roots, from_callers=False)[result] == {"a"}
    assert Flow(roots)[graph.lookup("p")] == {"x"}


def test_a_cycle_ends():
    assert Flow(roots)[graph_of("a = Add(x, y) y = Relu(a)").outputs[0]] == {"x"}


def test_a_deep_graph_needs_no_recursion():
    chain = " ".join(f"v{n + 1} = Relu(v{n})" for n in range(5000))
    assert Flow(roots)[graph_of(f"v0 = Neg(x) {chain} y = Neg(v5000)").outputs[0]] == {"x"}


def names(value, sources):
    """Of the model's inputs and outputs among those that it is joined to."""
    is_port = value.graph.kind == "main" and (value.is_input or value.is_output)
    return frozenset([value.name] * is_port).union(*sources.values())


def joined(graph, name, **keywords):
    return Flow(names, into_bodies=True, **keywords)[graph.lookup(name)] - {name}


def with_functions(text):
    header = '<ir_version: 10, opset_import: ["": 18, "acme": 1]>'
    return onnxlint.load(onnx.parser.parse_model(f"{header} net {text}")).graph


# Each iteration hands a value on by one state, and "idle" keeps to itself.
SHIFTING = """(float[2] a, float[2] b, float[2] c, float[2] d, int64 n)
    => (float[2] last, float[2] idle) {
    first, second, last, idle = Loop(n, "", a, b, c, d) <body = body
        (int64 i, bool go, float[2] p, float[2] q, float[2] r, float[2] s)
        => (bool more, float[2] p2, float[2] q2, float[2] r2, float[2] s2) {
        more = Identity(go) p2 = Neg(p) q2 = Neg(p) r2 = Neg(q) s2 = Neg(s)
    }>
}"""


def test_a_loop_is_followed_until_nothing_changes():
    graph = onnxlint.load(model(SHIFTING)).graph
    assert joined(graph, "last") == {"a", "b", "c", "n"}
    assert joined(graph, "idle") == {"d", "n"}


def test_backward_a_fact_comes_from_what_is_computed_from_it():
    graph = onnxlint.load(model(SHIFTING)).graph
    assert [joined(graph, name, backward=True) for name in "adn"] == [
        {"last"},
        {"idle"},
        {"last", "idle"},
    ]


def test_with_follows_what_steers_a_node_is_no_source():
    graph = onnxlint.load(model(SHIFTING)).graph
    assert joined(graph, "idle", follows=lambda node: node.inputs) == {"d"}


def test_each_result_of_an_if_comes_from_its_own_outputs_of_the_branches():
    graph = graph_of(
        """y, z = If(c) <then_branch = t () => (float[2] p, float[2] q) { p = Neg(x) q = Neg(w) },
                    else_branch = e () => (float[2] r, float[2] s) { r = Abs(x) s = Abs(w) }>"""
    )
    assert joined(graph, "y") == {"c", "x"}
    assert joined(graph, "w", backward=True) == set()
    assert Flow(names, backward=True)[graph.lookup("w")] == {"w", "y"}  # Around the branches.


def test_a_scan_carries_its_states_and_not_its_slices():
    text = """(float[2] a, float[2] b, float[5,2] rows)
        => (float[2] y, float[2] z, float[5,2] all) {
        y, z, all = Scan(a, b, rows) <num_scan_inputs = 1, body = body
            (float[2] p, float[2] q, float[2] row) => (float[2] p2, float[2] q2, float[2] seen) {
            p2 = Add(p, row) q2 = Neg(q) seen = Neg(p)
        }>
    }"""
    graph, data = onnxlint.load(model(text)).graph, {"follows": lambda node: node.inputs}
    assert [joined(graph, name, **data) for name in ("y", "z", "all")] == [
        {"a", "rows"},
        {"b"},
        {"a", "rows"},
    ]


def test_two_calls_of_one_function_keep_their_facts_apart():
    graph = with_functions(f"""(float[2] x, float[2] w) => (float[2] y, float[2] z)
        {{ y = acme.Block(x) z = acme.Block(w) }} {BLOCK}""")
    assert graph.nodes[0].body is graph.nodes[1].body
    assert [joined(graph, name) for name in "yz"] == [{"x"}, {"w"}]
    assert [joined(graph, name, backward=True) for name in "xw"] == [{"y"}, {"z"}]


def test_backward_a_value_gets_the_facts_of_every_call_that_takes_it():
    graph = with_functions(f"""(float[2] x) => (float[2] y, float[2] z)
        {{ y = acme.Block(x) z = acme.Block(x) }} {BLOCK}""")
    assert joined(graph, "x", backward=True) == {"y", "z"}


@pytest.mark.parametrize("backward", [False, True])
def test_a_call_inside_a_loop_is_followed_round(backward):
    text = SHIFTING.replace("q2 = Neg(p) r2 = Neg(q)", "q2 = acme.Block(p) r2 = acme.Block(q)")
    graph = with_functions(f"{text} {BLOCK}")
    if backward:
        assert joined(graph, "a", backward=True) == {"last"}
    else:
        assert joined(graph, "last") == {"a", "b", "c", "n"}


def test_functions_that_each_call_the_next_twice_are_followed_once_each():
    head = '<domain: "acme", opset_import: ["": 18, "acme": 1]>'
    levels = " ".join(
        f"{head} F{n} (a) => (b) {{ h = acme.F{n + 1}(a) b = acme.F{n + 1}(h) }}" for n in range(60)
    )
    graph = with_functions(
        f"{IO} {{ y = acme.F0(x) }} {levels} {head} F60 (a) => (b) {{ b = Neg(a) }}"
    )
    assert joined(graph, "y") == {"x"}


def depth(value, sources):
    return max(sources.values(), default=-1) + 1


def test_a_fact_that_keeps_changing_is_widened_or_refused():
    graph = onnxlint.load(model(SHIFTING)).graph
    idle = graph.lookup("idle")
    assert Flow(depth, into_bodies=True, widen=lambda old, new: math.inf)[idle] == math.inf
    assert Flow(depth)[idle] == 1
    with pytest.raises(onnxlint.Error, match="keeps changing"):
        Flow(depth, into_bodies=True)[idle]


def test_a_plugins_operator_says_how_values_pass_through_its_subgraph():
    def wiring(node):
        body = node.attr("body")
        return Wiring([(node.input(1), body.inputs[0]), (body.outputs[0], node.output(0))])

    text = f"{IO} {{ y = acme.Map<body = f (float[2] p) => (float[2] q) {{ q = Neg(p) }}>(x, w) }}"
    declared = infer(model(text, acme=1), operators=[Operator("acme::Map", wiring=wiring)])
    assert joined(declared.graph, "y") == {"w"}
    assert joined(infer(model(text, acme=1)).graph, "y") == {"x", "w"}
