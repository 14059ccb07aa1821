import numpy as np
import onnx
import pytest

import onnxlint

LOOKUP = "(int64[N] i) => (float[N] y) <float[3] table = {5, 6, 7}> { [look] y = Gather(table, i) }"


def test_a_failure_on_a_sample_is_an_error_and_names_it(save, found, tmp_path):
    np.savez(tmp_path / "good.npz", i=[0, 2])
    np.savez(tmp_path / "large.npz", i=[3])
    assert found("run-failure", save(LOOKUP), samples=tmp_path / "good.npz") == []
    for samples in (tmp_path, [tmp_path / "*.npz"]):
        [finding] = found("run-failure", save(LOOKUP), samples=samples)
        assert finding.location == "graph/node[look]"
        assert "large.npz, though it runs on the sample" in finding.message


@pytest.mark.parametrize(("expected", "count"), [(7, 0), (8, 1)])
def test_expected_outputs_in_either_form(save, found, tmp_path, expected, count):
    arrays = {"input_0.pb": np.array([2]), "output_0.pb": np.array([expected], "float32")}
    (folder := tmp_path / "data/test_data_set_0").mkdir(parents=True)
    for name, array in arrays.items():
        onnx.save_tensor(onnx.numpy_helper.from_array(array), folder / name)
    np.savez(tmp_path / "one.npz", i=[2], y=[float(expected)])
    for samples in (folder, folder.parent, tmp_path / "one.npz"):
        findings = found("diverges", save(LOOKUP), samples=samples)
        assert [each.location for each in findings] == ["graph/output[y]"] * count
        assert all('"y" has an error of 0.12' in each.message for each in findings)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (
            {"index": [1]},
            'has "index", which is no input or output of the model; its inputs are "i"',
        ),
        ({"y": [1.0]}, 'lacks the input "i" int64[N]'),
        ({"i": [1.0]}, "as float64[1], but the model takes int64[N]; save it with"),
        ({"i": [[1]]}, "as int64[1, 1], but the model takes int64[N]"),
        ({"i": np.array([{}], object)}, "cannot read the sample"),
        (b"", "it is no .npz file"),
        (None, "does not exist"),
    ],
)
def test_a_wrong_sample_is_one_clear_failure(save, tmp_path, content, said):
    path = tmp_path / "sample.npz"
    if isinstance(content, dict):
        np.savez(path, **content)
    elif content is not None:
        path.write_bytes(content)
    result = onnxlint.lint(save(LOOKUP), options={"runtime": {"samples": str(path)}}, isolated=True)
    [failure] = result.failures
    assert said in failure.message and "Traceback" not in failure.message


def test_strings(save, found, tmp_path):
    np.savez(tmp_path / "s.npz", s=["a", "b"], t=["a", "c"])
    path = save("(string[2] s) => (string[2] t) { t = Identity(s) }")
    [finding] = found("diverges", path, samples=tmp_path / "s.npz")
    assert "an error of 0.5" in finding.message
