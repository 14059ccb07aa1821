"""Protobuf's own parser, as the judge of the reader that leaves weights on disk."""

from unittest import mock

import onnx
from google.protobuf.message import DecodeError

from onnxlint.reading import wire


def assert_same_as_protobuf(content):
    """Both accept the bytes or neither does, and they see one model. Returns how much was cut."""
    try:
        expected = onnx.ModelProto.FromString(content)
    except DecodeError:
        expected = None
    cutter, cuts = wire.Cutter(), 0
    try:
        # So that small inputs take the cutting path, and cross the ends of windows.
        with mock.patch.multiple(wire, LARGE=8, _WINDOW_BYTES=5):
            actual = onnx.ModelProto.FromString(cutter.skeleton(content))
    except (wire.MalformedError, DecodeError):
        assert expected is None, "only protobuf accepts it"
        return 0
    assert expected is not None, "only protobuf refuses it"
    for tensor in messages(actual):
        if isinstance(tensor, onnx.TensorProto) and (cut := cutter.cut_of(tensor.raw_data)):
            payload = content[cut.offset : cut.offset + cut.length]
            tensor.ClearField("raw_data")
            tensor.MergeFromString(wire.header(cut.field, cut.length) + payload)
            cuts += 1
    assert actual.SerializeToString() == expected.SerializeToString()
    return cuts


def messages(message):
    """`message` and every message inside it."""
    yield message
    for field, content in message.ListFields():
        if field.message_type:
            for inner in content if field.is_repeated else [content]:
                yield from messages(inner)
