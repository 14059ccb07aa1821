"""What a node needs of a fixed size, it needs of a range: no record may skip a free size."""

from pathlib import Path

import pytest

import onnxlint
from tests.calls import call

NODES = (Path(__file__).parents[1] / "operators/working_nodes.txt").read_text().splitlines()


def with_free_axis(node, position, axis):
    proto = call(node)
    proto.graph.input[position].type.tensor_type.shape.dim[axis].dim_param = "n"
    return proto


@pytest.mark.parametrize("node", NODES)
def test_a_range_is_not_proven_if_a_size_in_it_fails(node):
    passed = []
    for position, value in enumerate(call(node).graph.input):
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            proto, size = with_free_axis(node, position, axis), dim.dim_value
            for other in {1, size + 1} - {size}:
                if onnxlint.load(proto, dims={"n": other}, plugins=False).graph.nodes[0].fault:
                    loaded = onnxlint.load(proto, dims={"n": [size, other]}, plugins=False)
                    if not loaded.counterexamples:
                        passed.append(f"{value.name}[{axis}] = {other}")
    assert passed == []
