import numpy as np
import onnx

from onnxlint.rules.hygiene.duplicate_weights import duplicate_weights
from onnxlint.testing import check
from tests.models import model, with_weights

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
