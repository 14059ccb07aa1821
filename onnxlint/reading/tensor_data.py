"""A dense tensor's elements: checked against its shape, and read in chunks from where they are."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper

from onnxlint import dtypes
from onnxlint.onnx_releases import to_array
from onnxlint.phrases import counted, listed
from onnxlint.reading import wire
from onnxlint.reading.external import DataError, external_of
from onnxlint.reading.model_file import ModelFile
from onnxlint.reading.span import Span
from onnxlint.reading.strings import text

# Fits in a core's cache, and ends on an element for every width from 2 to 128 bits.
CHUNK_BYTES = 3 * 2**17

_FIELDS = TensorProto.DESCRIPTOR.fields_by_name
_DATA_FIELDS = {_FIELDS[n]: n for n in _FIELDS if n.endswith("_data") and n != "external_data"}
# Their typed fields hold the elements themselves, and not bit patterns or halves.
_PLAIN_FIELDS = {dtype: f"{dtype}_data" for dtype in ("float", "double", "int32", "int64")}
_CUT_FIELDS = {wire.FLOAT_DATA: ("float_data", 4), wire.DOUBLE_DATA: ("double_data", 8)}
_SIX_BIT_FLOATS = frozenset(dtype for dtype in dtypes.FLOATS if dtypes.bits(dtype) == 6)
_REWRITE = "export the model again, or rebuild the tensor with `onnx.numpy_helper.from_array`"


def is_plain(proto: TensorProto, dims: tuple[int, ...], file: ModelFile) -> bool:
    """A quick test that nearly every small tensor passes, and no faulty one.

    It has a name, a type, sizes, and raw data that fits them. Its length shows that it has no other
    field, for a quarter of what it costs to list them.
    """
    lengths = _plain_lengths(proto.data_type, dims, len(proto.name))
    if lengths is None:
        return False
    raw = proto.raw_data
    return (len(raw), proto.ByteSize()) == lengths and not file.cutter.cut_of(raw)


def locate(proto: TensorProto, file: ModelFile) -> Span | None:
    """Where the packed bytes are, or `None` if a typed field of `proto` holds the elements.

    Raises `DataError` unless the data fits the tensor's type and shape.
    """
    dtype, dims = dtypes.NAMES.get(proto.data_type), tuple(proto.dims[:])
    if dtype is None:
        raise DataError(f"has the unknown element type {proto.data_type}", _REWRITE)
    if is_plain(proto, dims, file):
        return Span(raw := proto.raw_data, 0, len(raw))
    elements = element_count(dims)
    if proto.HasField("segment") and (proto.segment.begin, proto.segment.end) != (0, elements):
        raise DataError("is a segment of a tensor, which runtimes do not put together", _REWRITE)
    span, held = _holdings(proto, file)
    if proto.data_location == TensorProto.EXTERNAL:
        if held:
            raise DataError(f"is external, but also has {listed(held)}", _REWRITE)
        return _locate_external(proto, dtype, elements, file)
    if len(held) > 1:
        raise DataError(f"has data in both {listed(held)}", _REWRITE)
    if not held:
        if elements:
            raise DataError("has no data", _REWRITE)
        return None
    field, length = held.popitem()
    if field == "raw_data" and dtype != "string":
        unit, needed = "byte", dtypes.byte_count(dtype, elements) or 0
    elif field == (proper := helper.tensor_dtype_to_field(proto.data_type)):
        unit, needed = "value", _typed_length(dtype, elements)
    else:
        raise DataError(f"has its data in {field}, where {dtype} belongs in {proper}", _REWRITE)
    if length != needed:
        raise DataError(f"needs {counted(needed, unit)} in {field}, but has {length:,}", _REWRITE)
    if dtype in _SIX_BIT_FLOATS and _has_stray_bits(proto, span, elements):
        raise DataError("has bits set that belong to no element", _REWRITE)
    return span


def element_count(dims: Sequence[int]) -> int:
    if dims and (least := min(dims)) <= 0:
        if least < 0:
            raise DataError("has a negative size", _REWRITE)
        return 0
    # Sizes of 1 aside, 64 factors cannot fit, so a huge product is never worked out.
    if len(dims) - dims.count(1) > 63 or (count := math.prod(dims)) >= 2**63:
        raise DataError("has more elements than a 64-bit integer can count", _REWRITE)
    return count


def read(proto: TensorProto, span: Span | None) -> Iterable[NDArray[Any]]:
    """The elements that `locate` found, as flat arrays."""
    dtype = dtypes.NAMES[proto.data_type]
    if span is None:
        return _typed_chunks(proto, dtype)
    if (width := dtypes.bits(dtype) or 8) < 8:
        return _unpacked_chunks(proto, width, span)
    element = dtypes.numpy_dtype(dtype)
    source, offset, length = span
    if isinstance(source, bytes) and 0 < length < wire.LARGE:  # Too small to pay for a generator.
        return (np.frombuffer(source, element, length // element.itemsize, offset),)
    return (chunk.view(element) for chunk in span.chunks(CHUNK_BYTES))


def _typed_chunks(proto: TensorProto, dtype: str) -> Iterator[NDArray[Any]]:
    if dtype in _PLAIN_FIELDS:
        elements, step = getattr(proto, _PLAIN_FIELDS[dtype]), CHUNK_BYTES // 8
        for start in range(0, len(elements), step):
            yield np.array(elements[start : start + step], dtypes.numpy_dtype(dtype))
    elif count := element_count(proto.dims[:]):
        if dtype == "string":
            yield np.array([text(item) for item in proto.string_data], dtype=object)
        else:
            flat = TensorProto(data_type=proto.data_type, dims=[count])
            field = helper.tensor_dtype_to_field(proto.data_type)
            getattr(flat, field).MergeFrom(getattr(proto, field))
            yield to_array(flat)


def _unpacked_chunks(proto: TensorProto, width: int, span: Span) -> Iterator[NDArray[Any]]:
    left = element_count(proto.dims[:])
    for chunk in span.chunks(CHUNK_BYTES):
        count = min(left, len(chunk) * 8 // width)
        left -= count
        packed = TensorProto(data_type=proto.data_type, dims=[count], raw_data=chunk.tobytes())
        yield to_array(packed)


def _holdings(proto: TensorProto, file: ModelFile) -> tuple[Span | None, dict[str, int]]:
    """The span of the packed bytes, if any, and the length of each field that holds data."""
    span, held = None, {}
    for descriptor, content in proto.ListFields():
        if descriptor not in _DATA_FIELDS or not content:
            continue
        name = _DATA_FIELDS[descriptor]
        if name != "raw_data":
            held[name] = len(content)
        elif cut := file.cutter.cut_of(content):
            name, width = _CUT_FIELDS.get(cut.field, (name, 1))
            span, held[name] = Span(file.source, cut.offset, cut.length), cut.length // width
        else:
            span, held[name] = Span(content, 0, len(content)), len(content)
    return span, held


@lru_cache(maxsize=1024)
def _plain_lengths(data_type: int, dims: tuple[int, ...], letters: int) -> tuple[int, int] | None:
    """Of the raw data and of the whole message, for a plain tensor with so long a name."""
    dtype = dtypes.NAMES.get(data_type)
    if dtype is None or dtype in _SIX_BIT_FLOATS:
        return None
    length = dtypes.byte_count(dtype, element_count(dims))
    if not length or length >= wire.LARGE:
        return None
    name, raw = "w" * letters or None, bytes(length)
    return length, TensorProto(name=name, data_type=data_type, dims=dims, raw_data=raw).ByteSize()


def _typed_length(dtype: str, elements: int) -> int:
    if dtype.startswith("complex"):
        return 2 * elements
    # Each entry of int32_data holds one packed byte of these; 6-bit floats are not packed there.
    if dtypes.bits(dtype) in (2, 4):
        return dtypes.byte_count(dtype, elements) or 0
    return elements


def _has_stray_bits(proto: TensorProto, span: Span | None, elements: int) -> bool:
    """The checker demands that the padding of 6-bit floats be zero."""
    if span is None:
        return not 0 <= min(proto.int32_data) <= max(proto.int32_data) < 2**6
    [last_byte] = span._replace(offset=span.offset + span.length - 1, length=1).chunks(1)
    return bool(int(last_byte[0]) >> (elements * 6 % 8 or 8))


def _locate_external(proto: TensorProto, dtype: str, elements: int, file: ModelFile) -> Span:
    external = external_of(proto)
    needed = dtypes.byte_count(dtype, elements)
    if needed is None:
        raise DataError("holds strings, which cannot be external", _REWRITE)
    if external.length not in (None, needed):
        raise DataError(
            f"needs {counted(needed, 'byte')}, but its external length is {external.length:,}",
            _REWRITE,
        )
    if file.side_files is None:
        raise DataError(
            "has external data, which cannot be found without the model's path",
            "give the path of the model file instead",
            external.location,
        )
    return file.side_files.span(external, needed)
