"""Sequences of known length. ONNX Runtime is asked for each verdict too."""

import re

import numpy as np
import pytest

from tests.inference.claims import graph, runs, type_of
from tests.models import findings

INPUTS = "float[2,3] a, float[2,4] b, float[6] c"
FEEDS = {"a": np.ones((2, 3), "f"), "b": np.ones((2, 4), "f"), "c": np.ones(6, "f")}
STORED = "int64 one = {1}, int64 two = {2}, int64 back = {-3}, int64[2] parts = {2, 4}"
PAIR = "s = SequenceConstruct(a, b)"


@pytest.mark.parametrize(
    ("pair", "words"),
    [
        (f"{PAIR} y = SequenceAt(s, «two|one»)", '"s" seq(float[2,?]) holds 2 tensors'),
        (f"{PAIR} y = SequenceAt(s, «back|one»)", "use a position from -2 to 1"),
        (f"{PAIR} t = SequenceInsert(s, a, «back|two») y = SequenceLength(t)", "from -2 to 2"),
        (f"{PAIR} t = «SequenceErase|Identity»(s) y = SequenceAt(t, one)", "holds 1 tensor"),
        (f"{PAIR} y = ConcatFromSequence<axis=«0|1»>(s)", "axis 1 has 3 in one tensor"),
        (f"{PAIR} y = ConcatFromSequence<axis=1, new_axis=«1|0»>(s)", "axis 1 has 3"),
        (f"{PAIR} y = ConcatFromSequence<axis=«2|-1»>(s)", "tensors of rank 2"),
        ("s = SequenceConstruct(a, «c|a») y = ConcatFromSequence<axis=0>(s)", "needs one rank"),
        (
            "e = SequenceEmpty() s = «Identity(e)|SequenceInsert(e, a)» "
            "y = ConcatFromSequence<axis=0>(s)",
            "nothing to join",
        ),
        ("s = SplitToSequence(«a|c») y = SequenceAt(s, two)", "holds 2 tensors"),
        ("s = SplitToSequence(c, «parts|two») y = SequenceAt(s, two)", "holds 2 tensors"),
        ("s = SplitToSequence(«a|c», parts) y = SequenceLength(s)", "add up to 6"),
    ],
)
def test_only_the_first_is_blamed(pair, words):
    wrong, right = (
        graph(INPUTS, re.sub(r"«(.*?)\|(.*?)»", side, pair), STORED) for side in (r"\1", r"\2")
    )
    [finding] = findings(wrong, select=["operands"])
    assert words in f"{finding.message}; {finding.hint}"
    assert findings(right, select=["operands"]) == []
    assert (runs(wrong, **FEEDS), runs(right, **FEEDS)) == (False, True)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"{PAIR} y = SequenceAt(s, one)", "float[2,4]"),
        (f"{PAIR} y = ConcatFromSequence<axis=1>(s)", "float[2,7]"),
        ("s = SplitToSequence(c, parts) y = SequenceAt(s, one)", "float[4]"),
        ("s = SplitToSequence<keepdims=0>(a) y = SequenceAt(s, one)", "float[3]"),
    ],
)
def test_each_tensor_keeps_its_shape(body, expected):
    assert type_of(graph(INPUTS, body, STORED)) == expected
