import os
import threading

import numpy as np
import onnx
import pytest

import onnxlint
from onnxlint.errors import UnreadableModelError
from tests.models import broken, errors, healthy, model, saved, with_weights

LARGE = np.arange(3000, dtype=np.float32)


@pytest.mark.parametrize("suffix", ["onnxtxt", "onnxjson", "json", "textproto", "PBTXT", "pb"])
@pytest.mark.filterwarnings("ignore:The onnxtxt format")
def test_each_format_gives_the_same_findings(tmp_path, suffix):
    onnx.save(broken(), written := tmp_path / f"m.{suffix.lower()}")
    [finding] = errors(written.rename(tmp_path / f"m.{suffix}"))
    assert (finding.rule, finding.location) == ("type-mismatch", "graph/node[sum]")


def test_text_as_windows_saves_it(tmp_path):
    text = onnx.printer.to_text(healthy()).replace("\n", "\r\n")
    (tmp_path / "m.onnxtxt").write_bytes(text.encode("utf-8-sig"))
    assert errors(tmp_path / "m.onnxtxt") == []


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("m.onnxtxt", b"<ir_version: 8>\ng (float x) => (float y) { y = Relu(x }", "line: 2"),
        ("m.onnxtxt", b"\xff\xfe<", "not UTF-8"),
        ("m.onnxtxt", b"", "empty"),
        ("m.json", b'{"name": "a package"}', "not a valid json model"),
        ("m.json", b"[1]", "not a valid json model"),
        ("m.json", b"{}", "no graph"),
        ("m.textproto", b"graph {", "not a valid textproto model"),
    ],
)
def test_text_that_is_no_model(tmp_path, name, content, problem):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UnreadableModelError, match=problem):
        onnxlint.load(tmp_path / name)


def test_a_named_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    content = with_weights(healthy(), w=LARGE).SerializeToString()
    threading.Thread(target=pipe.write_bytes, args=[content], daemon=True).start()
    np.testing.assert_array_equal(onnxlint.load(pipe).graph.initializers[0].numpy(), LARGE)


def test_large_tensors_stay_on_disk_wherever_they_are(tmp_path):
    proto = model("""(bool c) => (float[3000] y) {
        y = If(c) <then_branch = t() => (float[3000] a) { a = Constant<value = float[1] {0}>() },
                   else_branch = e() => (float[3000] b) { b = Identity(w) }> }""")
    packed = onnx.TensorProto(data_type=1, dims=[3000], float_data=LARGE)
    proto.graph.node[0].attribute[0].g.node[0].attribute[0].t.CopyFrom(packed)
    loaded = onnxlint.load(saved(with_weights(proto, w=LARGE), tmp_path / "m.onnx"))
    assert loaded.proto.ByteSize() < 500
    tensors = [tensor for graph in loaded.graphs for tensor in graph.tensors]
    assert len(tensors) == 2
    for tensor in tensors:
        np.testing.assert_array_equal(tensor.numpy(), LARGE)


def test_a_file_that_shrinks_after_loading_is_an_error_not_wrong_data(tmp_path):
    loaded = onnxlint.load(path := saved(with_weights(healthy(), w=LARGE), tmp_path / "m.onnx"))
    os.truncate(path, 1000)
    with pytest.raises(onnxlint.Error, match="became shorter"):
        loaded.graph.initializers[0].numpy()
