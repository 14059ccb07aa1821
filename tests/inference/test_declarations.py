"""How far declarations are believed, and the cases that `onnx.checker` settles."""

import onnx
import onnxruntime
import pytest

import onnxlint
from tests.inference.claims import graph, kinds, session, type_of
from tests.models import model


def checker_passes(proto):
    try:
        onnx.checker.check_model(proto, full_check=True)
    except onnx.shape_inference.InferenceError:
        return False
    return True


def test_a_declared_number_fills_a_gap_and_a_declared_name_does_not():
    assert type_of(model("(float[N] x) => (int64[1,7] y) { y = NonZero(x) }")) == "int64[1,7]"
    assert type_of(model("(float[N] x) => (int64[1,N] y) { y = NonZero(x) }")) == "int64[1,?]"


def test_a_declaration_never_replaces_what_is_inferred():
    assert type_of(model("(float[N] x) => (float[1] y) { y = Neg(x) }")) == "float[N]"


def test_behind_an_unknown_operator_declared_names_count_and_are_bound():
    text = "(float[N] x) => (float[?] y) <float[N] h> { h = acme.Op(x) y = Add(h, x) }"
    assert type_of(model(text, acme=1)) == "float[N]"
    assert type_of(model(text, acme=1), "h", N=8) == "float[8]"
    assert kinds(model(text, acme=1), N=8) == []


def test_unnamed_sizes_are_followed_but_not_shown():
    body = "n = Shape<end=1>(x) to = Concat<axis=0>(n, rest) y = Reshape(x, to)"
    assert type_of(graph("float[?,2,4] x", body, "int64[1] rest = {-1}")) == "float[?,8]"


def test_a_fault_leaves_its_successors_quiet():
    body = "a = MatMul(x, x) b = MatMul(a, x) y = Add(a, b)"
    assert kinds(graph("float[3,4] x", body)) == ["operand-mismatch"]


def test_nodes_are_inferred_in_dependency_order():
    assert type_of(graph("float[N,4] x", "y = Transpose(h) h = Neg(x)")) == "float[4,N]"


def test_binding_a_size_finds_a_stale_output_without_an_error():
    assert kinds(model("(float[N] x) => (float[1] y) { y = Neg(x) }"), N=8) == ["stale-shape"]


@pytest.mark.parametrize(
    ("text", "found", "passes"),
    [
        ("(float[2] x) => (float[3] y) { y = Neg(x) }", ["declared-type-mismatch"], False),
        (
            "(float[2] x) => (float[3] y) { s = Shape(x) y = ConstantOfShape(s) }",
            ["stale-shape"],
            True,
        ),
        # The checker takes an input's default for its value.
        (
            "(float[6] x, int64[2] to) => (float[3,2] y) <int64[2] to = {2,3}>"
            "{ y = Reshape(x, to) }",
            ["declared-type-mismatch"],
            False,
        ),
        # It also believes a declared number over an inferred name.
        (
            "(float[N] x) => (float[3] y) <float[2] h> { h = Neg(x) y = Neg(h) }",
            ["declared-type-mismatch", "fixed-output-size"],
            False,
        ),
    ],
)
def test_a_refuted_declaration_is_an_error_where_the_checker_sees_it(text, found, passes):
    assert checker_passes(model(text)) == passes
    assert kinds(model(text)) == found


@pytest.mark.parametrize(("limit", "is_error"), [("Identity(three)", False), (None, True)])
def test_what_runtimes_tolerate_is_an_error_where_the_checker_sees_it(limit, is_error):
    text = f"""() => (int64[?] y) <int64 zero = {{0}}, int64 one = {{1}}, int64[1] three = {{3}}> {{
        n = {limit or "Constant<value_ints=[3]>()"} y = Range(zero, n, one)
    }}"""
    assert checker_passes(model(text)) != is_error
    assert ("operand-mismatch" in kinds(model(text))) == is_error
    assert type_of(model(text)) == "int64[3]"


def test_a_signal_without_its_last_axis_is_one_finding_and_keeps_its_shape():
    proto = graph("float[1,16] x, float[4] w", "y = STFT(x, step, w)", "int64 step = {2}")
    assert kinds(proto) == ["runtime-only-operand"]
    assert type_of(proto) == "float[1,7,3,2]"


def test_concat_passes_over_an_empty_input_that_the_checker_cannot_see():
    text = """(float[2,3] x) => (float[?,?] y) <int64[2] none = {0,0}> {
        s = Identity(none) empty = ConstantOfShape(s) y = Concat<axis=1>(empty, x)
    }"""
    assert checker_passes(model(text))
    assert "operand-mismatch" not in kinds(model(text))
    assert type_of(model(text)) == "float[2,3]"
    assert len(session(model(text)).get_outputs()) == 3


def test_a_size_that_must_differ_from_itself_is_a_fault():
    body = "s = Shape(x) more = Add(s, one) y = Reshape(x, more)"
    assert kinds(graph("float[N] x", body, "int64[1] one = {1}")) == ["operand-mismatch"]


@pytest.mark.parametrize(
    ("declared", "read", "found"),
    [
        ("float[4]", "x", ["declared-type-mismatch"]),
        ("double[3]", "x", ["declared-type-mismatch"]),
        ("float[K]", "x", []),
        ("float[4]", "c", []),
    ],
)
def test_a_subgraph_that_declares_an_outer_value(declared, read, found):
    body = f"""y = If(c) <then_branch = a () => (t) <{declared} x> {{ t = Size({read}) }},
                          else_branch = b () => (e) {{ e = Size(x) }}>"""
    assert kinds(graph("float[3] x, bool c", body)) == found


def test_a_name_that_looks_like_a_formula_is_a_size_of_its_own():
    body = "longer = Concat<axis=0>(a, one) y = Add(longer, b)"
    proto = graph('float[n] a, float["n+1"] b, float[1] one', body)
    assert (type_of(proto, "longer"), type_of(proto, "b")) == ("float[(n+1)]", "float[n+1]")
    assert type_of(proto) == "float[?]"


def test_what_only_the_checker_sees_is_observed_on_the_users_own_node():
    text = """(float[N] x) => (float[] y) <float[3] h, float[4] w = {1, 2, 3, 4}>
        { h = Relu(x) y = Concat<axis=0>(h, h) z = Add(h, w) }"""
    loaded = onnxlint.load(model(text))
    [seen] = loaded.observations(onnxlint.Fault)
    assert seen.subject is loaded.graph.nodes[2]


def test_a_wrong_shape_declared_for_a_constant_stops_no_runtime():
    proto = model("""(float[6] x) => (float[2,3] y) <int64 to> {
        to = Constant<value = int64[2] {2, 3}>()
        y = Reshape(x, to)
    }""")
    assert kinds(proto) == ["stale-shape"] and not checker_passes(proto)
    assert onnxruntime.InferenceSession(proto.SerializeToString())
