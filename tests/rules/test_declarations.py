import pytest

from tests.models import model
from tests.rules.repairs import IO, names


def test_only_stale_declarations_go(fix):
    text = IO + "<float[3] a, float[2] b, int64[2] c> {a = Neg(x) b = Neg(a) c = Neg(b) y = Neg(c)}"
    code, _, proto = fix(model(text))
    assert (code, names(proto.graph.value_info)) == (0, ["b"])


def test_a_branch_loses_its_stale_declaration_of_an_outer_value(fix):
    text = """(float[2] x, bool c) => (float[2] y) {{ y = If(c) <
        then_branch = a () => (float[2] t) {} {{ t = Neg(x) }},
        else_branch = b () => (float[2] e) {{ e = Abs(x) }}> }}"""
    code, _, proto = fix(model(text.format("<float[3] x>")))
    assert (code, proto) == (0, model(text.format("")))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("(float[2] x) => (float[3] y) { y = Neg(x) }", "callers rely on it"),
        (
            IO + "<float16[2] h> { h = Cast<to=1>(x) y = Cast<to=1>(h) }",
            "the node that sets this type",
        ),
        (
            "(float[2] x) => (float[N] y) <float[2] a, float[3] b>"
            "{ a = acme.Custom(x) b = Neg(a) y = acme.Custom(b) }",
            "only another declaration",
        ),
    ],
)
def test_a_declaration_that_may_be_right_stays(fix, text, reason):
    before = model(text, acme=1)
    code, out, proto = fix(before, "--ignore", "unused-opset-import")
    assert (code, proto) == (1, before)
    assert reason in out
