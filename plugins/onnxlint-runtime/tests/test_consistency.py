"""Batches, padding and caches."""

import numpy as np
import pytest

import onnxlint

BATCH, PADDING, CACHE = (f"{way}-changes-result" for way in ("batch", "padding", "cache"))
TABLE = np.random.default_rng(0).normal(size=(200, 4)).astype("float32")
AXES = {"zero": np.array([0]), "one": np.array([1]), "two": np.array([2])}


def rows(body, dtype="float", batch="batch"):
    return f"({dtype}[{batch},4] x) => ({dtype}[{batch},4] y) {{ h = Tanh(x) {body} y = Neg(s) }}"


@pytest.mark.parametrize("dtype", ["float", "float16"])
def test_softmax_over_the_batch(save, found, dtype):
    [finding] = found(BATCH, save(rows("[mix] s = Softmax<axis=0>(h)", dtype)))
    assert (finding.location, finding.severity) == ("graph/node[mix]", "warning")
    assert "than it does alone" in finding.message and '"y" has an error of' in finding.message
    assert found(BATCH, save(rows("s = Softmax<axis=1>(h)", dtype))) == []


def test_one_row_is_not_mixed_and_a_size_of_another_name_is_no_batch(save, found):
    path = save(rows("s = Softmax<axis=0>(h)"))
    result = onnxlint.lint(path, select=[f"runtime/{BATCH}"], dims={"batch": 1}, isolated=True)
    assert result.diagnostics == ()
    assert found(BATCH, save(rows("s = Softmax<axis=0>(h)", batch="boxes"))) == []


def test_a_sample_of_one_row_gets_neighbours(save, found, tmp_path):
    np.savez(tmp_path / "s.npz", x=TABLE[:1])
    path = save(rows("[mix] top = ReduceMax(h) s = Div(h, top)"))
    [finding] = found(BATCH, path, samples=[tmp_path / "s.npz"])
    assert finding.location == "graph/node[mix]"


def test_random_outputs_are_not_passed_off_as_checked(save, found):
    [finding] = found(BATCH, save(rows("s = RandomUniformLike(h)")))
    assert finding.severity == "info" and "could not be measured" in finding.message


def test_a_shared_scale_is_an_info_and_hides_no_fault(save, found):
    rounded = "[scale] q, a, b = DynamicQuantizeLinear(h) d = DequantizeLinear(q, a, b) "
    [finding] = found(BATCH, save(rows(rounded + "s = Identity(d)")))
    assert (finding.location, finding.severity) == ("graph/node[scale]", "info")
    [finding] = found(BATCH, save(rows(rounded + "[mix] s = Softmax<axis=0>(d)")))
    assert (finding.location, finding.severity) == ("graph/node[mix]", "warning")


def pooled(save, body, mask="attention_mask"):
    graph = f"""(int64[batch,length] input_ids, int64[batch,length] {mask}) => (float[batch,4] y) {{
        e = Gather(table, input_ids)
        f = Cast<to=1>({mask})
        m = Unsqueeze(f, two)
        {body} }}"""
    return save(graph, table=TABLE, **AXES)


MASKED_SUM = "h = Mul(e, m) y = ReduceSum<keepdims=0>(h, one)"
MEAN = "h = Mul(e, m) [pool] y = ReduceMean<keepdims=0>(h, one)"


def test_a_mean_that_counts_padding(save, found):
    [finding] = found(PADDING, pooled(save, MEAN))
    assert finding.location == "graph/node[pool]" and "padded to 64" in finding.message
    assert found("padding-side", pooled(save, MEAN)) == []
    for name in (PADDING, "padding-side"):
        assert found(name, pooled(save, MASKED_SUM)) == []


@pytest.mark.parametrize(("token", "side"), [(0, "right"), (-1, "left")])
def test_padding_that_works_on_one_side(save, found, token, side):
    path = pooled(save, f"at = Constant<value_int={token}>() y = Gather<axis=1>(e, at)")
    assert found(PADDING, path) == []
    [finding] = found("padding-side", path)
    assert f"needs its padding on the {side}" in finding.message


def test_a_mask_of_another_name_and_a_padded_sample(save, found, tmp_path):
    np.savez(tmp_path / "s.npz", input_ids=[[0, 0, 5, 9, 7]], real=[[0, 0, 1, 1, 1]])
    path = pooled(save, MEAN, "real")
    assert found(PADDING, path) == []
    [finding] = found(PADDING, path, mask="real", samples=[tmp_path / "s.npz"])
    assert "a text of 3" in finding.message and "padded to 5" in finding.message
    [finding] = found(PADDING, path, mask="rael")
    assert 'has no "rael"' in finding.message


def decoder(save, positions="position_ids", reverse=0, kept="all", past="past_0", new="present_0"):
    """Each token's result is the sum of the tokens up to it, and their positions."""
    graph = f"""(int64[batch,length] input_ids, int64[batch,length] position_ids,
                 float[batch,past,4] {past}) => (float[batch,length,4] y, float[batch,?,4] {new}) {{
        first = ReduceMin(position_ids, one)
        restarted = Sub(position_ids, first)
        [place] p = Gather(table, {positions})
        e = Gather(table, input_ids)
        h = Add(e, p)
        [join] all = Concat<axis=1>({past}, h)
        negated = Neg(all)
        {new} = Identity({kept})
        axis = Constant<value_int=1>()
        [attend] sums = CumSum<reverse={reverse}>(all, axis)
        start = Shape<start=1, end=2>({past})
        stop = Shape<start=1, end=2>(all)
        y = Slice(sums, start, stop, one) }}"""
    return save(graph, table=TABLE, **AXES)


@pytest.mark.parametrize(
    ("fault", "node", "hint"),
    [
        ({"positions": "restarted"}, "place", "positions"),
        ({"reverse": 1}, "attend", "causal mask"),
        ({"kept": "negated"}, "join", "`present` holds"),
    ],
)
def test_a_cache_that_changes_the_result(save, found, fault, node, hint):
    [finding] = found(CACHE, decoder(save, **fault))
    assert finding.location == f"graph/node[{node}]" and hint in finding.hint


def test_a_sound_cache(save, found):
    assert found(CACHE, decoder(save)) == []


def test_an_option_pairs_a_cache(save, found):
    path = decoder(save, "restarted", new="out")
    [finding] = found(CACHE, path)
    assert 'no output is known to feed "past_0"' in finding.message
    [finding] = found(CACHE, path, caches={"past_0": "out"})
    assert finding.location == "graph/node[place]"


def test_what_a_static_rule_reports_is_not_repeated(save, found):
    path = decoder(save, kept="h")
    assert [finding.severity for finding in found(CACHE, path)] == ["warning"]
    result = onnxlint.lint(path, select=["cache-mismatch", f"runtime/{CACHE}"], isolated=True)
    assert [finding.rule for finding in result.diagnostics] == ["cache-mismatch"]


def test_mixed_rows_are_reported_once(save):
    path = save(rows("s = Softmax<axis=0>(h)"))
    result = onnxlint.lint(path, select=["batches", f"runtime/{BATCH}"], isolated=True)
    assert [finding.rule for finding in result.diagnostics] == ["mixed-batch-rows"]
