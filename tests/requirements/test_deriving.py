import pytest

import onnxlint
from onnxlint import operator
from onnxlint.testing import infer
from tests.models import function, model

DERIVED = {
    "(float[N,6] x) => (y) <int64[2] s = {-1,4}> { y = Reshape(x, s) }": ["N is a multiple of 2"],
    "(float[N,8] x) => (y) <int64[2] s = {-1,4}> { y = Reshape(x, s) }": [],
    "(float[A,K] a, float[L,B] b) => (y) { y = MatMul(a, b) }": ["K and L are equal"],
    "(float[N] x) => (y, i) <int64[1] k = {5}> { y, i = TopK(x, k) }": ["N is at least 5"],
    "(float[1,1,T] x, float[1,1,7] w) => (y) { y = Conv(x, w) }": ["T is at least 7"],
    '(float[T] x) => (y) <int64[2] p = {3,1}> { y = Pad<mode = "reflect">(x, p) }': [
        "T is at least 4"
    ],
    "(float[N] x) => (y) <int64 i = {-3}> { y = Gather(x, i) }": ["N is at least 3"],
    "(float[9,2] t, int64[N] i) => (y) { y = Gather(t, i) }": [
        'each element of "i" is from -9 to 8'
    ],
    "(float[9,2] t, int64[N] i) => (y) <int64 two = {2}> { j = Add(i, two)  y = Gather(t, j) }": [
        'each element of "i" is from -11 to 6'
    ],
}


def texts(proto, **keywords):
    return [each.text for each in infer(proto, **keywords).requirements if not each.is_trivial]


@pytest.mark.parametrize("graph", DERIVED)
def test_an_operator(graph):
    assert texts(model(graph)) == DERIVED[graph]


def test_what_another_implies_is_dropped():
    graph = """(float[N] x) => (y, z) <int64[2] s = {-1,4}, int64[2] t = {-1,8}> {
        y = Reshape(x, s)  z = Reshape(x, t) }"""
    assert texts(model(graph)) == ["N is a multiple of 8"]


def test_through_a_function():
    body = "Fold(a) => (b) { s = Constant<value_ints = [-1,3]>()  b = Reshape(a, s) }"
    proto = model("(float[N] x) => (y) { y = acme.Fold(x) }" + function(body), acme=1)
    assert texts(proto) == ["N is a multiple of 3"]


def test_a_branch_requires_only_on_its_condition():
    graph = """(float[N] x) => (y) <int64 ten = {10}, int64[2] s = {-1,4}> {
        n = Size(x)  long = Greater(n, ten)
        y = If(long) <then_branch = t () => (a) { a = Reshape(x, s) },
                      else_branch = e () => (b) { b = Flatten(x) }> }"""
    [requirement] = infer(model(graph)).requirements
    admitted = [n for n in range(1, 18) if eval(requirement.condition, {"shape": {"x": [n]}})]
    assert admitted == [*range(1, 11), 12, 16]


def test_through_the_operator_of_a_plugin():
    @operator("acme::Patches")
    def patches(op, *, size: int = 16):
        """Cuts a row into patches."""
        [width] = op.shape(0, rank=1)
        op.require_equal(width % size, 0)
        op.output(0, op.dtype(0), (width // size,))

    graph = """(float[W] x) => (y, i) <int64[1] k = {3}> {
        p = acme.Patches<size = 4>(x)  y, i = TopK(p, k) }"""
    proto = model(graph, acme=1)
    assert texts(proto, operators=[patches]) == ["W is at least 12", "W is a multiple of 4"]
    assert texts(proto) == []


def test_a_name_stays_text_in_a_condition():
    proto = model("(float[N] x) => (y, i) <int64[1] k = {5}> { y, i = TopK(x, k) }")
    name = proto.graph.input[0].name = proto.graph.node[0].input[0] = 'a"] or ["é\\'
    [requirement] = onnxlint.load(proto).requirements
    assert [eval(requirement.condition, {"shape": {name: [n]}}) for n in (4, 5)] == [False, True]


def test_a_counterexample_has_the_input_and_the_requirement():
    loaded = onnxlint.load(model(next(iter(DERIVED))))
    assert loaded.counterexample(dims={"N": range(2, 100, 2)}) is None
    assert loaded.counterexample(dims={"N": "2..100"}) == ({"N": 3}, loaded.requirements[0])
    with pytest.raises(onnxlint.Error, match="unknown input size"):
        loaded.counterexample(dims={"M": 1})
