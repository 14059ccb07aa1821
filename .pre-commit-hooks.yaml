- id: onnxlint
  name: onnxlint
  description: Lint ONNX models, when they or the files beside them change
  entry: onnxlint check --changed
  language: python
  # No `types: [binary]`: a Git LFS pointer is text, and would be passed over in silence.
  files: '(?i)(\.onnx([._]data(_\d+)?)?|\.contract\.json|(^|[/_])(config\.(json|pbtxt)|(tokenizer|added_tokens|special_tokens_map|model_index)\.json|vocab\.(json|txt)|labels?\.txt))$'
  # onnxlint spreads the files over the cores by itself.
  require_serial: true
