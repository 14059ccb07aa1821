"""onnxlint rules that hold a model against the Hugging Face files beside it."""
