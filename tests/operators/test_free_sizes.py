"""What operators outside the default domain demand of sizes and values that are declared."""

import pytest

from tests.calls import call
from tests.models import errors, findings, model

STUMP = """n_targets=1, nodes_treeids=[0,0,0], nodes_nodeids=[0,1,2], nodes_featureids=[3,0,0],
    nodes_modes=["BRANCH_LEQ","LEAF","LEAF"], nodes_values=[0.5,0.0,0.0], nodes_truenodeids=[1,0,0],
    nodes_falsenodeids=[2,0,0], target_treeids=[0,0], target_nodeids=[1,2], target_ids=[0,0],
    target_weights=[1.0,2.0]"""
PROJECTED = "float[2,3,8], float[8,24], float[24]"
TABLES = "float[8,4], float[8,4]"


def verdict(text, **declared):
    return [found.rule for found in errors(call(text), **declared)]


@pytest.mark.parametrize(
    ("text", "working", "failing"),
    [
        ("ms.BiasGelu (float[2,n], float[4])", "4", "4..5"),
        ("ms.FastGelu (float[2,n], float[4])", "4", "1,4"),
        ("ms.FastGelu (float16[2,n], float16[4])", "1,4", "1..4"),
        ("LayerNormalization@13 (float[2,n], float[4])", "4", "3..4"),
        ("LayerNormalization@13 (float[2,4], float[4], float[n])", "4", "4..5"),
        (f"ms.Attention <num_heads=2> ({PROJECTED}, int32[n])", "2,4,8", "2..4"),
        (f"ms.Attention <num_heads=2> ({PROJECTED}, int32[2,n])", "1,3", "1..3"),
        (f"ms.Attention <num_heads=2> ({PROJECTED}, _, _, float[n,2,3,3])", "1..2", "1..3"),
        (f"ms.RotaryEmbedding (float[1,2,n,8], int64[1]={{5}}, {TABLES})", "1..3", "1..4"),
        (f"ms.RotaryEmbedding (float[1,2,3,n], int64[1,3], {TABLES})", "8", "8,16"),
        ("ms.QLinearSigmoid (uint8[2], float[n], uint8, float, uint8)", "1", "1..2"),
        ("ms.NhwcMaxPool <kernel_shape=[3]> (uint8[1,n,1])", "3..9", "1..9"),
        ("ms.CDist (float[2,n], float[5,3])", "3", "2..3"),
        (f"ml.TreeEnsembleRegressor <{STUMP}> (float[2,n])", "4..9", "3..9"),
        ("ml.LinearRegressor <coefficients=[1.0,2.0]> (float[2,n])", "1..2", "2..3"),
        ("ml.SVMRegressor <coefficients=[1.0,2.0], rho=[0.0]> (float[2,n])", "2", "1..2"),
        ("ml.Scaler <scale=[1.0,2.0], offset=[0.0,0.0]> (float[2,n])", "2", "2..3"),
        ("ml.ZipMap <classlabels_int64s=[0,1]> (float[2,n])", "2", "2..3"),
    ],
    ids=lambda text: text.split()[0],
)
def test_a_declared_size_is_held_to_the_operator(text, working, failing):
    assert verdict(text, dims={"n": working}) == []
    assert verdict(text, dims={"n": failing}) == ["unmet-requirement"]


@pytest.mark.parametrize(
    ("zeros", "values", "count"), [(0, "1..2", 0), (0, "0..2", 1), (0, "1..4", 1), (1, "0..9", 0)]
)
def test_an_encoder_without_zeros_needs_a_category_for_each_value(zeros, values, count):
    text = f"ml.OneHotEncoder <cats_int64s=[1,2,4], zeros={zeros}> (int64[n])"
    assert verdict(text, values={"a": values}) == ["unmet-requirement"] * count


@pytest.mark.parametrize(
    ("batch", "length", "past", "count"),
    [
        ("1", "1..4", "0..4", 0),
        ("1", "1..4", "0..5", 1),  # The tables end.
        ("1..2", "1", "0..7", 0),
        ("1..2", "1..8", "0", 0),
        ("1..2", "1..4", "0..4", 1),  # Several rows get several more tokens.
    ],
)
def test_grouped_attention_continues_its_cache_within_its_tables(batch, length, past, count):
    text = """(float[B,S,48] q, float[B,1,P,16] cache, int32[B] used, float[8,8] table)
        => (float[B,S,16] y) {
        new = Shape<start = 1, end = 2>(q)  old = Shape<start = 2, end = 3>(cache)
        both = Add(new, old)  total = Cast<to = 6>(both)
        y, k, v = com.microsoft.GroupQueryAttention<num_heads = 1, kv_num_heads = 1, do_rotary = 1>
            (q, "", "", cache, cache, used, total, table, table) }"""
    found = errors(model(text, com_microsoft=1), dims={"B": batch, "S": length, "P": past})
    assert [finding.rule for finding in found] == ["unmet-requirement"] * count


def test_a_record_that_leaves_demands_out_proves_nothing():
    text = "ms.BiasSoftmax <is_inner_broadcast=0> (float[n,4], float[4])"
    assert verdict(text) == []
    assert verdict(text, dims={"n": "1..4"}) == ["undecided-requirement"]


@pytest.mark.parametrize("operator", ["PRelu", "com.microsoft.FastGelu"])
def test_an_operand_that_widens_the_result_is_only_off_specification(operator):
    text = f"""(double[2,1] x, double[2,4] s) => (double[8] y) <int64[1] flat = {{8}}> {{
        wide = {operator}(x, s)  y = Reshape(wide, flat) }}"""
    found = findings(model(text, com_microsoft=1), select=["operands"])
    assert [finding.rule for finding in found] == ["off-specification"]
