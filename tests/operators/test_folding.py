import pytest

from onnxlint import Size, limits
from tests.inference.claims import graph, kinds, type_of, value

CONSTANTS = """int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] minus = {-1},
    int64[1] largest = {9223372036854775807}, int64[2] pair = {-7, 7}, float[1] half = {0.5},
    int64[2] column = {-1, 1}"""


def folded(body):
    return value(graph("float[N,6] x, int64[1] free", f"s = Shape(x) {body}", CONSTANTS))


@pytest.mark.parametrize(
    ("body", "elements"),
    [
        ("y = Shape<start=-1>(x)", (6,)),
        ("y = Size(x)", ("6*N",)),
        ("y = Gather(s, minus)", (6,)),
        ("y = Slice(s, zero, one)", ("N",)),
        ("a, y = Split<num_outputs=2>(s)", (6,)),
        ("y = Concat<axis=0>(free, s)", ("highest(free)", "N", 6)),
        ("y = Tile(s, two)", ("N", 6, "N", 6)),
        ("c = Reshape(s, column) e = Expand(c, two) y = Transpose(e)", ("N", 6, "N", 6)),
        ("y = ReduceProd(s)", ("6*N",)),
        ("y = Add(s, pair)", ("N-7", 13)),
        ("y = Div(s, two)", ("N//2", 3)),
        ("y = Div(pair, two)", (-3, 3)),
        ("y = Mod(pair, two)", (1, 1)),
        ("y = Mod<fmod=1>(pair, two)", (-1, 1)),
        ("y = Min(s, two)", ("min(2,N)", 2)),
        ("y = Equal(s, minus)", (False, False)),
        ("y = Equal(s, one)", ("N == 1", False)),
        ("y = Greater(s, zero)", ("1 <= N", True)),
        ("c = Less(pair, zero) y = Where(c, s, free)", ("N", "highest(free)")),
        ("y = Cast<to=9>(s)", ("N != 0", True)),
        ("f = Cast<to=1>(s) h = Mul(f, half) y = Ceil(h)", ("(N+1)//2", 3.0)),
        ("y = ConstantOfShape<value=int64[1] {4}>(two)", (4, 4)),
    ],
)
def test_elements_are_followed(body, elements):
    followed = folded(body)._known.contents
    assert tuple(str(each) if isinstance(each, Size) else each for each in followed) == elements


@pytest.mark.parametrize(
    "body",
    ["y = Add(largest, one)", "y = Cast<to=6>(largest)", "y = Div(one, zero)", "y = Div(s, zero)"],
)
def test_what_overflows_or_is_undefined_is_unknown(body):
    assert folded(body)._known.contents is None


def test_only_numbers_make_a_constant():
    assert folded("y = Gather(s, one)").constant.numpy().tolist() == [6]
    assert folded("y = Identity(s)").constant is None


def test_folding_is_bounded():
    def filled(count):
        return value(graph("", "y = ConstantOfShape(n)", f"int64[1] n = {{{count}}}"))

    assert filled(limits.FOLDED_ELEMENTS).constant.shape == (limits.FOLDED_ELEMENTS,)
    assert filled(limits.FOLDED_ELEMENTS + 1).constant is None
    assert filled(2**60).type.shape == (2**60,)


def test_a_default_that_an_input_overrides_is_no_constant():
    proto = graph("float[6] x, int64[2] to", "y = Reshape(x, to)", "int64[2] to = {2, 3}")
    assert type_of(proto) == "float[?,?]"
    proto.ir_version = 3
    assert type_of(proto) == "float[2,3]"


def test_equal_nodes_with_other_constants_have_other_results():
    body = 'a = Resize(x, "", double) y = Resize(x, "", triple)'
    proto = graph("float[N] x", body, "float[1] double = {2}, float[1] triple = {3}")
    assert (type_of(proto, "a"), type_of(proto)) == ("float[2*N]", "float[3*N]")


def test_a_mismatch_behind_a_computed_reshape_is_found():
    body = """n = Shape<end=1>(x) to = Concat<axis=0>(n, rest) flat = Reshape(x, to)
              y = MatMul(flat, w)"""
    assert kinds(graph("float[N,2,4] x, float[9,3] w", body, "int64[1] rest = {-1}")) == [
        "operand-mismatch"
    ]
    assert kinds(graph("float[N,2,4] x, float[8,3] w", body, "int64[1] rest = {-1}")) == []
