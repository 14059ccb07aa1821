import numpy as np
import onnx
import pytest
from onnx import TensorProto

import onnxlint
from onnxlint.describe.storage import files, weights
from tests.models import healthy, model, with_weights
from tests.views import branching, calling_twice


def weights_of(proto):
    return weights(onnxlint.load(proto))


def test_constants_of_every_form_are_weights():
    found = weights_of(
        model("""() => (float[2] a) {
            a = Constant <value = float[2] {1, 2}> ()
            b = Constant <value_floats = [1.0, 2.0, 3.0]> ()
            c = Constant <value_ints = [7]> ()
            d = ConstantOfShape <value = float[1] {0}> (c)
        }""")
    )
    assert found.by_dtype == {"float": (2, 5, 20), "int64": (1, 1, 8)}


def test_weights_in_subgraphs_count():
    assert weights_of(branching()).parameters == 4


def test_weights_of_a_function_count_once():
    assert weights_of(calling_twice()).by_dtype == {"float": (1, 4, 16)}


def test_weights_given_to_a_function_count_where_they_are_stored():
    proto = model(
        """() => (float[3] y, float[2] z) {
            y = acme.Table <data = float[3] {1, 2, 3}> ()
            z = acme.Table ()
        }
        <domain: "acme", opset_import: ["": 18]>
        Table <data: tensor = float[2] {1, 2}> () => (c) { c = Constant <value: tensor = @data> () }
        """,
        acme=1,
    )
    assert weights_of(proto).parameters == 5


@pytest.mark.parametrize(
    ("dtype", "size"), [("INT4", 4), ("UINT2", 2), ("FLOAT6E2M3", 6), ("BFLOAT16", 14)]
)
def test_packed_types_are_sized_exactly(dtype, size):
    proto = healthy()
    code = TensorProto.DataType.Value(dtype)
    proto.graph.initializer.add(name="w", data_type=code, dims=[7], raw_data=bytes(size))
    assert weights_of(proto).bytes == size


def test_invalid_tensors_are_unknown_but_empty_ones_are_not():
    proto = healthy()
    for dtype, dims in ((1, [-1]), (1, [2**62, 2**62]), (999, [3]), (1, [0])):
        proto.graph.initializer.append(TensorProto(name=str(dims), data_type=dtype, dims=dims))
    found = weights_of(proto)
    assert (found.unknown, found.by_dtype) == (3, {"float": (1, 0, 0)})


def test_external_weights_count_even_without_their_file(tmp_path):
    path = tmp_path / "m.onnx"
    proto = with_weights(healthy(), a=np.ones(500, np.float32), b=np.ones(500, np.float32))
    onnx.save(proto, path, save_as_external_data=True, location="m.data")
    assert files(onnxlint.load(path)) == (path.stat().st_size, {"m.data": 4000})
    (tmp_path / "m.data").unlink()
    assert files(onnxlint.load(path)).external == {"m.data": None}
    assert weights_of(path).bytes == 4000


def test_a_packed_weight_counts_as_its_elements_without_the_padding():
    proto = model(
        """(float[1,24] x) => (float[1,3] y) {
            y = com.microsoft.MatMulNBits <K = 24, N = 3, bits = 4, block_size = 16> (x, w, s)
        }""",
        com_microsoft=1,
    )
    with_weights(proto, w=np.zeros((3, 2, 8), np.uint8), s=np.ones(6, np.float32))
    assert weights_of(proto).by_dtype == {"uint4": (1, 72, 48), "float": (1, 6, 24)}
