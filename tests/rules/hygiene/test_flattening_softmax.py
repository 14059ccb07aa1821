import pytest

from onnxlint.rules.hygiene.flattening_softmax import flattening_softmax
from onnxlint.testing import check
from tests.models import model


def softmax(shape, axis, opset=11):
    text = f"(float[{shape}] x) => (float[{shape}] y) {{ [p] y = Softmax<axis = {axis}>(x) }}"
    return model(text, opset)


def test_channels_and_pixels_are_normalized_together():
    [finding] = check(flattening_softmax, softmax("1,3,H,W", 1))
    assert finding.location == "graph/node[p]"
    assert 'axes 1 to 3 of "x" float[1,3,H,W]' in finding.message


@pytest.mark.parametrize(
    ("shape", "axis", "opset"), [("1,3,4", 1, 13), ("1,3,4", -1, 11), ("1,3,1,1", 1, 11)]
)
def test_both_meanings_agree(shape, axis, opset):
    assert check(flattening_softmax, softmax(shape, axis, opset)) == []
