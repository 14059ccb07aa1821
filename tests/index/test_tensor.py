import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import onnxlint
from onnxlint.index.statistics import Statistics
from onnxlint.reading.span import Span
from tests.models import findings, model, saved, with_weights

MATMUL = "(float[1,512] x) => (float[1,512] y) { y = MatMul(x, w) }"


@pytest.fixture
def reads(monkeypatch):
    """The length of each span that is read."""
    lengths, chunks = [], Span.chunks

    def recording(span, size):
        lengths.append(span.length)
        return chunks(span, size)

    monkeypatch.setattr(Span, "chunks", recording)
    return lengths


def ramp():
    return np.arange(512 * 512, dtype=np.float32).reshape(512, 512)


@pytest.mark.parametrize("place", ["memory", "inline", "external"])
def test_a_tensor_reads_the_same_wherever_it_is(place, tmp_path):
    weights = ramp()
    weights[-1, -1] = np.nan
    source = with_weights(model(MATMUL), w=weights)
    if place != "memory":
        onnx.save(source, tmp_path / "m.onnx", save_as_external_data=place == "external")
        source = tmp_path / "m.onnx"
    [tensor] = onnxlint.load(source).graph.initializers
    assert tensor.statistics == Statistics(0, 512 * 512 - 2, nans=1)
    assert (tensor.external is not None) == (place == "external")
    np.testing.assert_array_equal(tensor.numpy(), weights)


def test_external_data_is_found_after_a_change_of_folder(tmp_path, monkeypatch):
    proto = with_weights(model(MATMUL), w=ramp())
    onnx.save(proto, tmp_path / "m.onnx", save_as_external_data=True)
    monkeypatch.chdir(tmp_path)
    [tensor] = onnxlint.load("m.onnx").graph.initializers
    monkeypatch.chdir(tmp_path.parent)
    np.testing.assert_array_equal(tensor.numpy(), ramp())


def test_the_default_rules_read_a_weight_once(tmp_path, reads):
    assert findings(saved(with_weights(model(MATMUL), w=ramp()), tmp_path / "m.onnx")) == []
    assert reads == [ramp().nbytes]


def test_the_calls_of_a_function_share_one_read(tmp_path, reads):
    proto = model(
        """(float[1,512] a, float[2,512] b) => (float[1,512] c, float[2,512] d) {
            c = acme.Layer(a)
            d = acme.Layer(b)
        }
        <domain: "acme", opset_import: ["": 18]>
        Layer (x) => (y) { w = Constant<value = float {0}>() y = MatMul(x, w) }""",
        acme=1,
    )
    proto.functions[0].node[0].attribute[0].t.CopyFrom(numpy_helper.from_array(ramp()))
    loaded = onnxlint.load(saved(proto, tmp_path / "m.onnx"))
    tensors = [tensor for graph in loaded.graphs for tensor in graph.tensors]
    assert [tensor.statistics.maximum for tensor in tensors] == [512 * 512 - 1] * 2
    assert reads == [ramp().nbytes]


def test_statistics_of_a_sparse_tensor_are_of_what_it_stores():
    proto = model("(float[4] x) => (float[4] y) { y = Add(x, w) }")
    values = numpy_helper.from_array(np.float32([2, 3]), "w")
    indices = numpy_helper.from_array(np.int64([1, 3]))
    proto.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [4]))
    [tensor] = onnxlint.load(proto).graph.initializers
    assert tensor.statistics == Statistics(2, 3)
    assert tensor.numpy().tolist() == [0, 2, 0, 3]


def test_damaged_data_is_a_fault_each_time_it_is_asked_for():
    proto = with_weights(model(MATMUL), w=ramp())
    proto.graph.initializer[0].raw_data = b"1234"
    [tensor] = onnxlint.load(proto).graph.initializers
    assert "but has 4" in str(tensor.fault)
    with pytest.raises(onnxlint.Error, match="but has 4"):
        _ = tensor.statistics
