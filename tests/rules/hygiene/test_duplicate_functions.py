import pytest

from onnxlint.testing import check
from tests.models import function, model

FIRST = "F(a, b) => (c) { d = Sub(a, b) c = LeakyRelu<alpha = 0.5>(d) }"


def defining(*functions):
    text = "(float[2] x) => (float[2] y) { y = Relu(x) }"
    return model(text + "".join(map(function, functions)), acme=1)


@pytest.mark.parametrize(
    ("second", "count"),
    [
        ("G(p, q) => (r) { [n] s = Sub(p, q) r = LeakyRelu<alpha = 0.5>(s) }", 1),
        ("G(p, q) => (r) { s = Sub(q, p) r = LeakyRelu<alpha = 0.5>(s) }", 0),
        ("G(p, q) => (r) { s = Sub(p, q) r = LeakyRelu<alpha = 0.1>(s) }", 0),
    ],
)
def test_only_names_may_differ(second, count):
    assert len(check("duplicate-function", defining(FIRST, second))) == count


def test_callers_of_duplicates_are_duplicates():
    callers = (f"Calls{n}(a) => (b) {{ b = acme.{n}(a, a) }}" for n in "FG")
    [finding] = check("duplicate-function", defining(FIRST, FIRST.replace("F", "G"), *callers))
    assert finding.related == ("function[acme::CallsG]",)
