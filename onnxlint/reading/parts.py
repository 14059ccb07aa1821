"""Every external tensor of a proto, also those that the index leaves out."""

from collections.abc import Iterator

from google.protobuf.message import Message
from onnx import ModelProto, TensorProto

from onnxlint.reading.strings import text


def external_tensors(message: Message) -> Iterator[TensorProto]:
    """At any depth: in subgraphs, functions, training graphs, and attributes of any type."""
    for field, content in message.ListFields():
        if field.message_type is None:
            continue
        for part in [content] if isinstance(content, Message) else content:
            if not isinstance(part, TensorProto):
                yield from external_tensors(part)
            elif part.data_location == TensorProto.EXTERNAL:
                yield part


def external_locations(model: ModelProto) -> list[str]:
    """The data files that the model names."""
    entries = (entry for tensor in external_tensors(model) for entry in tensor.external_data)
    return sorted({text(entry.value) for entry in entries if entry.key == "location"})
