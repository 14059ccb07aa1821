import numpy as np
import onnx
import pytest
from onnx import TensorProto

from onnxlint.rules.hygiene.stored_data import (
    denormal_weights,
    duplicate_weights,
    orphaned_external_data,
)
from onnxlint.testing import check
from tests.models import model, saved, with_weights

RAMP = np.arange(256, dtype=np.float32)


def summed(a, b, c):
    return with_weights(
        model("(float[1] x) => (float[N] y) { y = Sum(x, a, b, c) }"), a=a, b=b, c=c
    )


def test_copies_are_one_finding_with_their_total():
    [finding] = check(duplicate_weights, summed(RAMP, RAMP, RAMP))
    assert (finding.location, finding.related) == (
        "graph/initializer[b]",
        ("graph/initializer[c]",),
    )
    assert 'a copy of "a"; copies take 2.0 KiB' in finding.message


def test_the_same_range_is_not_the_same_tensor():
    assert check(duplicate_weights, summed(RAMP, RAMP[::-1], RAMP + 1)) == []


def test_small_copies_count_on_request():
    proto = summed(RAMP[:4], RAMP[:4], RAMP[4:8])
    assert check(duplicate_weights, proto) == []
    assert len(check(duplicate_weights, proto, options={"min-bytes": 16})) == 1


def test_external_tensors_that_share_their_bytes_are_stored_once(tmp_path):
    proto, path = summed(RAMP, RAMP, RAMP + 1), tmp_path / "m.onnx"
    onnx.save(proto, path, save_as_external_data=True, size_threshold=0)
    assert len(check(duplicate_weights, path)) == 1
    a, b, _ = proto.graph.initializer
    del b.external_data[:]
    b.external_data.extend(a.external_data)
    path.write_bytes(proto.SerializeToString())
    assert check(duplicate_weights, path) == []


def laid_out(folder, offsets, size):
    """Two tensors of 100 bytes in a file of `size`."""
    proto = model("(float[25] x) => (float[25] y) { y = Sum(x, a, b) }")
    for name, offset in zip("ab", offsets, strict=True):
        tensor = proto.graph.initializer.add(name=name, dims=[25], data_type=TensorProto.FLOAT)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="w.bin")
        tensor.external_data.add(key="offset", value=str(offset))
    (folder / "w.bin").write_bytes(bytes(size))
    return saved(proto, folder / "m.onnx")


@pytest.mark.parametrize("offsets", [(200, 300), (0, 300), (0, 100)])
def test_bytes_before_between_or_after(offsets, tmp_path):
    [finding] = check(orphaned_external_data, laid_out(tmp_path, offsets, 400))
    assert finding.message == '200 bytes of the 400 bytes in "w.bin" belong to no tensor'


@pytest.mark.parametrize(
    ("offsets", "size"), [((100, 0), 200), ((0, 0), 100), ((0, 4096), 4196), ((200, 900), 400)]
)
def test_full_shared_aligned_and_truncated_files(offsets, size, tmp_path):
    assert check(orphaned_external_data, laid_out(tmp_path, offsets, size)) == []


def holding(w):
    return with_weights(model("() => (float[N] y) { y = Cast<to = 1>(w) }"), w=w)


def test_denormals_are_counted():
    [finding] = check(denormal_weights, holding(np.float32([1, 0, 1e-40, -1e-40])))
    assert finding.location == "graph/initializer[w]"
    assert "denormal in 2 of its 4 elements" in finding.message


def test_a_stray_one_counts_on_request():
    proto = holding(np.float32([1e-40] + [1] * 999))
    assert check(denormal_weights, proto) == []
    assert len(check(denormal_weights, proto, options={"min-share": 0})) == 1


def test_each_type_has_its_own_limit():
    assert check(denormal_weights, holding(np.float64([1e-40, 0]))) == []
    assert check(denormal_weights, holding(np.float16([1e-7, 1e-6]))) == []
    assert len(check(denormal_weights, holding(np.float64([1e-310, 0])))) == 1
