import pytest

from tests.models import model

PLAIN = model("(float[2] x) => (float[2] y) <float[2] t> { t = Relu(x) y = Abs(t) }", opset=17)
DYNAMIC = model("(float[N] x) => (float[N] y) { y = Relu(x) }")
THROUGH_INT = model(
    "(float[2] x) => (float[2] y) { n = Cast<to = 7>(x) y = Cast<to = 1>(n) }", acme=1
)
CALLING = model(
    """(float[2] x) => (float[2] y) { [call] y = local.F(x) }
    <domain: "local", opset_import: ["": 18]> F (a) => (b) { b = Relu(a) }""",
    local=1,
)
BRANCHING = model("""(bool c, float[2] x) => (float[2] y) { [branch] y = If(c) <
    then_branch = t () => (float[2] a) { a = Relu(x) },
    else_branch = e () => (float[2] b) { b = Abs(x) }> }""")
NAMED = model('(float[2] "a.b") => (float[2] "a/b") { "a/b" = Relu("a.b") }')


def table(demand):
    return f'unlisted = "unknown"\n[[demands]]\n{demand}'


@pytest.mark.parametrize(
    ("demand", "proto", "location"),
    [
        ("opsets = { 'ai.onnx' = '9-17' }", DYNAMIC, "model"),
        ("only-imports = ['ai.onnx']", THROUGH_INT, "model"),
        (
            "required-imports = ['ai.onnx']",
            model("(float x) => (float y) { y = acme.F(x) }", opset=None, acme=1),
            "model",
        ),
        ("no-local-functions = true", CALLING, "graph/node[call]"),
        ("no-subgraphs = true", BRANCHING, "graph/node[branch]"),
        (
            "no-initializers-as-inputs = true",
            model("(float x = {1}) => (float y) { y = Abs(x) }"),
            "graph/input[x]",
        ),
        ("static-shapes = true", DYNAMIC, "graph/input[x]"),
        (
            "named-sizes = true",
            model("(float[N,?] x) => (float[N,?] y) { y = Abs(x) }"),
            "graph/input[x]",
        ),
        (
            "known-ranks = true",
            model("(float[] x) => (float[] y) { y = Abs(x) }"),
            "graph/input[x]",
        ),
        ("declared-shapes = true", THROUGH_INT, "graph/value[n]"),
        ("dtypes = ['float']", THROUGH_INT, "graph/value[n]"),
        ("forbidden-dtypes = ['int64']\nvalues = 'computed'", THROUGH_INT, "graph/value[n]"),
        ("rank-max = 1", model("(float[1,1] x) => (float[1,1] x) {}"), "graph/input[x]"),
        (
            "tensors-only = true",
            model("(float[2] x) => (seq(float[2]) y) { y = SequenceConstruct(x) }"),
            "graph/output[y]",
        ),
        ("name-pattern = '\\w+'\nunderscored = ['.']", NAMED, "graph/output[a/b]"),
        ("unique-names = true\nunderscored = ['.', '/']", NAMED, "graph/output[a/b]"),
    ],
)
def test_each_kind_of_demand(judged, demand, proto, location):
    [finding] = judged(table(demand), proto)
    assert (finding.rule, finding.location) == ("unsupported-model", location)
    assert judged(table(demand), PLAIN) == []


@pytest.mark.parametrize("values", ["interface", "stored"])
def test_a_demand_on_some_values_leaves_the_others(judged, values):
    assert judged(table(f"dtypes = ['float']\nvalues = '{values}'"), THROUGH_INT) == []


def test_a_bound_size_is_static(judged):
    assert judged(table("static-shapes = true"), DYNAMIC, dims={"N": 4}) == []


def test_an_unverified_demand_warns(judged):
    [finding] = judged(table("static-shapes = true\nunverified = true"), DYNAMIC)
    assert finding.rule == "unverified-support"
