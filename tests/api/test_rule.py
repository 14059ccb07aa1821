from dataclasses import dataclass

import pytest

from onnxlint import Error, Model, Node, rule
from onnxlint.testing import check
from tests.models import healthy


def sound(node, ctx):
    """A summary
    on two lines.

    More.
    """


def without_default(node, ctx, *, size): ...


def without_star(node, ctx, size=3): ...


def generator(node, ctx):
    yield "a finding"


def test_the_docstring_is_the_manual_and_the_vendor_the_family():
    manual = rule("acme/a", on=Node)(sound).manual
    assert (manual.summary, manual.family) == ("A summary on two lines.", "acme")
    assert manual.text.endswith("More.")


@pytest.mark.parametrize(
    ("function", "keywords", "complaint"),
    [
        (sound, {"name": "Acme Rule"}, "lower case"),
        (sound, {"on": int}, "`on`"),
        (sound, {"on": Model, "ops": ["Conv"]}, "on=Node"),
        (sound, {"ops": ["relu"]}, "did you mean 'Relu'"),
        (sound, {"severity": "fatal"}, "severity"),
        (without_default, {}, "default"),
        (without_star, {}, "after a"),
        (generator, {}, "ctx.report"),
    ],
)
def test_a_rule_that_could_not_work_is_refused(function, keywords, complaint):
    with pytest.raises(Error, match=complaint):
        rule(**{"name": "acme/a", "on": Node, **keywords})(function)


def test_check_takes_onnx_text_and_typed_options():
    @rule("acme/a", on=Node, ops="Relu")
    def repeat(node, ctx, *, max_size: int = 7):
        ctx.report(node, str(max_size))

    text = '<ir_version: 8, opset_import: ["": 18]> g (float x) => (float y) { y = Relu(x) }'
    assert check(repeat, text)[0].message == "7"
    assert check(repeat, text, options={"max-size": 5})[0].message == "5"
    with pytest.raises(Error, match="Expected `int`"):
        check(repeat, text, options={"max_size": "5"})


def test_check_lets_the_rules_exception_through():
    with pytest.raises(TypeError, match="not a part of the model"):
        check(rule("acme/a", on=Node)(lambda node, ctx: ctx.report(node.proto, "m")), healthy())


@dataclass
class Bound:
    max_n: int = 1


@pytest.mark.parametrize(
    ("annotation", "wrap"),
    [
        (Bound | None, lambda each: each),
        (list[Bound] | None, lambda each: [each]),
        (dict[str, Bound], lambda each: {"k": each}),
    ],
)
def test_tables_inside_an_option_are_checked_too(annotation, wrap):
    @rule("acme/a", on=Model)
    def show(model, ctx, *, bounds: annotation = None):
        ctx.report(model, repr(bounds))

    [finding] = check(show, healthy(), options={"bounds": wrap({"max-n": 3})})
    assert finding.message == repr(wrap(Bound(3)))
    with pytest.raises(Error, match='unknown key "typo"'):
        check(show, healthy(), options={"bounds": wrap({"typo": 3})})
