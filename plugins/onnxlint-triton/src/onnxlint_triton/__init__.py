"""onnxlint rules that hold a model against its configuration for Triton Inference Server."""
