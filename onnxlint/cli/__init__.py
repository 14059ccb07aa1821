"""The command line, a file for each command: arguments in, calls down, output out.

A command imports what it works with inside its function, so that `--help` imports no onnx.
"""
