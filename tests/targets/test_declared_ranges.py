import pytest

from tests.models import model, saved

TARGET = """name = "chip"
[operators.Relu]
limits = [{ holds = "shape(0)[0] <= 64 and shape(0)[0] % 2 == 0", note = "its rows are few" }]
"""


@pytest.mark.parametrize(
    ("sizes", "said"), [("2..64:2", "No findings"), ("2..128:2", "at n=128"), ("2..64", "at n=3")]
)
def test_a_limit_on_a_size_is_tried_at_the_ends_of_its_range(cli, project, sizes, said):
    (project / "chip.toml").write_text(TARGET)
    path = saved(model("(float[n] x) => (float[n] y) { y = Relu(x) }"), project / "m.onnx")
    (project / ".onnxlint.toml").write_text('target-files = ["chip.toml"]')
    assert said in cli(str(path), "--target", "chip", "--dim", f"n={sizes}").out
