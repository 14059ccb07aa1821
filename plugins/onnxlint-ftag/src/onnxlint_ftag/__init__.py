"""onnxlint rules for the `gnn_config` metadata of flavour taggers."""
