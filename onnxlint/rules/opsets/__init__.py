"""The `opsets` family: the IR version and the opset imports, against the content and each other."""
