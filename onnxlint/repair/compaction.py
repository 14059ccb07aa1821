"""Leaving out of a data file the weights that a repair removed. The old file is never changed."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from onnx import TensorProto

from onnxlint.reading import tensor_data
from onnxlint.reading.external import DataError, external_of
from onnxlint.reading.model_file import ModelFile
from onnxlint.reading.parts import external_locations, external_tensors
from onnxlint.reading.span import Span
from onnxlint.reading.writing import size_of

_ALIGNMENTS = (2**16, 2**12, 64)  # Runtimes map a tensor into memory if it starts on a page.
_CHUNK_BYTES = 2**20

Extents = Mapping[Path | bytes, Mapping[Span, list[TensorProto]]]


class Compacted(NamedTuple):
    old: str  # The location that the model no longer names.
    new: Path
    spans: list[Span] | None  # Its content, unless that very file exists.
    saved: int  # Bytes.


def extents_of(file: ModelFile) -> Extents:
    """The tensors at each place of each data file; none at all if one cannot be found."""
    found: dict[Path | bytes, dict[Span, list[TensorProto]]] = defaultdict(dict)
    for tensor in external_tensors(file.proto):
        try:
            if span := tensor_data.locate(tensor, file):
                found[span.source].setdefault(span, []).append(tensor)
        except DataError:
            return {}
    return found


def compact(file: ModelFile, before: Extents, out: Path) -> list[Compacted]:
    """Points the tensors of each data file that has lost some at a new one, beside `out`."""
    if not before:
        return []
    done: list[Compacted] = []
    now = extents_of(file)
    reserved = {out, *(out.parent / location for location in external_locations(file.proto))}
    for source, kept in now.items():
        if not isinstance(source, Path) or not before.get(source, {}).keys() - kept.keys():
            continue
        spans, offsets = _packed(sorted(kept, key=lambda span: span.offset))
        old = external_of(next(iter(kept.values()))[0]).location
        # In another folder it keeps its name.
        own = [old] if Path(old).name == old and out.parent / old != out else []
        names = (f"{out.name}.{n}.data" if n else f"{out.name}.data" for n in count())
        others = (name for name in names if out.parent / name not in reserved)
        name = next(name for name in chain(own, others) if _may_hold(out.parent / name, spans))
        reserved.add(new := out.parent / name)
        for span, tensors in kept.items():
            for tensor in tensors:
                _point(tensor, location=name, offset=offsets[span], length=span.length)
        saved = source.stat().st_size - size_of(spans)
        done.append(Compacted(old, new, None if new.exists() else spans, saved))
    return done


def _packed(kept: list[Span]) -> tuple[list[Span], dict[Span, int]]:
    """A large tensor that was aligned stays so."""
    spans, offsets, end = [], {}, 0
    for span in kept:
        unit = next((u for u in _ALIGNMENTS if span.offset % u == 0 and span.length >= u), 1)
        padding = -end % unit
        spans += [Span(bytes(padding), 0, padding), span]
        offsets[span] = end + padding
        end += padding + span.length
    return spans, offsets


def _may_hold(path: Path, spans: list[Span]) -> bool:
    """Whether the name is free, or that of a file with just this content."""
    if path.is_symlink() or not path.exists():
        return not path.is_symlink()
    if not path.is_file() or path.stat().st_size != size_of(spans):
        return False
    with path.open("rb") as stream:
        chunks = (chunk for span in spans for chunk in span.chunks(_CHUNK_BYTES))
        return all(stream.read(len(chunk)) == chunk.tobytes() for chunk in chunks)


def _point(tensor: TensorProto, **entries: object) -> None:
    """A checksum is that of the old file."""
    others = [(e.key, e.value) for e in tensor.external_data if e.key not in (*entries, "checksum")]
    del tensor.external_data[:]
    for key, value in (*((key, str(value)) for key, value in entries.items()), *others):
        tensor.external_data.add(key=key, value=value)
