"""Counts that the data decides. ONNX Runtime is asked for each verdict too."""

import numpy as np
import pytest

from onnxlint.rules.shapes.dynamic import data_dependent_size
from onnxlint.testing import check
from tests.inference.claims import graph, runs, type_of
from tests.models import errors, function, model

CONSTANTS = """float zero = {0}, int64[1] first = {0}, int64[1] second = {1}, int64[1] k = {3},
    int64[2] open = {-1, 2}, int64[2] fixed = {3, 2}, int64[1] flat = {-1}, int64 index = {0},
    int64[2] pairs = {-1, 4}, float[4,2] four = {1, 2, 3, 4, 5, 6, 7, 8}"""
KEEP = "is = Greater(scores, zero) [keep] kept = Compress<axis=0>(boxes, is)"
COUNT = "n = Shape<end=1>(kept)"


def detector(body):
    return graph("float[8] scores, float[8,2] boxes", f"{KEEP} {body}", CONSTANTS)


def works_with(proto):
    """The numbers of objects with which ONNX Runtime runs the detector."""
    boxes = np.ones((8, 2), np.float32)
    scores = [np.float32(np.arange(8) < count) for count in range(9)]
    return [count for count in range(9) if runs(proto, scores=scores[count], boxes=boxes)]


@pytest.mark.parametrize(
    ("body", "need", "counts"),
    [
        ("[at] y, i = TopK<axis=0>(kept, k)", "at least 3 results", range(3, 9)),
        ("[at] y = Gather(kept, index)", "at least 1 result", range(1, 9)),
        ("[at] y = Reshape(kept, fixed)", "exactly 3 results", [3]),
        ("[at] y = Reshape(kept, pairs)", "a count such as 2", [0, 2, 4, 6, 8]),
        ("[at] y = Squeeze(kept, first)", "exactly 1 result", [1]),
        ("[at] y = Concat<axis=1>(kept, four)", "exactly 4 results", [0, 4]),
        ("[at] y = Add(kept, four)", "1 or 4 results", [1, 4]),
        ("[at] y = Add(kept, boxes)", "1 or 8 results", [1, 8]),
        (f"{COUNT} [at] y = Div(k, n)", "at least 1 result", range(1, 9)),
        ("s = SplitToSequence(kept) [at] y = SequenceAt(s, index)", "least 1", range(1, 9)),
        (
            "s = SplitToSequence(kept) [at] y = ConcatFromSequence<axis=0>(s)",
            "least 1",
            range(1, 9),
        ),
        (
            f"{COUNT} to = Concat<axis=0>(n, flat) [at] y = Reshape(kept, to)",
            "least 1",
            range(1, 9),
        ),
    ],
)
def test_a_node_that_needs_a_certain_count(body, need, counts):
    proto = detector(body)
    [finding] = check(data_dependent_size, proto)
    assert finding.location == "graph/node[at]" and need in finding.message
    assert "Compress at graph/node[keep] gives 0 to 8" in finding.message
    assert errors(proto, select=["operands"]) == []
    assert set(works_with(proto)) - {0} == set(counts) - {0}


@pytest.mark.parametrize(
    "body",
    [
        "y = Relu(kept)",
        "y = Reshape(kept, open)",
        "y = Concat<axis=0>(kept, four)",
        "y = Slice(kept, first, k)",
        "s = Compress<axis=0>(scores, is) t = Unsqueeze(s, second) y = Concat<axis=1>(kept, t)",
        f"{COUNT} most = Min(n, k) y, i = TopK<axis=0>(kept, most)",
        "padded = Concat<axis=0>(kept, four) y, i = TopK<axis=0>(padded, k)",
        f"""{COUNT} any = Greater(n, first) y = If<
            then_branch = t () => (float[2] a) {{ a = Gather(kept, index) }},
            else_branch = e () => (float[2] b) {{ b = Gather(four, index) }}>(any)""",
    ],
)
def test_a_graph_that_takes_any_count_is_quiet(body):
    assert check(data_dependent_size, detector(body)) == []
    assert works_with(detector(body)) == list(range(9))


@pytest.mark.parametrize(
    ("finder", "span"),
    [
        ("at = NonZero(x) found = Transpose(at)", "0 to 24"),
        ("found = Unique(x)", "1 to 24"),
        ("found = NonMaxSuppression(x, scores, five, half, half)", "0 to 10"),
        ("found = NonMaxSuppression(x, scores, five)", "1 to 10"),
        (
            """last, found = Loop<body = b (int64 i, bool c, float s) => (bool d, float t, float u)
            { t = ReduceSum<keepdims=0>(x) d = Less(t, s) u = Neg(s) }>(five, go, half)""",
            "1 to 5",
        ),
    ],
)
def test_each_count_has_its_bounds(finder, span):
    stored = "int64[1] k = {3}, int64 five = {5}, bool go = {1}, float half = {0.5}"
    body = f"{finder} y, i = TopK<axis=0>(found, k)"
    proto = graph("float[1,6,4] x, float[1,2,6] scores", body, stored)
    [finding] = check(data_dependent_size, proto)
    assert f"gives {span}, depending on the data" in finding.message


def test_a_need_past_the_bound_is_an_error():
    proto = detector("nine = Constant<value_ints=[9]>() [at] y, i = TopK<axis=0>(kept, nine)")
    assert [each.location for each in errors(proto, select=["operands"])] == ["graph/node[at]"]


def test_a_count_that_follows_shapes_alone_is_no_matter_of_data():
    """Older exporters write `arange(n)` as NonZero of n ones."""
    body = """n = Shape(x) ones = ConstantOfShape<value = int64[1] {1}>(n) at = NonZero(ones)
        y, i = TopK(at, k)"""
    assert check(data_dependent_size, graph("float[N] x", body, "int64[1] k = {3}")) == []


def test_the_type_shows_no_name_for_a_count():
    assert type_of(detector("y = Relu(kept)")) == "float[?,2]"


def test_two_calls_of_a_function_find_two_counts():
    text = """(float[8] a, float[8] b) => (int64[1,M] y)
        { p = acme.Find(a) q = acme.Find(b) y = Concat<axis=1>(p, q) }"""
    proto = model(text + function("Find(v) => (at) { at = NonZero(v) }"), acme=1)
    assert check(data_dependent_size, proto) == []
    assert type_of(proto) == "int64[1,?]"


@pytest.mark.parametrize(("start", "warns"), [("Less(index, limit)", 0), ("Less(zero, x)", 1)])
def test_a_list_from_a_loop_is_empty_if_the_data_keeps_the_loop_from_starting(start, warns):
    signature = "b (int64 i, bool c, seq(float[]) s) => (bool d, seq(float[]) t)"
    body = f"{signature} {{ d = Less(zero, x) t = SequenceInsert(s, x) }}"
    nodes = f"""go = {start} none = SequenceEmpty() all = Loop<body = {body}>(limit, go, none)
        y = ConcatFromSequence<axis=0, new_axis=1>(all)"""
    proto = graph("float x, int64 limit", nodes, CONSTANTS)
    assert len(check(data_dependent_size, proto)) == warns
    assert runs(proto, x=np.array(0, np.float32), limit=np.array(2)) != warns
