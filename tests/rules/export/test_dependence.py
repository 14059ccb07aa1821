import pytest

from onnxlint.rules.export.dependence import constant_output, ignored_input
from onnxlint.testing import check
from tests.models import findings, model

FUNCTIONS = """
    <domain: "acme", opset_import: ["": 18]> First (p, q) => (r) { r = Relu(p) }
    <domain: "acme", opset_import: ["": 18]> Noise (p) => (r) { r = RandomNormalLike(p) }
"""
CAPTURE = """If(on) <then_branch = t () => (float[2] p) { p = Add(a, b) },
    else_branch = e () => (float[2] q) { q = Identity(a) }>"""


def graph(nodes, outputs="float[2] y"):
    return model(
        f"""(float[2] a, float[2] b) => ({outputs}) <float[2] w = {{1, 2}}, bool on = {{1}}>
        {{ {nodes} }} {FUNCTIONS}""",
        acme=1,
        custom=1,
    )


def with_second_output(nodes):
    return graph(f"y = Add(a, b) {nodes}", "float[2] y, float[2] z")


@pytest.mark.parametrize(
    ("nodes", "fate"),
    [
        ("y = Add(a, a)", "is never read"),
        ("y = Relu(a) dead = Relu(b)", "is read, but no output depends on it"),
        ("y = acme.First(a, b)", "is read, but no output depends on it"),
    ],
)
def test_an_ignored_input(nodes, fate):
    [finding] = check(ignored_input, graph(nodes))
    assert (finding.location, finding.message) == ("graph/input[b]", f'input "b" {fate}')


@pytest.mark.parametrize(
    "nodes", ["s = Shape(b) y = Reshape(a, s)", f"y = {CAPTURE}", "y = Add(h, a) h = Relu(b)"]
)
def test_an_input_that_counts(nodes):
    assert check(ignored_input, graph(nodes)) == []


def test_an_input_with_a_default_need_not_be_fed():
    text = "(float[1] a, float[1] b) => (float[1] y) <float[1] b = {1}> { y = Relu(a) }"
    assert check(ignored_input, model(text)) == []


@pytest.mark.parametrize("nodes", ["z = Relu(w)", "z = Constant<value = float[2] {1, 2}>()"])
def test_a_constant_output(nodes):
    [finding] = check(constant_output, with_second_output(nodes))
    assert finding.location == "graph/output[z]"
    assert finding.message.endswith('does not depend on "a" or "b"')


@pytest.mark.parametrize(
    "node", ["RandomUniformLike(w)", "acme.Noise(w)", "custom.Clock(w)", CAPTURE, "Mul(w, b)"]
)
def test_an_output_that_varies(node):
    assert check(constant_output, with_second_output(f"z = {node}")) == []


def test_labels_and_models_without_inputs_are_meant_to_be_constant():
    labels = graph(
        'y = Add(a, b) z = Constant<value_strings = ["cat"]>()', "float[2] y, string[1] z"
    )
    assert check(constant_output, labels) == []
    assert (
        check(constant_output, model("() => (float y) { y = Constant<value_float = 1.0>() }")) == []
    )


def test_a_model_traced_into_a_constant_is_one_finding():
    found = findings(graph("y = Relu(w)"), select=["export"])
    assert [finding.rule for finding in found] == ["constant-output"]


@pytest.mark.parametrize(
    "nodes",
    ["y = Add(w, typo)", "y = Add(w)", "y = Relu(w) y = Add(a, b)", "h = Relu(y) y = Relu(h)"],
)
def test_a_broken_graph_is_left_to_other_rules(nodes):
    assert findings(graph(nodes), select=["export"]) == []
