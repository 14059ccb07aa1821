import numpy as np
import onnx
import pytest

from tests.models import model, with_weights

WEIGHT = np.arange(2048, dtype="float32")


@pytest.fixture(autouse=True)
def untidy(project):
    proto = model("(float[2048] x) => (float[2048] y) { a = Add(x, v) y = Add(a, w) }")
    with_weights(proto, v=WEIGHT, idle=WEIGHT + 1, w=WEIGHT + 2)
    onnx.save(proto, "m.onnx", save_as_external_data=True, location="w.bin")


@pytest.mark.parametrize(
    ("flags", "written", "data"),
    [
        (["-o", "there/out.onnx"], "there/out.onnx", "there/w.bin"),
        (["-o", "out.onnx"], "out.onnx", "out.onnx.data"),
        (["--in-place"], "m.onnx", "m.onnx.data"),
    ],
)
def test_the_bytes_of_a_removed_weight_are_dropped(cli, project, flags, written, data):
    before = (project / "w.bin").read_bytes()
    code, out, _ = cli("fix", "m.onnx", *flags)
    assert code == 0 and f"{data} is 8.0 KiB smaller than w.bin" in out
    assert (project / data).stat().st_size == 2 * WEIGHT.nbytes
    assert (project / "w.bin").read_bytes() == before
    kept = [each.raw_data for each in onnx.load(written).graph.initializer]
    assert kept == [WEIGHT.tobytes(), (WEIGHT + 2).tobytes()]


def test_no_file_is_replaced_and_an_equal_one_is_reused(cli, project):
    (project / "out.onnx.data").write_text("mine")
    assert "wrote out.onnx and out.onnx.1.data" in cli("fix", "m.onnx", "-o", "out.onnx").out
    assert "wrote out.onnx\n" in cli("fix", "m.onnx", "-o", "out.onnx").out
    assert (project / "out.onnx.data").read_text() == "mine"


def test_a_dry_run_writes_no_data(cli, project):
    cli("fix", "m.onnx", "--dry-run")
    assert sorted(path.name for path in project.iterdir()) == ["m.onnx", "w.bin"]
