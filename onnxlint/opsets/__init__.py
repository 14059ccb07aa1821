"""Operator schemas (ONNX's and ONNX Runtime's), version tables and operator categories."""
