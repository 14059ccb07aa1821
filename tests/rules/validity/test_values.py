import numpy as np
import pytest

from onnxlint.testing import check
from tests.models import errors, findings, function, healthy, model, with_weights


def branching(then_branch, before="", after=""):
    return model(f"""(bool c, float[2] x) => (float[2] y) {{ {before}
        [pick] y = If(c) <then_branch = {then_branch},
                          else_branch = e() => (float[2] b) {{ b = Relu(x) }}> {after} }}""")


def test_an_undefined_name_is_one_finding_for_all_its_readers():
    [finding] = findings(
        model("""(float[2] x) => (float[2] y) {
            hidden = Neg(x) [a] h = Relu(hiden) [b] y = Add(h, hiden) }""")
    )
    assert (finding.rule, finding.location) == ("undefined-value", "graph/node[a]")
    assert finding.related == ("graph/node[b]",)
    assert 'did you mean "hidden"' in finding.hint


def test_an_output_that_nothing_computes():
    [finding] = errors(model("(float[2] x) => (float[2] y) { z = Relu(x) }"))
    assert (finding.rule, finding.location) == ("undefined-value", "graph/output[y]")


def test_a_subgraph_sees_outer_values_but_not_the_reverse():
    assert errors(branching("t() => (float[2] a) { a = Neg(x) }")) == []
    leaking = branching("t() => (float[2] a) { a = Neg(x) }", after="[out] z = Relu(a)")
    assert [each.location for each in errors(leaking)] == ["graph/node[out]"]


def test_a_function_cannot_see_the_main_graph():
    text = "(float[2] x) => (float[2] y) { y = acme.F(x) }" + function("F(a) => (b) { b = Neg(x) }")
    [finding] = errors(model(text, acme=1))
    assert finding.location == "function[acme::F]/node[#0]"


@pytest.mark.parametrize(
    ("text", "location"),
    [
        ("(float[2] x) => (float[2] y) { y = Relu(x) [again] y = Neg(x) }", "graph/node[again]"),
        ("(float[2] x, float[2] x) => (float[2] y) { y = Relu(x) }", "graph/input[x]"),
        (
            "(float[2] x) => (float[2] y) { [inplace] x = Relu(x) y = Neg(x) }",
            "graph/node[inplace]",
        ),
        (
            "(float[1] x) => (float[1] y) <float[1] w = {1}, float[1] w = {2}> { y = Add(x, w) }",
            "graph/initializer[w]",
        ),
    ],
)
def test_a_name_defined_twice(text, location):
    [finding] = errors(model(text))
    assert (finding.rule, finding.location) == ("value-defined-twice", location)


def test_only_an_input_of_the_main_graph_may_have_a_default():
    with_default = model("(float[2] x, float[2] w) => (float[2] y) { y = Add(x, w) }")
    assert errors(with_weights(with_default, w=np.ones(2, np.float32))) == []
    [finding] = check(
        "value-defined-twice",
        model("""(int64 n, float x) => (float y) { [loop] y = Loop(n, , x) <body =
            b(int64 i, bool c, float s) => (bool d, float t) <float s = {1}> {
                d = Identity(c) t = Neg(s) }> }"""),
    )
    assert finding.location == "graph/node[loop]/body/initializer[s]"


def test_a_subgraph_may_reuse_a_name_that_is_only_defined_later():
    branch = "t() => (float[2] h) { [inner] h = Neg(x) }"
    [finding] = errors(branching(branch, before="h = Relu(x)"))
    assert finding.rule == "shadowed-value"
    assert finding.location == "graph/node[pick]/then_branch/node[inner]"
    assert errors(branching(branch, after="h = Relu(x)")) == []


def test_a_branch_returns_an_outer_value():
    [finding] = errors(branching("t() => (float[2] x) { }"))
    assert finding.rule == "outer-value-returned"
    assert finding.location == "graph/node[pick]/then_branch"
    assert errors(branching("t() => (float[2] a) { a = Identity(x) }")) == []


def test_a_model_without_outputs():
    [finding] = errors(model("(float[2] x) => () { y = Relu(x) }"))
    assert finding.rule == "no-outputs"
    assert check("no-outputs", healthy()) == []
