import numpy as np
import pytest

import onnxlint
from onnxlint.inference.walk import Walk
from tests.inference.claims import graph, kinds, refuted, runs, session, type_of
from tests.models import errors, model


def branching(then, otherwise, condition="c", inputs="float[N,4] x"):
    body = f"""rows = Shape<end=1>(x) many = Greater(rows, one)
        y = If({condition}) <then_branch = a () => (t) {{ {then} }},
                             else_branch = b () => (e) {{ {otherwise} }}>"""
    return graph(f"bool c, {inputs}", body, "int64[1] one = {1}, bool yes = {1}")


def reach(proto, **dims):
    loaded = onnxlint.load(proto, dims=dims)
    return [each.reach for each in loaded.graph.nodes[-1].subgraphs]


def test_an_if_gives_what_both_branches_have_in_common():
    assert type_of(branching("t = Neg(x)", "e = Concat<axis=1>(x, x)")) == "float[N,?]"
    assert type_of(branching("t = Neg(x)", "e = Unsqueeze(x, one)")) == "float[...]"


def test_a_known_condition_picks_its_branch():
    proto = branching("t = Neg(x)", "e = Unsqueeze(x, one)", "many")
    assert reach(proto) == ["sometimes", "sometimes"]
    assert reach(proto, N=1) == ["never", "always"]
    assert type_of(proto, N=1) == "float[1,1,4]"


def test_a_fault_weighs_by_whether_a_run_can_avoid_it():
    def found(then, condition):
        return kinds(branching(then, "s = Shape(x) e = Reshape(one, s)", condition, "int64[3] x"))

    assert found("t = Neg(x)", "yes") == []
    assert found("t = Neg(x)", "c") == ["failing-branch"]
    assert found("s = Shape(x) t = Reshape(one, s)", "c") == [
        "operand-mismatch",
        "operand-mismatch",
    ]


@pytest.mark.parametrize("condition", ["yes", "c"])
def test_a_fault_that_the_checker_sees_stands_in_any_branch(condition):
    proto = branching("t = Neg(x)", "e = MatMul(x, x)", condition, "float[3,4] x")
    assert kinds(proto) == ["operand-mismatch"]


def looping(step, trips="n", condition="more = Identity(go)"):
    body = f"""n = Size(x) y, all = Loop({trips}, "", x) <body = b (int64 i, bool go, float[] v)
        => (bool more, float[] next, float[] each) {{ {condition} {step} each = Neg(x) }}>"""
    return graph("float[N] x, int64 free", body)


def test_a_loop_keeps_the_sizes_that_no_iteration_changes():
    steady, growing = looping("next = Neg(v)"), looping("next = Concat<axis=0>(v, x)")
    assert (type_of(steady), type_of(growing)) == ("float[N]", "float[?]")
    assert refuted(onnxlint.load(growing), session(growing), {"N": 3}) == []


def test_a_loop_stacks_a_known_number_of_iterations():
    assert type_of(looping("next = Neg(v)"), "all") == "float[N,N]"
    assert type_of(looping("next = Neg(v)", trips="free"), "all") == "float[?,N]"
    assert (
        type_of(looping("next = Neg(v)", condition="more = Less(i, free)"), "all") == "float[?,N]"
    )


def test_a_list_that_a_loop_fills_has_the_rank_of_its_items():
    body = """empty = SequenceEmpty() list = Loop(n, "", empty) <
        body = b (int64 i, bool go, seq(float[]) old) => (bool more, seq(float[]) new) {
            more = Identity(go) new = SequenceInsert(old, x) }>
        y = ConcatFromSequence<axis=0>(list)"""
    proto = graph("float[N,4] x, int64 n", body)
    assert type_of(proto) == "float[?,4]"
    assert refuted(onnxlint.load(proto), session(proto), {"N": 3}) == []


def scanning(second="T"):
    body = """last, y = Scan(state, x, z) <num_scan_inputs=2, scan_input_axes=[1,0],
        scan_output_axes=[-1],
        body = b (s, a, c) => (next, out) { next = Add(s, a) out = Neg(c) }>"""
    return graph(f"float[4] state, float[4,T] x, float[{second},2] z", body)


def test_a_scan_moves_the_axis_that_it_steps_through():
    assert (type_of(scanning(), "last"), type_of(scanning())) == ("float[4]", "float[2,T]")


@pytest.mark.parametrize("side", ["input", "output"])
@pytest.mark.parametrize(("directions", "count"), [("1", 0), ("2", 1), ("-1", 1), ("0,1", 1)])
def test_a_scan_has_one_of_two_directions_for_each_tensor(side, directions, count):
    body = f"""y = Scan(x) <num_scan_inputs=1, scan_{side}_directions=[{directions}],
        body = b (row) => (next) {{ next = Neg(row) }}>"""
    assert kinds(graph("float[3,2] x", body)) == ["invalid-attribute-value"] * count


@pytest.mark.parametrize(("opset", "count"), [(11, 1), (13, 0)])
def test_an_if_returns_only_the_types_of_its_opset(opset, count):
    text = """(bool c, float[2] x) => (float[2] y) {
        items = If(c) <then_branch = a () => (t) { t = SequenceConstruct(x) },
                       else_branch = b () => (e) { e = SequenceConstruct(x) }>
        y = ConcatFromSequence<axis = 0>(items) }"""
    assert [found.rule for found in errors(model(text, opset))] == ["subgraph-mismatch"] * count


def test_a_scan_needs_inputs_of_one_length():
    assert kinds(scanning(second=5), T=6) == ["operand-mismatch"]
    assert kinds(scanning(second=5), T=5) == []


def test_sequence_map():
    body = "y = SequenceMap(x) <body = b (item) => (out) { out = Transpose(item) }>"
    assert type_of(graph("seq(float[N,4]) x", body)) == "seq(float[4,N])"


@pytest.mark.parametrize(
    ("trips", "condition", "found"),
    [("zero", '""', []), ("n", "no", []), ("n", '""', ["operand-mismatch"])],
)
def test_a_loop_that_never_starts_cannot_fail(trips, condition, found):
    body = f"""y = Loop({trips}, {condition}, x) <body = b (int64 i, bool go, float[] v)
        => (bool more, float[] next) {{ more = Identity(go) next = Add(v, pair) }}>"""
    constants = "int64 zero = {0}, bool no = {0}, float[2] pair = {1, 2}"
    assert kinds(graph("float[3] x, int64 n", body, constants)) == found


@pytest.mark.parametrize(("trips", "found"), [(4, ["index-out-of-range"]), (3, [])])
def test_the_last_iteration_must_stay_inside_what_it_indexes(trips, found):
    body = """y = Loop(n, "") <body = b (int64 i, bool go) => (bool more, float each) {
        more = Identity(go) each = Gather(x, i) }>"""
    proto = graph("float[3] x", body, f"int64 n = {{{trips}}}")
    assert kinds(proto) == found
    assert onnxlint.load(proto).graph.nodes[0].subgraphs[0].inputs[0].constant is None or found


@pytest.mark.parametrize(("size", "found"), [(2, ["operand-mismatch"]), (1, [])])
def test_a_condition_and_a_trip_count_are_one_value_each(size, found):
    assert kinds(branching("t = Neg(x)", "e = Abs(x)", "k", f"bool[{size}] k, float x")) == found
    body = """y = Loop(n, "") <body = b (int64 i, bool go) => (bool more, int64 each) {
        more = Identity(go) each = Neg(i) }>"""
    assert kinds(graph(f"int64[{size}] n", body)) == found


@pytest.mark.parametrize(("size", "found"), [(1, ["operand-mismatch"]), (2, [])])
def test_the_state_of_a_scan_keeps_its_shape(size, found):
    body = "y = Scan(state, x) <num_scan_inputs=1, body = b (s, a) => (next) { next = Add(s, a) }>"
    assert kinds(graph(f"float[{size}] state, float[3,2] x", body)) == found


def passes_over_bodies(proto, monkeypatch):
    spent = []
    monkeypatch.setattr(Walk, "_spend", lambda self, scope: spent.append(len(scope.nodes)))
    loaded = onnxlint.load(proto)
    assert not any(node.fault for node in loaded.nodes())
    return sum(spent), loaded


@pytest.mark.parametrize("count", [20, 200])
def test_a_change_that_is_passed_along_many_carried_values_takes_few_passes(count, monkeypatch):
    def names(stem, type_=""):
        return ", ".join(f"{type_} {stem}{index}" for index in range(count))

    moves = " ".join(f"o{index} = Identity(i{index - 1})" for index in range(1, count))
    body = f"""b (int64 n, bool c, {names("i", "float[]")}) => (bool d, {names("o", "float[]")})
        {{ d = Identity(c) o0 = Concat<axis=0>(i0, x) {moves} }}"""
    loop = f'{names("r")} = Loop<body = {body}>(m, "", {", ".join(["x"] * count)})'
    proto = graph("float[1] x, int64 m", f"{loop} y = Identity(r{count - 1})")
    nodes, loaded = passes_over_bodies(proto, monkeypatch)
    assert nodes <= 9 * (count + 1) and loaded.graph.lookup("y").type.shape == (None,)


@pytest.mark.parametrize("depth", [8, 16])
def test_nested_loops_that_each_grow_a_value_take_few_passes(depth, monkeypatch):
    body = f"v{depth} = Identity(i{depth})"
    for k in range(depth, 0, -1):
        body = f"""v{k - 1} = Loop<body = b (int64 n{k}, bool c{k}, float[] i{k})
            => (bool d{k}, float[] o{k}) {{ d{k} = Identity(c{k}) {body}
            o{k} = Concat<axis=0>(v{k}, x) }}>(m, "", i{k - 1})"""
    proto = graph("float[1] x, float[1] i0, int64 m", f"{body} y = Identity(v0)")
    assert passes_over_bodies(proto, monkeypatch)[0] <= 6 * depth


@pytest.mark.parametrize("node", ["a, i = TopK(x, k)", "a = Range(zero, zero, zero)"])
@pytest.mark.parametrize(("condition", "expected"), [("never", []), ("c", ["failing-branch"])])
def test_a_bad_count_stops_only_a_run_that_reaches_it(node, condition, expected):
    branches = f"""then_branch = t () => (float[] a) {{ {node} }},
        else_branch = e () => (float[6] b) {{ b = Neg(x) }}"""
    stored = "bool never = {0}, int64[1] k = {-1}, float zero = {0}"
    proto = graph("float[6] x, bool c", f"y = If<{branches}>({condition})", stored)
    assert kinds(proto) == expected
    assert runs(proto, x=np.ones(6, "f"), c=np.array(False))
