import json

import onnx
import pytest

import onnxlint


@pytest.fixture
def lint(tmp_path):
    """Writes a folder, with a file for each keyword, and gives the plugin's findings on it."""

    def run(model, at="onnx/model.onnx", dims=None, **files):
        path = tmp_path / at
        path.parent.mkdir(exist_ok=True)
        onnx.save(
            onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 18]> {model}'), path
        )
        for name, content in files.items():
            file = tmp_path / ("vocab.txt" if name == "vocab_txt" else f"{name}.json")
            is_raw = isinstance(content, bytes)
            file.write_bytes(content if is_raw else json.dumps(content, indent=2).encode())
        result = onnxlint.lint(path, select=["huggingface"], dims=dims, isolated=True)
        assert result.failures == ()
        return list(result.diagnostics)

    return run


@pytest.fixture
def line_of(tmp_path):
    """The name of the file that a finding points into, and the text of the line."""

    def find(finding):
        path = tmp_path / finding.source.file
        lines = path.read_text("utf-8-sig").split("\n")
        return path.name, lines[finding.source.line - 1].strip().rstrip(",")

    return find
