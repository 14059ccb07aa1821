"""Models in the Hugging Face cache, where each file is a link to a blob."""

import numpy as np
import onnx
import pytest

OWN, SHARED = "models--acme--net/blobs/{}", "blobs/{0}/{0}00"
GRAPH = """(float[512] x, bool c) => (float[512] y) {
    [scale] h = Mul(x, w)
    y = If(c) <then_branch = a() => (float[512] t) { t = Add(h, v) },
               else_branch = b() => (float[512] e) { e = Neg(h) }> }"""


@pytest.fixture
def cached(save, tmp_path):
    def write(model_blob, data_blob):
        model = onnx.load(save(GRAPH, w=np.full(512, 1e6, "float32")))
        inner = onnx.numpy_helper.from_array(np.ones(512, "float32"), "v")
        model.graph.node[1].attribute[0].g.initializer.append(inner)
        snapshot = tmp_path / "models--acme--net/snapshots/main"
        snapshot.mkdir(parents=True)
        onnx.save(model, snapshot / "m.onnx", save_as_external_data=True, location="w.bin")
        for name, blob in (("m.onnx", model_blob.format("1a")), ("w.bin", data_blob.format("2b"))):
            (tmp_path / blob).parent.mkdir(parents=True, exist_ok=True)
            (snapshot / name).symlink_to((snapshot / name).rename(tmp_path / blob))
        return snapshot / "m.onnx"

    return write


@pytest.mark.parametrize("blobs", [(OWN, OWN), (OWN, SHARED), (SHARED, SHARED)])
def test_values_inside_the_model_are_probed(cached, found, blobs):
    [finding] = found("float16-overflow", cached(*blobs))
    assert finding.location == "graph/node[scale]"


def test_a_link_out_of_the_cache_is_not_followed(cached, found):
    findings = found("float16-overflow", cached(OWN, "private/{}"))
    assert [finding.location for finding in findings] == ["model"]
