- id: onnxlint
  name: onnxlint
  description: Lint ONNX models, when they or the files beside them change
  entry: onnxlint check --changed
  language: python
  # No `types: [binary]`: a Git LFS pointer is text, and would be passed over in silence.
  files: '(?i)(\.onnx([._]data)?|\.contract\.json|(^|[/_])(config\.(json|pbtxt)|tokenizer\.json|added_tokens\.json|vocab\.(json|txt)|labels?\.txt))$'
  # onnxlint spreads the files over the cores by itself.
  require_serial: true
