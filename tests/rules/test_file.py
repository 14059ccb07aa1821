import gzip
import io
import pickle
import zipfile

import numpy as np
import onnx
import pytest

from onnxlint import limits
from onnxlint.reading import wire
from onnxlint.testing import check
from tests.models import errors, findings, function, healthy, model, saved, with_weights

WHOLE = with_weights(healthy(), w=np.ones(5000, np.float32)).SerializeToString()


def zipped(member):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(member, b"")
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "description"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\r\noid sha256:00\r\nsize 9\r\n", "Git LFS"),
        (b"\n\n<!DOCTYPE html><html></html>", "web page"),
        (pickle.dumps({"w": [1.0]}), "pickle"),
        (zipped("archive/data.pkl"), "PyTorch checkpoint"),
        (zipped("model.onnx"), "zip archive"),
        (gzip.compress(WHOLE), "gzip"),
        (b"\x14\0\0\0ORTM\0\0", ".ort"),
        (b"Entry not found", "plain text"),
        (b'{"error": "unauthorized"}', "JSON"),
        (onnx.printer.to_text(healthy()).encode(), "text syntax"),
        (WHOLE[:9000], "cut short"),
        (WHOLE[:30], "cut short"),
        (WHOLE[:2], "no graph"),
        (b"\x08\x08\x3a\x02\xff\xff\x42\x00", "damaged"),
        (bytes(5000), "not an ONNX model"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_file_that_is_no_model_says_what_it_is(tmp_path, content, description):
    (tmp_path / "m.onnx").write_bytes(content)
    [finding] = findings(tmp_path / "m.onnx", select=["all"])
    assert (finding.rule, finding.location) == ("not-a-model", "model")
    assert description in finding.message
    assert finding.hint


def test_a_model_is_one(tmp_path):
    path = saved(healthy(), tmp_path / "m.onnx")
    assert check("not-a-model", path) == check("limit-exceeded", path) == []


def nested_calls(depth, calls):
    """Each function calls the next so many times."""
    chain = " ".join(f"v{i + 1} = acme.F{{0}}(v{i})" for i in range(calls))
    bodies = [f"F{n}(v0) => (v{calls}) {{ {chain.format(n + 1)} }}" for n in range(depth)]
    bodies.append(f"F{depth}(a) => (b) {{ b = Relu(a) }}")
    main = "(float[2] x) => (float[2] y) { y = acme.F0(x) }"
    return model(main + "".join(map(function, bodies)), acme=1)


def test_calls_that_double_at_each_level():
    assert errors(nested_calls(10, calls=2)) == []
    [finding] = errors(nested_calls(40, calls=2))
    assert finding.rule == "limit-exceeded"
    assert f"{limits.INLINED_NODES:,}" in finding.message


def test_a_chain_of_calls_past_the_depth_limit():
    assert errors(nested_calls(limits.SCOPE_DEPTH - 2, calls=1)) == []
    [finding] = errors(nested_calls(2000, calls=1))
    assert f"more than {limits.SCOPE_DEPTH} deep" in finding.message


@pytest.mark.parametrize("padding", [0, 5000])
@pytest.mark.newest  # Older protobuf does not say why it refuses.
def test_subgraphs_nested_past_what_protobuf_reads(tmp_path, padding):
    graph = onnx.GraphProto(doc_string="x" * padding).SerializeToString()
    for _ in range(400):
        for number in (6, 5, 1):  # The attribute's graph, the node's attribute, the graph's node.
            graph = wire.header(number, len(graph)) + graph
    (tmp_path / "m.onnx").write_bytes(b"\x08\x08" + wire.header(7, len(graph)) + graph)
    [finding] = findings(tmp_path / "m.onnx")
    assert finding.rule == "limit-exceeded"
    assert "nests deeper" in finding.message


def test_weights_inside_a_file_past_2_gib(tmp_path):
    size = 2**31
    head = onnx.TensorProto(name="w", dims=[size], data_type=2).SerializeToString()
    head += wire.header(wire.RAW_DATA, size)
    for number in (5, 7):  # The graph's initializer, the model's graph.
        head = wire.header(number, len(head) + size) + head
    with (tmp_path / "m.onnx").open("wb") as file:
        file.write(healthy().SerializeToString() + head)
        file.truncate(file.tell() + size)  # A hole, which takes no disk.
    [finding] = errors(tmp_path / "m.onnx")
    assert "2.0 GiB" in finding.message
