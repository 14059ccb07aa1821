import onnx
import pytest

import onnxlint


@pytest.fixture
def save(tmp_path):
    """Writes a model from its graph, in ONNX's text syntax, and arrays to add as weights."""

    def write(graph, name="model.onnx", **arrays):
        header = '<ir_version: 10, opset_import: ["": 18, "acme": 1]>'
        model = onnx.parser.parse_model(f"{header} g {graph}")
        model.graph.initializer.extend(
            onnx.numpy_helper.from_array(a, n) for n, a in arrays.items()
        )
        onnx.save(model, tmp_path / name)
        return tmp_path / name

    return write


@pytest.fixture
def found():
    """The findings of one rule, which must not fail."""

    def run(name, path, **options):
        rule = f"runtime/{name}"
        result = onnxlint.lint(path, select=[rule], options={rule: options}, isolated=True)
        assert result.failures == ()
        return list(result.diagnostics)

    return run
