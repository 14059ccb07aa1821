"""The `validity` family: what `onnx.checker` or a runtime rejects, each fault by itself."""
