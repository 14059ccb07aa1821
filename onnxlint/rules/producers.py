"""Fitting a hint to the tool that made a model."""

from onnxlint import Model

# By what `producer_name` starts with. A quantizer replaces that, and so gets the plain hint.
_TOOLS = {
    "pytorch": "pytorch",
    "skl2onnx": "classical",
    "onnxmltools": "classical",
    "tf2onnx": "tensorflow",
    "keras": "tensorflow",
}


def fitted(model: Model, hint: str, **by_tool: str) -> str:
    """`hint`, followed by how that is done in the model's exporter, if it is among `by_tool`."""
    producer = str(model.proto.producer_name).lower()
    tool = next((tool for start, tool in _TOOLS.items() if producer.startswith(start)), "")
    return f"{hint}; {by_tool[tool]}" if tool in by_tool else hint
