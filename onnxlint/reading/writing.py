"""Serializing a model, with each payload that `wire.Cutter` cut out streamed back in."""

from collections.abc import Iterable
from typing import BinaryIO

from onnxlint.reading import wire
from onnxlint.reading.model_file import ModelFile
from onnxlint.reading.span import Span

_CHUNK_BYTES = 2**20
_MARK_BYTES = 16  # A stub opens with a mark of this length, so no shorter field holds one.


def spans_of(file: ModelFile) -> list[Span]:
    """The runs of bytes that make up the file of `file.proto` as it is now."""
    skeleton = file.proto.SerializeToString()
    return _restored(file, skeleton, "model", 0, len(skeleton))


def size_of(spans: Iterable[Span]) -> int:
    return sum(span.length for span in spans)


def write_spans(spans: Iterable[Span], stream: BinaryIO) -> None:
    for span in spans:
        stream.writelines(chunk.data for chunk in span.chunks(_CHUNK_BYTES))


def _restored(file: ModelFile, skeleton: bytes, kind: str, start: int, end: int) -> list[Span]:
    """One message. It is a single span unless there is a stub in it."""
    if not file.cutter.is_in(skeleton, start, end):
        return [Span(skeleton, start, end - start)]
    routes = wire.ROUTES_TO_TENSORS.get(kind, {})
    spans: list[Span] = []
    for field in wire.fields(skeleton, start, end, at_least=_MARK_BYTES):
        number = field.number
        if number in routes:
            content = _restored(file, skeleton, routes[number], field.payload, field.end)
            if len(content) == 1:
                continue
        elif (kind, number) == ("tensor", wire.RAW_DATA) and (
            cut := file.cutter.cut_of(skeleton[field.payload : field.end])
        ):
            number, content = cut.field, [Span(file.source, cut.offset, cut.length)]
        else:
            continue
        header = wire.header(number, size_of(content))
        spans += [
            Span(skeleton, start, field.start - start),
            Span(header, 0, len(header)),
            *content,
        ]
        start = field.end
    return [*spans, Span(skeleton, start, end - start)]
