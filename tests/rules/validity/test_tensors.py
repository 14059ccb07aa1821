import os

import numpy as np
import pytest
from onnx import IR_VERSION, TensorProto, helper, numpy_helper

from onnxlint.testing import check
from tests.models import errors, healthy, saved, with_external_weight

WEIGHT = np.ones(4, np.float32).tobytes()

FLOAT6E2M3 = 27  # Older releases of onnx have no name for it.


def holding(**fields):
    proto = healthy()
    proto.ir_version = IR_VERSION
    proto.graph.initializer.add(name="w", **fields)
    return proto


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"raw_data": bytes(7)}, "needs 8 bytes in raw_data, but has 7"),
        ({"raw_data": bytes(9)}, "needs 8 bytes in raw_data, but has 9"),
        ({"float_data": [1, 2, 3]}, "needs 2 values in float_data, but has 3"),
        ({"int64_data": [1, 2]}, "float belongs in float_data"),
        ({"float_data": [1, 2], "raw_data": bytes(8)}, "in both"),
        ({}, "has no data"),
        ({"dims": [-2], "raw_data": bytes(8)}, "negative size"),
        ({"dims": [2**40, 2**40], "raw_data": bytes(8)}, "64-bit"),
        ({"raw_data": bytes(4), "segment": {"begin": 0, "end": 1}}, "segment"),
        pytest.param(
            {"data_type": FLOAT6E2M3, "raw_data": b"\0\x10"}, "bits set", marks=pytest.mark.newest
        ),
        pytest.param(
            {"data_type": FLOAT6E2M3, "int32_data": [0, 64]}, "bits set", marks=pytest.mark.newest
        ),
        ({"data_type": 99, "raw_data": bytes(8)}, "unknown element type 99"),
        ({"data_type": TensorProto.STRING, "raw_data": b"ab"}, "belongs in string_data"),
    ],
)
def test_data_that_does_not_fit(fields, problem):
    [finding] = errors(holding(**{"dims": [2], "data_type": 1, **fields}))
    assert (finding.rule, finding.location) == ("invalid-tensor-data", "graph/initializer[w]")
    assert problem in finding.message


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize(
    "dtype", sorted(set(helper.get_all_tensor_dtypes()) - {TensorProto.STRING})
)
@pytest.mark.newest
def test_every_type_as_onnx_writes_it_is_sound(dtype, raw):
    values = np.ones(5, helper.tensor_dtype_to_np_dtype(dtype))
    proto = healthy()
    proto.graph.initializer.append(helper.make_tensor("w", dtype, [5], values, raw=raw))
    assert check("invalid-tensor-data", proto) == []


@pytest.mark.parametrize(
    ("indices", "problem"),
    [
        ([1, 5], None),
        ([[0, 1], [1, 2]], None),
        ([1, 6], "outside"),
        ([[0, 3], [1, 2]], "outside"),
        ([5, 1], "ascending"),
        ([1], "2 values and indices of shape [1]"),
    ],
)
def test_sparse_indices(indices, problem):
    proto = healthy()
    values = numpy_helper.from_array(np.ones(2, np.float32), "w")
    where = numpy_helper.from_array(np.array(indices, np.int64))
    proto.graph.sparse_initializer.append(helper.make_sparse_tensor(values, where, [2, 3]))
    found = check("invalid-tensor-data", proto)
    assert [problem in each.message for each in found] == ([True] if problem else [])


def test_external_data_in_a_subfolder(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/w.bin").write_bytes(b"pad" + WEIGHT)
    assert errors(saved(with_external_weight("data/w.bin", offset=3), tmp_path / "m.onnx")) == []


@pytest.mark.parametrize(
    ("location", "problem"),
    [
        ("absent.bin", "does not exist"),
        ("short.bin", "up to byte 16, but it ends at 8"),
        ("pointer.bin", "Git LFS pointer"),
        ("../outside.bin", "outside the model's folder"),
        ("..\\outside.bin", "outside the model's folder"),
        ("/outside.bin", "outside the model's folder"),
        ("C:\\outside.bin", "outside the model's folder"),
        ("short.bin/", "names a folder"),
        ("link.bin", "leads out of the model's folder"),
        ("fifo", "not a regular file"),
        ("nul\0byte", "does not exist"),
    ],
)
def test_external_data_that_cannot_be_read(tmp_path, location, problem):
    folder = tmp_path / "model"
    path = saved(with_external_weight(location), folder / "m.onnx")
    (tmp_path / "outside.bin").write_bytes(WEIGHT)
    (folder / "link.bin").symlink_to(tmp_path / "outside.bin")
    (folder / "short.bin").write_bytes(WEIGHT[:8])
    (folder / "pointer.bin").write_text(
        "version https://git-lfs.github.com/spec/v1\noid sha256:0\n"
    )
    os.mkfifo(folder / "fifo")
    [finding] = errors(path)
    assert finding.rule == "invalid-external-data"
    assert problem in finding.message


@pytest.mark.parametrize(
    "entries", [{"offset": -1}, {"length": "x"}, {"length": 12}, {"length": 0}]
)
def test_an_external_range_that_makes_no_sense(tmp_path, entries):
    (tmp_path / "w.bin").write_bytes(WEIGHT)
    [finding] = errors(saved(with_external_weight(**entries), tmp_path / "m.onnx"))
    assert finding.rule == "invalid-tensor-data"


def test_the_hugging_face_cache_layout(tmp_path):
    saved(with_external_weight(), tmp_path / "blobs/1a")
    (tmp_path / "blobs/2b").write_bytes(WEIGHT)
    snapshot = tmp_path / "snapshots/main"
    snapshot.mkdir(parents=True)
    (snapshot / "model.onnx").symlink_to("../../blobs/1a")
    (snapshot / "w.bin").symlink_to("../../blobs/2b")
    assert errors(snapshot / "model.onnx") == []


def cached(hub, model_blob, data_blob, repository="models--acme--net"):
    """The model of a snapshot, each of whose files is a link to a blob of the cache."""
    snapshot = hub / repository / "snapshots/main/onnx"
    snapshot.mkdir(parents=True)
    (snapshot / "m.onnx").symlink_to(saved(with_external_weight(), hub / model_blob))
    (hub / data_blob).parent.mkdir(parents=True, exist_ok=True)
    (hub / data_blob).write_bytes(WEIGHT)
    (snapshot / "w.bin").symlink_to(hub / data_blob)
    return snapshot / "m.onnx"


@pytest.mark.parametrize("model_blob", ["blobs/1a/1a00", "models--acme--net/blobs/1a"])
@pytest.mark.parametrize("data_blob", ["blobs/2b/2b00", "models--acme--net/blobs/2b"])
def test_blobs_that_repositories_share(tmp_path, model_blob, data_blob):
    assert errors(cached(tmp_path, model_blob, data_blob)) == []


@pytest.mark.parametrize(
    "layout",
    [
        ("blobs/1a/1a00", "token"),
        ("blobs/1a/1a00", "models--other--net/blobs/2b"),
        ("elsewhere/1a00", "blobs/2b/2b00"),
        ("blobs/1a/1a00", "blobs/2b/2b00", "download"),
    ],
)
def test_other_links_out_of_a_snapshot_are_refused(tmp_path, layout):
    [finding] = errors(cached(tmp_path, *layout))
    assert "leads out of the model's folder" in finding.message


def test_external_data_of_a_proto_is_not_called_missing(tmp_path):
    assert errors(with_external_weight()) == []
    assert len(check("unchecked-external-data", with_external_weight())) == 1
    assert (
        check("unchecked-external-data", saved(with_external_weight(), tmp_path / "m.onnx")) == []
    )


def test_a_file_named_as_tensorflow_names_a_tensor(tmp_path):
    (tmp_path / "w:0").write_bytes(WEIGHT)
    assert errors(saved(with_external_weight("w:0"), tmp_path / "m.onnx")) == []


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("basepath", ".", 'the key "basepath"'),
        ("location", "w.bin", "a second location"),
        ("checksum", "", "an empty checksum"),
        ("checksum", "a1", None),
        ("prepacked_0", "MatMul|0;4;0", None),
    ],
)
def test_entries_that_onnx_runtime_refuses(tmp_path, key, value, words):
    (tmp_path / "w.bin").write_bytes(WEIGHT)
    proto = with_external_weight()
    proto.graph.initializer[0].external_data.add(key=key, value=value)
    found = errors(saved(proto, tmp_path / "m.onnx"))
    assert [(f.rule, words in f.message) for f in found] == [
        ("invalid-external-data", True)
    ] * bool(words)


@pytest.mark.parametrize(("entries", "count"), [({}, 1), ({"length": 16}, 0), ({"offset": 4}, 0)])
def test_without_a_length_onnx_reads_to_the_end_of_the_file(tmp_path, entries, count):
    (tmp_path / "w.bin").write_bytes(WEIGHT + b"more")
    path = saved(with_external_weight(**entries), tmp_path / "m.onnx")
    found = check("external-data-without-length", path)
    assert ['reads 20 bytes of "w.bin", where it needs 16' in f.message for f in found] == [
        True
    ] * count
    assert errors(path) == []
