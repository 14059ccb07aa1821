import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from onnxlint import dtypes
from onnxlint.errors import Error
from onnxlint.onnx_releases import from_array
from onnxlint.reading import tensor_data
from onnxlint.reading.external import DataError
from onnxlint.reading.model_file import ModelFile, read_model
from onnxlint.reading.span import Span

NUMBERS = sorted(set(dtypes.CODES) - {"string"})
NO_FILE = ModelFile(onnx.ModelProto())


def chunks_of(proto, file):
    return tensor_data.read(proto, tensor_data.locate(proto, file))


def elements(proto, file=NO_FILE):
    return np.concatenate(list(chunks_of(proto, file)))


def sample(dtype, count):
    return np.resize([1, 2, 1, 1, 2], count).astype(dtypes.numpy_dtype(dtype))


@pytest.mark.parametrize("raw", [True, False])
@pytest.mark.parametrize("dtype", NUMBERS)
def test_every_type_reads_back(dtype, raw):
    array = sample(dtype, 7)
    if raw:
        read = elements(from_array(array))
    else:
        given = array if "complex" in dtype else array.tolist()
        read = elements(helper.make_tensor("w", dtypes.CODES[dtype], [7], given))
    assert read.dtype == array.dtype
    assert read.tolist() == array.tolist()


@pytest.mark.parametrize(
    "dtype", sorted({"double", "float16", "int4", "float6e2m3", "complex128"} & set(NUMBERS))
)
def test_chunks_from_disk_end_on_elements(dtype, tmp_path):
    array = sample(dtype, 2 * tensor_data.CHUNK_BYTES * 8 // dtypes.bits(dtype) + 3)
    graph = helper.make_graph([], "g", [], [], [from_array(array, "w")])
    onnx.save(helper.make_model(graph), tmp_path / "m.onnx")
    file = read_model(tmp_path / "m.onnx")
    chunks = list(chunks_of(file.proto.graph.initializer[0], file))
    assert len(chunks) == 3
    assert np.concatenate(chunks).tobytes() == array.tobytes()


def test_a_long_typed_field_comes_in_chunks():
    proto = TensorProto(data_type=TensorProto.INT64, dims=[60_000], int64_data=range(60_000))
    assert len(list(chunks_of(proto, NO_FILE))) == 2
    assert elements(proto).tolist() == list(range(60_000))


def test_strings_and_empty_tensors():
    assert elements(helper.make_tensor("s", TensorProto.STRING, [1], [b"a"])).tolist() == ["a"]
    empty = numpy_helper.from_array(np.zeros((0, 3), np.float16))
    assert list(chunks_of(empty, NO_FILE)) == []


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"dims": [2]}, "has no data"),
        ({"dims": [-1, 0]}, "negative size"),
        ({"dims": [2**40, 2**40]}, "more elements than"),
        ({"dims": [2], "raw_data": b"1234"}, "needs 8 bytes in raw_data, but has 4"),
        ({"dims": [2], "float_data": [1]}, "needs 2 values in float_data, but has 1"),
        ({"int64_data": [1]}, "float belongs in float_data"),
        ({"float_data": [1], "raw_data": b"1234"}, "both float_data and raw_data"),
        ({"raw_data": b"1234", "data_location": TensorProto.EXTERNAL}, "external, but also"),
        ({"data_type": 99}, "unknown element type 99"),
    ],
)
def test_data_must_fit_its_tensor(fields, message):
    with pytest.raises(DataError, match=message):
        tensor_data.locate(TensorProto(**{"data_type": TensorProto.FLOAT} | fields), NO_FILE)


@pytest.mark.parametrize("name", [None, "", "w", "größe", "w" * 127, "w" * 128])
@pytest.mark.parametrize(
    "more",
    [
        {"data_location": TensorProto.EXTERNAL},
        {"int32_data": [0]},
        {"string_data": [b""]},
        {"segment": {}},
    ],
)
def test_the_shortest_further_field_keeps_a_tensor_from_being_plain(name, more):
    fields = {"name": name, "data_type": TensorProto.FLOAT, "dims": [2], "raw_data": bytes(8)}
    assert not tensor_data.is_plain(TensorProto(**fields | more), (2,), NO_FILE)
    assert tensor_data.locate(TensorProto(**fields), NO_FILE) == Span(bytes(8), 0, 8)


@pytest.mark.parametrize("name", ["", "w", "w" * 200])
@pytest.mark.parametrize("shape", [(), (1,), (200, 3)])
def test_a_small_tensor_as_onnx_writes_it_is_plain(name, shape):
    assert tensor_data.is_plain(numpy_helper.from_array(np.ones(shape, "f"), name), shape, NO_FILE)


def test_a_file_that_shrinks_is_an_error(tmp_path):
    (tmp_path / "data").write_bytes(b"123")
    with pytest.raises(Error, match="became shorter"):
        list(Span(tmp_path / "data", 0, 8).chunks(4))


def test_data_left_on_disk_is_not_taken_for_a_tensor_as_long_as_its_stub(tmp_path):
    tensor = TensorProto(name="w", data_type=TensorProto.UINT8, raw_data=bytes(5000))
    onnx.save(helper.make_model(helper.make_graph([], "g", [], [], [tensor])), tmp_path / "m.onnx")
    file = read_model(tmp_path / "m.onnx")
    [cut] = file.proto.graph.initializer
    cut.dims[:] = [len(cut.raw_data)]
    with pytest.raises(DataError, match="but has 5,000"):
        tensor_data.locate(cut, file)
