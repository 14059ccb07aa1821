"""Cutting large tensor payloads out of a serialized model, without parsing the rest."""

import os
import struct
from collections.abc import Container
from typing import NamedTuple

from onnxlint import limits
from onnxlint.reading.span import FileBytes

Buffer = bytes | FileBytes

LARGE = 4096  # A smaller field is cheaper to let protobuf parse than to walk in Python.

VARINT, FIXED64, LENGTH_DELIMITED, START_GROUP, END_GROUP, FIXED32 = range(6)

# Message -> field number -> message, along the ways that lead to a weight (onnx.proto).
ROUTES_TO_TENSORS = {
    "model": {7: "graph", 25: "function"},
    "function": {7: "node", 11: "attribute"},
    "graph": {1: "node", 5: "tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph"},
}
_ATTRIBUTE_TENSOR = 5
# Lists that have a field for each element, of which a forest has millions. A message with one has
# no payload to cut, so the rest of it is left to protobuf.
_LISTS = {"attribute": (7, 8, 9), "tensor": (6,)}
FLOAT_DATA, RAW_DATA, DOUBLE_DATA = 4, 9, 10
# Packed floats and doubles are laid out as raw data is, so they can stay on disk too.
_PAYLOAD_ALIGNMENT = {RAW_DATA: 1, FLOAT_DATA: 4, DOUBLE_DATA: 8}

_WINDOW_BYTES = 2**13  # Read at once, when looking for fields.
_HEADER_BYTES = 15  # At most: a tag, and then a length or a number.

_STUB = struct.Struct("<16sBQQ")


class MalformedError(Exception):
    """The bytes are not a protobuf message."""


class TruncatedError(MalformedError):
    """A field runs past the end of the file."""

    def __init__(self, needed: int) -> None:
        super().__init__()
        self.needed = needed


class TooDeepError(MalformedError):
    """Messages are nested more deeply than protobuf allows."""


class Field(NamedTuple):
    number: int
    wire_type: int
    start: int
    payload: int
    end: int


class Cut(NamedTuple):
    """Where a payload lies in the file, and which field of its tensor held it."""

    field: int
    offset: int
    length: int


class Cutter:
    """Replaces each large payload with a short stub in `raw_data`, which says where it was.

    The stub travels with its tensor through merged messages and copied protos. It starts with a
    random mark, so no file can hold data that passes for one.
    """

    def __init__(self) -> None:
        self._mark = os.urandom(16)

    def skeleton(self, buffer: Buffer) -> bytes:
        """The serialized model in `buffer`, with stubs in place of large payloads."""
        pieces = self._message(buffer, "model", 0, len(buffer), depth=0)
        if sum(map(len, pieces)) > limits.MODEL_BYTES:
            raise MalformedError
        return b"".join(p if isinstance(p, bytes) else buffer[p.start : p.stop] for p in pieces)

    def cut_of(self, raw_data: bytes) -> Cut | None:
        """What a stub stands for; `None` for real data."""
        if len(raw_data) == _STUB.size and raw_data.startswith(self._mark):
            return Cut(*_STUB.unpack(raw_data)[1:])
        return None

    def is_in(self, skeleton: bytes, start: int, end: int) -> bool:
        """Whether there is a stub in this part of a serialized proto."""
        return skeleton.find(self._mark, start, end) >= 0

    def _message(
        self, buffer: Buffer, kind: str, start: int, end: int, depth: int
    ) -> list[bytes | range]:
        if depth > limits.MESSAGE_DEPTH:
            raise TooDeepError
        if kind == "tensor":
            return self._tensor(buffer, start, end)
        routes = ROUTES_TO_TENSORS[kind]
        at_least = 0 if kind == "attribute" else LARGE
        found = fields(buffer, start, end, at_least, unless=_LISTS.get(kind, ()))
        # Protobuf merges the repeats of a single tensor, and then no part is its whole payload.
        if kind == "attribute" and sum(f.number == _ATTRIBUTE_TENSOR for f in found) > 1:
            return [range(start, end)]
        pieces: list[bytes | range] = []
        for field in found:
            if field.number in routes and _is_large(field):
                inner = self._message(
                    buffer, routes[field.number], field.payload, field.end, depth + 1
                )
                if len(inner) > 1:
                    size = sum(map(len, inner))
                    pieces += [range(start, field.start), header(field.number, size), *inner]
                    start = field.end
        return [*pieces, range(start, end)]

    def _tensor(self, buffer: Buffer, start: int, end: int) -> list[bytes | range]:
        found = fields(buffer, start, end, unless=_LISTS["tensor"])
        payloads = [f for f in found if f.number in _PAYLOAD_ALIGNMENT]
        if len(payloads) == 1 and _is_large(field := payloads[0]):
            length = field.end - field.payload
            if length % _PAYLOAD_ALIGNMENT[field.number] == 0:
                stub = _STUB.pack(self._mark, field.number, field.payload, length)
                stand_in = header(RAW_DATA, len(stub)) + stub
                return [range(start, field.start), stand_in, range(field.end, end)]
        return [range(start, end)]


def fields(
    buffer: Buffer, position: int, end: int, at_least: int = 0, unless: Container[int] = ()
) -> list[Field]:
    """The fields of one message whose payloads have `at_least` so many bytes.

    There are none if one of them has a number in `unless`.
    """
    found = []
    open_groups, window, base, last = 0, b"", 0, -1
    short = min(at_least, 0x80)
    while position < end:
        if position > last:
            base, last = position, min(position + _WINDOW_BYTES, end)
            window = buffer[base : last + _HEADER_BYTES]
        start, at = position, position - base
        # Most nodes and small tensors: a tag of one byte and a length of one, too short to matter.
        if at + 1 < len(window):
            tag, length = window[at], window[at + 1]
            if tag & 0x87 == LENGTH_DELIMITED and tag >= 8 and length < short:
                position += 2 + length
                continue
        tag, payload = _varint(window, base, position, 32)
        wire_type = tag & 7
        if wire_type == LENGTH_DELIMITED:
            length, payload = _varint(window, base, payload, 32)
            position = payload + length
        elif wire_type == VARINT:
            position = _varint(window, base, payload, 64)[1]
        elif wire_type in (FIXED32, FIXED64):
            position = payload + (4 if wire_type == FIXED32 else 8)
        elif wire_type in (START_GROUP, END_GROUP):
            open_groups += 1 if wire_type == START_GROUP else -1
            position = payload
        else:
            raise MalformedError
        if not 8 <= tag < 2**32 or not 0 <= open_groups <= limits.MESSAGE_DEPTH:
            raise MalformedError
        if position - payload >= at_least and not open_groups:
            if tag >> 3 in unless:
                return []
            found.append(Field(tag >> 3, wire_type, start, payload, position))
    if position > end:
        raise TruncatedError(position) if end == len(buffer) else MalformedError
    return found


def header(number: int, length: int) -> bytes:
    """The bytes that open a length-delimited field."""
    encoded = bytearray()
    for value in (number << 3 | LENGTH_DELIMITED, length):
        while value > 0x7F:
            encoded.append(value & 0x7F | 0x80)
            value >>= 7
        encoded.append(value)
    return bytes(encoded)


def _varint(window: bytes, base: int, position: int, bits: int) -> tuple[int, int]:
    """The number at `position` and where it ends. `window` starts at the position `base`."""
    try:
        value = window[position - base]
        if value < 0x80:
            return value, position + 1
        value &= 0x7F
        for shift in range(7, bits, 7):
            position += 1
            byte = window[position - base]
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value, position + 1
    except IndexError:
        raise TruncatedError(position + 1) from None
    raise MalformedError


def _is_large(field: Field) -> bool:
    return field.wire_type == LENGTH_DELIMITED and field.end - field.payload >= LARGE
