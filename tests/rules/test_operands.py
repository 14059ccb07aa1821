import re

import numpy as np
import pytest

from onnxlint.testing import check
from tests.calls import assert_only_the_first_is_blamed, remarks
from tests.models import errors, model, with_weights


def test_a_fault_in_one_size_hides_no_later_fault_in_another():
    two_faults = model("""
        (float[1,3,8,8] x, float[8,4,3,3] w, float[5] row) => (float[?,?,?,?] y) {
            [conv] features = Conv(x, w)
            [sum] y = Add(features, row)
        }""")
    found = check("operand-mismatch", two_faults)
    assert [each.location for each in found] == ["graph/node[conv]", "graph/node[sum]"]


def test_what_follows_from_a_fault_stays_silent():
    one_fault = model("""
        (float[2,5] a, float[2,6] b, float[6,3] w) => (float[?,?] y) {
            [sum] both = Add(a, b)
            y = MatMul(both, w)
        }""")
    assert [each.location for each in errors(one_fault)] == ["graph/node[sum]"]


def test_large_constants_of_one_shape_are_each_read():
    lookups = model("""
        (float[6] x) => (float[1000] y, float[1000] z) {
            [good] y = Gather(x, inside)
            [bad] z = Gather(x, outside)
        }""")
    inside = np.arange(1000) % 6
    with_weights(lookups, inside=inside, outside=np.append(inside[1:], 6))
    [finding] = check("index-out-of-range", lookups)
    assert finding.location == "graph/node[bad]"


def test_an_index_computed_from_a_shape_is_checked():
    text = """(float[{}] x, float[4] table) => (float[1] y) {{
        n = Shape(x)
        y = Gather(table, n)
    }}"""
    [finding] = check("index-out-of-range", model(text.format(4)))
    assert "has 4 in indices" in finding.message
    assert check("index-out-of-range", model(text.format(3))) == []


def test_one_slip_at_many_nodes_is_one_warning():
    clips = model("""
        (float[2] x, float[1] low) => (float[2] y) {
            once = Clip(x, low)
            y = Clip(once, low)
        }""")
    [finding] = check("off-specification", clips)
    assert (finding.severity, len(finding.related)) == ("warning", 1)


@pytest.mark.parametrize(
    "node",
    [
        "Add (float[N,4], float[8,4])",
        "Concat <axis=1> (float[N,4], float[8,4])",
        "Conv (float[1,N,5], float[2,8,3])",
        "InstanceNormalization (float[1,N,5], float[8], float[8])",
    ],
)
def test_a_number_pins_a_dynamic_size(node):
    [finding] = remarks(node)
    assert finding.rule == "pinned-dynamic-size"
    assert re.search("N is (1 or )?8", finding.message)


@pytest.mark.parametrize(
    "node",
    [
        "Add (float[N,4], float[1,4])",
        "Add (float[N,4], float[M,4])",
        "Add (float[], float[3])",
        "Conv <strides=[2,2]> (float[], float[])",
        "Gather (float[N], int64[1]={99})",
        "LSTM (float[], float[], float[])",
        "MatMulInteger (uint8[2,3], uint8[3,4], _, uint8[1])",
        "LayerNormalization (float[N,S,4], float[1,1,4])",
    ],
)
def test_what_may_fit_is_not_blamed(node):
    assert remarks(node) == []


def test_an_operand_that_only_onnx_runtime_takes():
    def spectrum(signal):
        return model(f"""({signal} x) => (float[1,7,3,2] y)
            <int64 step = {{2}}, int64 length = {{4}}> {{ y = STFT(x, step, , length) }}""")

    def severities(signal, *targets):
        found = check("runtime-only-operand", spectrum(signal), targets=targets)
        return [each.severity for each in found]

    assert errors(spectrum("float[1,16]")) == []
    assert severities("float[1,16]") == ["warning"]
    assert severities("float[1,16]", "onnxruntime", "onnxruntime@1.16") == []
    assert severities("float[1,16]", "onnxruntime", "opencv") == ["error"]
    assert severities("float[1,16,1]") == []


@pytest.mark.parametrize(
    ("pair", "words"),
    [
        ("Expand (float[2,1], int64[2]={«-1|1»,3})", "use 1 to keep a size"),
        ("Reshape <allowzero=«1|0»> (float[2,3], int64[2]={0,-1})", "set allowzero to 0"),
        ("Concat <axis=1> (float[1,2,8], float[1,2,«7|8»])", "a multiple of the strides"),
        (
            "MatMulInteger (uint8[2,5,3], uint8[2,3,4], _, uint8[«4|2,1,4»])",
            'needs one value or rank 3 for b_zero_point to go with "b" uint8[2,3,4]',
        ),
    ],
)
def test_a_common_mistake_is_named(pair, words):
    assert_only_the_first_is_blamed(pair, "operand-mismatch", words)


def test_a_missing_column_is_no_reason_to_drop_a_label():
    pair = "ml.ZipMap <classlabels_int64s=[0,1]> (float[N,«1|2»])"
    assert_only_the_first_is_blamed(pair, "invalid-attribute-value", "a column for each label")


def test_a_rank_that_a_bare_squeeze_lost_leads_to_it():
    text = """(float[1,1] x) => (float y) <int64 at = {0}>
        { [bare] s = Squeeze(x) y = Gather(s, at) }"""
    [finding] = errors(model(text))
    assert "Squeeze at graph/node[bare]" in finding.hint


def test_a_type_that_an_attribute_sets_is_blamed_on_that():
    text = "(float16[2] x) => (float16[2] y) { y = RandomNormalLike<dtype=1>(x) }"
    [finding] = errors(model(text))
    assert "the attribute `dtype` makes" in finding.message and "change `dtype`" in finding.hint
