"""`onnxlint fix`: the repair loop, opset conversion, and writing the result."""
