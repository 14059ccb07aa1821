"""onnxlint rules that load and run a model in the installed ONNX Runtime."""
