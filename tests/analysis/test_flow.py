import onnx

import onnxlint
from onnxlint import Flow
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
