import numpy as np
import pytest

import onnxlint


def nan_output(path, **values):
    result = onnxlint.lint(
        path, select=["runtime/nan-output", "unmet-requirement"], values=values, isolated=True
    )
    assert result.failures == ()
    return list(result.diagnostics)


def unary(body):
    return f"(float[N,4] x) => (float[N,4] y) {{ {body} }}"


def test_zeros_inside_a_range(save):
    path = save(unary("[invert] y = Reciprocal(x)"))
    [finding] = nan_output(path, x="-1..1")
    assert finding.location == "graph/node[invert]"
    assert finding.message == 'Reciprocal gives infinity, which reaches "y" on "x" [1,4] of zeros'
    assert nan_output(path, x="0.1..0.9") == nan_output(path) == []


def test_an_end_of_a_range_and_the_infinity_behind_a_nan(save):
    path = save(unary("[grow] e = Exp(x)  [share] y = Div(e, e)"))
    [finding] = nan_output(path, x="0..99.5")
    assert finding.location == "graph/node[grow]"
    assert (
        "node[share] makes NaN" in finding.message and "[1,4] filled with 99.5" in finding.message
    )
    assert nan_output(path, x="0..80") == []


def test_a_fault_that_only_a_random_point_shows(save):
    path = save(unary("s = Sin(x)  [root] y = Sqrt(s)"))
    [finding] = nan_output(path, x="0..7")
    assert 'drawn from 0..7, with "x" = [' in finding.message
    assert nan_output(path, x="0..7") == [finding]
    assert nan_output(path, x="0..3") == []


def test_an_empty_mask(save):
    path = save("""(int64[1,T] mask) => (float[1,T] y) {
        m = Cast<to = 1>(mask)  n = ReduceSum(m)  [mean] y = Div(m, n) }""")
    [finding] = nan_output(path)
    assert '"mask" [1,64] of zeros' in finding.message and "--values" in finding.hint
    assert nan_output(path, mask=1) == []


@pytest.mark.parametrize("body", ["y = Add(x, w)", "z = Log(zero)  y = Add(x, z)"])
def test_the_infinity_of_a_mask_is_no_fault(save, body):
    path = save(unary(body), w=np.array([0, 0, 0, -np.inf], "f"), zero=np.zeros(1, "f"))
    assert nan_output(path, x="0..1") == []


def test_every_row_of_a_small_table_is_compared(save, found):
    graph = "(int64[1,6] ids) => (float[1,6] y) { y = Gather(table, ids) }"
    reference = save(graph, "reference.onnx", table=np.ones(6, "f"))
    assert found("diverges", reference, reference=reference) == []
    changed = save(graph, table=np.array([1, 1, 1, 1, 9, 1], "f"))
    assert found("diverges", changed, reference=reference)


def norm(dtype):
    return f"""({dtype}[1,4] x) => ({dtype}[1,4] y) {{
        [square] s = Mul(x, x)  [mean] m = ReduceMean(s)  [root] r = Sqrt(m)  y = Div(x, r) }}"""


def test_an_overflow_of_float16_that_leaves_the_output_finite(save):
    [finding] = nan_output(save(norm("float16")), x="1..300")
    assert finding.location == "graph/node[square]"
    assert 'Mul overflows float16, which changes "y"' in finding.message
    assert nan_output(save(norm("float16")), x="1..100") == []


def test_an_overflow_of_float16_that_does_no_harm(save):
    graph = """(float16[4] x) => (float16[4] y) {
        e = Exp(x)  d = Add(e, one)  y = Reciprocal(d) }"""
    assert nan_output(save(graph, one=np.ones(1, "float16")), x="-20..20") == []


def test_float16_is_rounded_in_a_branch(save):
    graph = """(float16[4] x, bool c) => (float16[4] y) { [route] y = If(c) <
        then_branch = t () => (float16[4] a) { e = Exp(x)  a = Div(e, e) },
        else_branch = f () => (float16[4] b) { b = Neg(x) }> }"""
    assert nan_output(save(graph), x="0..20")[0].location == "graph/node[route]"
    assert nan_output(save(graph), x="0..10") == []


def test_float16_is_compared_in_float16(save, found, tmp_path):
    reference, half = save(norm("float"), "reference.onnx"), save(norm("float16"))
    for size, count in ((3, 0), (300, 1)):
        np.savez(sample := tmp_path / "x.npz", x=np.full((1, 4), size, "float16"))
        assert len(found("diverges", half, reference=reference, samples=sample)) == count


def test_the_list_keeps_each_normalization_in_float32(save, found):
    graph = norm("float").replace("y = Div(x, r)", "n = Div(x, r)  [grow] y = Mul(n, k)")
    [finding] = found("float16-overflow", save(graph, k=np.array(1e6, "f")))
    assert finding.location == "graph/node[grow]"
    assert finding.hint.endswith('["square", "mean", "root", "grow"])')


def test_the_list_follows_the_penalty_of_a_mask_that_has_no_padding(save, found):
    graph = """(float[4] x, int64[4] mask) => (float[4] y) <float one = {1}, float low = {-1e9}> {
        m = Cast<to = 1>(mask)  gone = Sub(one, m)  [penalty] p = Mul(gone, low)
        [add] s = Add(x, p)  [share] y = Softmax(s) }"""
    [finding] = found("float16-overflow", save(graph))
    assert finding.hint.endswith('["penalty", "add", "share"])')
