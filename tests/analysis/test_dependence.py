import pytest

import onnxlint
from onnxlint import Dependence
from onnxlint.testing import check
from tests.models import model

BLOCK = '<domain: "acme", opset_import: ["": 18]> Pair (a, b) => (p, q) { p = Neg(a) q = Neg(b) }'


def answers(body):
    """Of the output: its inputs, whether their elements reach it, and the other three answers."""
    text = f"""(float[N] x, float[2] w, bool c) => (float[] y)
        <float[2] k = {{1, 2}}, float half = {{0.5}}, bool no = {{0}}> {{ {body} }} {BLOCK}"""
    loaded = onnxlint.load(model(text, acme=1))
    dependence, [y] = loaded.cached(Dependence), loaded.graph.outputs
    words = {"reads": dependence.reads, "random": dependence.is_random}
    words |= {"fixed": dependence.is_fixed, "folds": dependence.folds}
    held = [word for word, holds in words.items() if holds(y)]
    return " ".join([*(value.name for value in dependence.inputs([y])), *held])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("y = Neg(k)", "fixed folds"),
        ("y = Neg(x)", "x reads"),
        ("s = Shape(x) y = ConstantOfShape(s)", "x"),
        ("s = Shape(w) y = ConstantOfShape(s)", "w folds"),
        ("y = CastLike(w, x)", "x w reads"),
        ("y = RandomNormalLike(x)", "x random"),
        ("y = Dropout(k, half, no)", "fixed folds"),
        ("y = Dropout(k, half, c)", "c reads random"),
        ("y = acme.Unknown(k)", "folds"),
        ("unused, y = acme.Pair(x, w)", "w reads"),
        (
            """y = If(no) <then_branch = t () => (float[2] p) { p = Neg(k) },
                else_branch = e () => (float[2] q) { q = RandomNormal<shape = [2]>() }>""",
            "random folds",
        ),
    ],
)
def test_what_an_output_depends_on(body, expected):
    assert answers(body) == expected


def test_elements_are_told_apart_by_their_input():
    loaded = onnxlint.load(model("(float[N] x, int8[M] w) => (int8[N] y) { y = CastLike(x, w) }"))
    [y], dependence = loaded.graph.outputs, loaded.cached(Dependence)
    assert [dependence.reads(y, source) for source in loaded.graph.inputs] == [True, False]


@pytest.mark.parametrize(("kept", "ignored"), [("Neg(p)", ["graph/input[w]"]), ("Add(p, q)", [])])
def test_an_input_that_a_loop_carries_and_nothing_takes_is_ignored(kept, ignored):
    text = f"""(float[2] x, float[2] w, int64 n) => (float[2] y) {{
        y, unused = Loop(n, "", x, w) <body = body (int64 i, bool go, float[2] p, float[2] q)
            => (bool more, float[2] p2, float[2] q2)
            {{ more = Identity(go) p2 = {kept} q2 = Neg(q) }}>
    }}"""
    assert [finding.location for finding in check("ignored-input", model(text))] == ignored
