from onnxlint.testing import check
from tests.models import errors, healthy, model
from tests.rules.repairs import IO, acme_function, names, suppress

SWAPPED = "(float[2] x) => (float[2] y) { [late] y = Relu(h) [early] h = Neg(x) }"
CYCLE = "(float[2] x) => (float[2] y) { [a] h = Add(x, y) [b] y = Relu(h) }"


def test_a_reader_before_its_producer_is_the_only_error():
    [finding] = errors(model(SWAPPED))
    assert (finding.rule, finding.location) == ("nodes-out-of-order", "graph/node[late]")
    assert '"h"' in finding.message and "graph/node[early]" in finding.message
    assert check("nodes-out-of-order", healthy()) == []


def test_a_subgraph_reads_what_is_computed_after_its_node():
    [finding] = check(
        "nodes-out-of-order",
        model("""(bool c, float[2] x) => (float[2] y) {
            [pick] y = If(c) <then_branch = t() => (float[2] a) { a = Relu(h) },
                              else_branch = e() => (float[2] b) { b = Relu(x) }>
            h = Neg(x) }"""),
    )
    assert finding.location == "graph/node[pick]"


def test_types_are_still_checked_in_an_unsorted_graph():
    unsorted = "(float[2] x, int64[2] n) => (float[2] y) { y = Add(h, n) h = Neg(x) }"
    assert {each.rule for each in errors(model(unsorted))} == {
        "nodes-out-of-order",
        "type-mismatch",
    }


def test_a_cycle_is_one_finding_and_no_fault_of_order():
    [finding] = errors(model(CYCLE))
    assert (finding.rule, finding.location) == ("graph-cycle", "graph/node[a]")
    assert "2 nodes" in finding.message
    assert check("graph-cycle", model(SWAPPED)) == []


def test_each_cycle_is_reported():
    two = "(float[2] x) => (float[2] y, float[2] z) { y = Add(x, y) z = Add(x, z) }"
    assert [each.location for each in check("graph-cycle", model(two))] == [
        "graph/node[#0]",
        "graph/node[#1]",
    ]


def test_a_cycle_far_longer_than_the_recursion_limit():
    nodes = " ".join(f"v{i} = Relu(v{(i + 1) % 5000})" for i in range(5000))
    [finding] = errors(model(f"() => (float[2] v0) {{ {nodes} }}"))
    assert "5,000 nodes" in finding.message


def test_a_function_body_is_sorted_and_renamed_where_it_is_stored(fix):
    body = acme_function("F", "[n] b = Neg(t) [n] t = Relu(u) [n_1] u = Abs(a)")
    code, _, proto = fix(model(f"{IO} {{ t = acme.F(x) y = acme.F(t) }} {body}", acme=1))
    assert code == 0
    assert [(node.op_type, node.name) for node in proto.functions[0].node] == [
        ("Abs", "n_1"),
        ("Relu", "n"),
        ("Neg", "n_2"),
    ]


def test_a_cycle_is_left(fix):
    before = model(f"{IO} {{ y = Neg(a) a = Add(x, b) b = Relu(a) }}")
    code, out, proto = fix(before)
    assert (code, proto) == (1, before)
    assert "has a cycle" in out


def test_a_suppressed_node_stays_out_of_order(fix, project):
    suppress(project, "nodes-out-of-order", "graph/node[c]")
    text = f"{IO} {{ [c] c = Neg(b) [b] b = Neg(x) [y] y = Add(c, d) [d] d = Neg(x) }}"
    assert names(fix(model(text)).proto.graph.node) == ["c", "b", "d", "y"]
