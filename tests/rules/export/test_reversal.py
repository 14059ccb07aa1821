import itertools

import numpy as np
import onnxruntime
import pytest

from onnxlint.rules.export.reversal import empty_reversed_slice
from onnxlint.testing import check
from tests.models import model


def sliced(start, end, step=-1, size="N"):
    return model(
        f"""(float[{size}] x) => (float[K] y)
        <int64[1] s = {{{start}}}, int64[1] e = {{{end}}}, int64[1] p = {{{step}}}>
        {{ [back] y = Slice(x, s, e, "", p) }}"""
    )


@pytest.mark.parametrize(("start", "end"), [(-1, -1), (3, -1), (0, 5)])
def test_empty_at_any_size(start, end):
    [finding] = check(empty_reversed_slice, sliced(start, end))
    assert finding.location == "graph/node[back]"
    assert finding.message.endswith(f"from {start} to {end}, which is always empty")


def test_runtimes_disagree_about_the_largest_end():
    [finding] = check(empty_reversed_slice, sliced(-1, 2**63 - 1))
    assert "ONNX Runtime reverses the axis" in finding.message


@pytest.mark.parametrize(("start", "end", "step"), [(-1, 1 - 2**63, -1), (-1, 0, -1), (0, 0, 1)])
def test_proper_slices(start, end, step):
    assert check(empty_reversed_slice, sliced(start, end, step)) == []


def test_verdicts_agree_with_onnxruntime():
    for start, end in itertools.product([-5, -3, -1, 0, 2, 5], repeat=2):
        proto = sliced(start, end, size=3)
        session = onnxruntime.InferenceSession(proto.SerializeToString())
        [result] = session.run(None, {"x": np.ones(3, np.float32)})
        assert bool(check(empty_reversed_slice, proto)) == (result.size == 0), (start, end)
