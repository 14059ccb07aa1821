import numpy as np
import pytest

from tests.models import model, with_weights

CONV = with_weights(
    model("""(float[N,2,8,8] x) => (float[N,4,?,?] y) {
        doubled = Add(half, half)
        [conv] t = Conv<kernel_shape = [3, 3], pads = [1, 0, 0, 0]>(x, w, doubled)
        y = Relu(t)
    }"""),
    w=np.zeros((4, 2, 3, 3), "float32"),
    half=np.ones(4, "float32"),
)


def table(limit):
    return f'unlisted = "unknown"\n[operators.Conv]\nlimits = [{{ {limit} }}]'


@pytest.mark.parametrize(
    ("broken", "met", "words"),
    [
        ("attribute='group', allowed=[2]", "attribute='group', allowed=[1]", "is 1 by default"),
        ("attribute='pads', forbidden=[1]", "attribute='pads', forbidden=[2]", "must not be 1"),
        ("attribute='group', required=true", "attribute='pads', required=true", "must be set"),
        ("attribute='pads', absent=true", "attribute='group', absent=true", "must not be set"),
        ("attribute='pads', min=1", "attribute='pads', min=0", "at least 1"),
        ("attribute='pads', max=0", "attribute='pads', max=1", "at most 0, but is [1, 0, 0, 0]"),
        ("attribute='pads', all-equal=0", "attribute='kernel_shape', all-equal=3", "0 throughout"),
        ("attribute='pads', symmetric=true", "attribute='kernel_shape', symmetric=true", "ends"),
        ("input=2, constant=true", "input=1, constant=true", "input B must be an initializer"),
        ("input=0, constant='foldable'", "input=2, constant='foldable'", "constants alone"),
        ("input=2, absent=true", "input=3, absent=true", "left out"),
        ("output=1, required=true", "input=2, required=true", "be given"),
        ("input=0, dtypes=['int8']", "input='all', dtypes=['float']", "must be int8"),
        ("output=0, forbidden-dtypes=['float']", "output=0, forbidden-dtypes=['int8']", "output Y"),
        ("input='all', rank=[4]", "input='all', rank=[1, 4]", "rank 4, but is float[4]"),
        ("input=0, rank-min=5", "input=0, rank-min=4", "rank 5 or more"),
        ("input=0, rank-max=3", "input=0, rank-max=4", "rank 3 or less"),
        ("input=0, static-shape=true", "input=1, static-shape=true", "static shape"),
        ("input=1, min=1", "input=1, all-equal=0", "input W must be at least 1"),
        ("input=2, producers=['Mul']", "input=0, producers=['input']", "comes from Add"),
        ("output=0, consumers=['output']", "output=0, consumers=['Relu']", "goes to Relu"),
        ("inputs-count=[2]", "inputs-count=[2, 3]", "the node has 3"),
        ("outputs-max=0", "outputs-max=1", "at most 0 outputs"),
        ("note='no', opsets='18+'", "note='no', opsets='1-17'", "Conv: no"),
        ("note='no', when={group=[1, 2]}", "note='no', when={group=2}", "Conv: no"),
        ("note='no', when='rank(0) == 4'", "note='no', when='shape(0)[0] == 4'", "Conv: no"),
    ],
)
def test_each_kind_of_limit(judged, broken, met, words):
    [finding] = judged(table(broken), CONV)
    assert (finding.rule, finding.location) == ("unsupported-operator", "graph/node[conv]")
    assert words in finding.message
    assert judged(table(met), CONV) == []


@pytest.mark.parametrize(
    ("expression", "truth"),
    [
        ("shape(1) == [4, 2, *kernel_shape]", True),
        ("shape(1) == [4, 2]", False),
        ("pads <= 0", False),
        ("kernel_shape * 2 - 1 == [5, 5]", True),
        ("shape(0)[[1, -1]] == [2, 9]", False),
        ("product(shape(1)[2:]) == size(1) // 8", True),
        ("ceil(len(pads) / 3) > max(pads) + sum(pads)", False),
        ("dtype(0) in ['int8', 'uint8']", False),
        ("has('group') or has(3) or has_output(1)", False),
        ("(1 if auto_pad == 'NOTSET' else 2) == 2", False),
        ("output_shape(0)[1] != 4", False),
        ("shape(0) == [7, 3, 8, 8]", False),
        ("shape(0)[0] == 1 and group == 2", False),
        # What is unknown breaks no limit, negated or not.
        ("shape(0)[0] == 1", None),
        ("not shape(0)[0] == 1", None),
        ("shape(0)[0] == 1 or group == 2", None),
        ("strides[0] / 0 > shape(0)[9]", None),
        ("'a' * 1000000000000 == 'b'", None),
    ],
)
def test_expressions(judged, expression, truth):
    found = judged(table(f'holds = "{expression}", note = "it must"'), CONV)
    assert bool(found) == (truth is False)
    negated = judged(table(f'holds = "not ({expression})", note = "it must"'), CONV)
    assert bool(negated) == (truth is True)


def test_an_expression_says_what_it_read(judged):
    limit = 'holds = "shape(1)[0] % 8 == group - 1", note = "filters come in eights"'
    [finding] = judged(table(limit), CONV)
    assert finding.message == (
        "npu cannot run Conv: filters come in eights, but input W is float[4,2,3,3] and group is 1"
    )


@pytest.mark.parametrize(
    ("keys", "rule"),
    [
        ("unverified = true", "unverified-support"),
        ("effect = 'wrong-result'", "wrong-result-on-target"),
    ],
)
def test_softer_effects_warn(judged, keys, rule):
    [finding] = judged(table(f"attribute = 'pads', max = 0, hint = 'pad first', {keys}"), CONV)
    assert (finding.rule, finding.severity, finding.hint) == (rule, "warning", "pad first")


def test_an_empty_operand(judged):
    proto = model("(float[2] x, int64[0] axes) => (float[1] y) { y = ReduceSum(x, axes) }")
    limit = "[operators.ReduceSum]\nlimits = [{{ input = 1, {} }}]".format
    assert judged(limit("constant = true, unless-empty = true"), proto) == []
    assert len(judged(limit("constant = true"), proto)) == 1
    assert len(judged(limit("nonempty = true"), proto)) == 1


def test_nodes_that_differ_only_in_a_constant_are_judged_apart(judged):
    proto = model("""(float[2] x) => (float[2] y) <float zero = {0}, float one = {1}> {
        [first] t = Add(x, zero) [second] y = Add(t, one) }""")
    [finding] = judged("[operators.Add]\nlimits = [{ input = 1, max = 0 }]", proto)
    assert (finding.location, finding.related) == ("graph/node[second]", ())


def test_a_float_attribute_matches_in_single_precision(judged):
    proto = model("(float[2] x) => (float[2] y) { y = LeakyRelu<alpha = 0.1>(x) }")
    limit = "[operators.LeakyRelu]\nlimits = [{ attribute = 'alpha', allowed = [0.1] }]"
    assert judged(limit, proto) == []


@pytest.mark.parametrize(
    ("attributes", "limit", "count"),
    [
        ("", "attribute='kernel_shape', max=2", 1),
        ("", "attribute='kernel_shape', max=3", 0),
        ("", "attribute='strides', all-equal=2", 1),
        ("", "attribute='pads', min=1", 1),
        ('<auto_pad = "SAME_UPPER">', "attribute='pads', min=1", 0),
    ],
)
def test_a_window_has_the_attributes_that_its_filter_implies(judged, attributes, limit, count):
    text = f"""(float[1,2,8,8] x, float[4,2,3,3] w) => (float[1,4,?,?] y)
        {{ y = Conv{attributes}(x, w) }}"""
    assert len(judged(table(limit), model(text))) == count
