"""Faults that only one iteration of a Loop shows. ONNX Runtime is asked for each verdict too."""

import numpy as np
import pytest

from onnxlint.rules.shapes.dynamic import failing_iteration
from onnxlint.testing import check
from tests.inference.claims import graph, runs, session, type_of
from tests.models import findings

STORED = """int64 one = {1}, int64 three = {3}, int64 four = {4}, bool go = {1},
    float[3] table = {1, 2, 3}, float[2] pair = {1, 2}"""
GROWING = "[sum] scan = Add(state, pair) next = Concat<axis=0>(state, x)"
X = np.ones(2, np.float32)


def loop(body, limit):
    signature = "b (int64 i, bool c, float[] state) => (bool d, float[] next, float[] scan)"
    node = f"[loop] y, all = Loop<body = {signature} {{ d = Identity(c) {body} }}>({limit}, go, x)"
    return graph("float[2] x, int64 m", node, STORED)


def blamed(proto):
    return findings(proto, select=["operands", "failing-iteration", "subgraph-mismatch"])


@pytest.mark.parametrize(
    ("body", "limit", "rule", "words"),
    [
        (GROWING, "three", "operand-mismatch", "on the loop's second iteration, Add cannot"),
        (
            "scan = Neg(state) next = Concat<axis=0>(state, x)",
            "three",
            "operand-mismatch",
            'cannot stack "scan" float[4] onto float[2]',
        ),
        ("scan = Gather(table, i) next = Neg(state)", "four", "index-out-of-range", "3"),
    ],
)
def test_an_iteration_that_is_sure_to_come_and_to_fail_is_an_error(body, limit, rule, words):
    [finding] = blamed(loop(body, limit))
    assert (finding.rule, finding.severity) == (rule, "error") and words in finding.message
    assert not runs(loop(body, limit), x=X, m=np.array(0))


def test_a_loop_that_may_end_before_it_fails_gets_a_warning():
    [finding] = check(failing_iteration, loop(GROWING, "m"))
    assert finding.location == "graph/node[loop]/body/node[sum]"
    assert [runs(loop(GROWING, "m"), x=X, m=np.array(m)) for m in (1, 2)] == [True, False]


@pytest.mark.parametrize(
    ("body", "limit"),
    [
        (GROWING, "one"),
        ("scan = Add(x, pair) next = Concat<axis=0>(state, x)", "m"),
        ("scan = Gather(table, i) next = Neg(state)", "three"),
    ],
)
def test_a_loop_that_runs_is_quiet(body, limit):
    assert blamed(loop(body, limit)) == []
    assert runs(loop(body, limit), x=X, m=np.array(3))


def test_a_condition_that_is_declared_with_many_elements_is_not_given_one():
    proto = loop("scan = Neg(state) next = Abs(state)", "m")
    body = next(node for node in proto.graph.node if node.op_type == "Loop").attribute[0].g
    body.input[1].type.tensor_type.shape.dim.add(dim_value=3)
    assert check(failing_iteration, proto) == []


def counted_loop(start, step, after, kind="float[]"):
    signature = f"b (int64 i, bool c, {kind} state) => (bool d, {kind} next)"
    node = f"end = Loop<body = {signature} {{ d = Identity(c) {step} }}>(three, go, first)"
    return graph("float[2] x", f"first = {start} {node} {after}", f"{STORED}, int64 two = {{2}}")


LONGER = "Identity(x)", "next = Concat<axis=0>(state, x)"
LISTED = "SequenceEmpty()", "next = SequenceInsert(state, x)"
SHORTER = "next = SequenceErase(state)", "y = SequenceLength(end)", "seq(float[])"


@pytest.mark.parametrize(
    ("fails", "works", "words"),
    [
        (
            counted_loop(*LONGER, "y = Add(end, x)"),
            counted_loop(*LONGER, "y = Gather(end, four)"),
            '"end" float[8]',
        ),
        (
            counted_loop(*LISTED, "y = SequenceAt(end, three)", "seq(float[])"),
            counted_loop(*LISTED, "y = SequenceAt(end, two)", "seq(float[])"),
            "holds 3 tensors",
        ),
        (
            counted_loop("SequenceConstruct(x, x)", *SHORTER),
            counted_loop("SequenceConstruct(x, x, x)", *SHORTER),
            "on iteration 3 of the loop",
        ),
    ],
    ids=["a carried size", "a list's length", "the third iteration"],
)
def test_a_short_loop_is_followed_to_its_end(fails, works, words):
    [finding] = blamed(fails)
    assert words in finding.message and blamed(works) == []
    assert runs(works, x=X) and not runs(fails, x=X)


def test_sequences_that_are_mapped_together_need_one_length():
    def mapped(second):
        body = "b (float[2] p, float[2] q) => (float[2] r) { r = Add(p, q) }"
        lists = f"a = SequenceConstruct(x, x) b = SequenceConstruct({second})"
        return graph("float[2] x", f"{lists} y = SequenceMap<body = {body}>(a, b)")

    [finding] = blamed(mapped("x"))
    assert "lengths are 2 and 1" in finding.message and not runs(mapped("x"), x=X)
    assert blamed(mapped("x, x")) == [] and runs(mapped("x, x"), x=X)


def test_a_loop_that_stops_by_its_counter_is_followed_to_its_end():
    signature = "b (int64 i, bool c, float[] state) => (bool d, float[] next, float[] scan)"
    body = f"{signature} {{ d = Less(i, three) {LONGER[1]} scan = Neg(x) }}"
    proto = graph("float[2] x", f'y, all = Loop<body = {body}>("", go, x)', STORED)
    assert (type_of(proto), type_of(proto, "all")) == ("float[10]", "float[4,2]")
    assert [each.shape for each in session(proto).run(None, {"x": X})] == [(10,), (4, 2)]
