- id: onnxlint
  name: onnxlint
  description: Lint ONNX models
  entry: onnxlint check
  language: python
  # No `types: [binary]`: a Git LFS pointer is text, and would be passed over in silence.
  files: '(?i)\.onnx$'
  # onnxlint spreads the files over the cores by itself.
  require_serial: true
