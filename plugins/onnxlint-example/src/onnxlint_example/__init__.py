"""An onnxlint plugin to copy. Each module is an entry point in pyproject.toml."""
