import numpy as np
import pytest
from onnx import helper

import onnxlint
from onnxlint.index.long_lists import LONG
from tests.models import model


def scaler(length):
    proto = model("(float[1,n] x) => (float[1,n] y) { y = ai.onnx.ml.Scaler(x) }", ai_onnx_ml=3)
    lists = {"offset": np.arange(length, dtype=float), "scale": np.ones(length)}
    proto.graph.node[0].attribute.extend(helper.make_attribute(*pair) for pair in lists.items())
    return onnxlint.load(proto).graph.nodes[0]


@pytest.mark.parametrize("length", [3, LONG])
def test_a_list_reads_the_same_at_any_length(length):
    node = scaler(length)
    assert node.array("offset").tolist() == list(range(length))
    assert node.array("absent").size == 0
    assert node.attr("offset") == tuple(range(length))
    assert dict(node.attributes) == {"offset": tuple(range(length)), "scale": (1,) * length}
