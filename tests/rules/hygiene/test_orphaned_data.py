import pytest
from onnx import TensorProto

from onnxlint.rules.hygiene.orphaned_data import orphaned_external_data
from onnxlint.testing import check
from tests.models import model, saved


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
