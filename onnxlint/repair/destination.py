"""Where a repaired model may be written, and the data files that must go there with it."""

import filecmp
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import onnx

from onnxlint import atomic
from onnxlint.describe.storage import find_side_file
from onnxlint.errors import Error
from onnxlint.host.overwriting import is_same_file
from onnxlint.phrases import quoted
from onnxlint.reading.external import SideFile, SideFiles
from onnxlint.reading.model_file import STANDARD_INPUT, ModelFile
from onnxlint.reading.parts import external_locations
from onnxlint.reading.span import Span
from onnxlint.reading.writing import write_spans
from onnxlint.repair.compaction import Compacted


def require_replaceable(out: Path, file: ModelFile, locations: Iterable[str]) -> None:
    """Raises `Error` if writing the model to `out` could lose something."""
    if reason := _objection(out, file, locations):
        raise Error(f"will not write {out}: {reason}")


@contextmanager
def data_files_beside(
    out: Path, file: ModelFile, compacted: Sequence[Compacted]
) -> Iterator[list[Path]]:
    """Writes the data files that `out`'s folder lacks, and takes them back if the block fails."""
    new = {each.new.name for each in compacted}
    others = (each for each in external_locations(file.proto) if each not in new)
    copies = {to: [Span(path, 0, size)] for to, (path, size) in _missing_files(out, file, others)}
    copies |= {each.new: each.spans for each in compacted if each.spans is not None}
    with ExitStack() as undo:
        for copy, spans in copies.items():
            with atomic.replacing(copy) as stream:
                write_spans(spans, stream)
            undo.callback(copy.unlink, missing_ok=True)
        yield list(copies)
        undo.pop_all()


def _objection(out: Path, file: ModelFile, locations: Iterable[str]) -> str | None:
    elsewhere = "name another file with -o"
    format_name = onnx.serialization.registry.get_format_from_file_extension(out.suffix.lower())
    if format_name not in (None, "protobuf"):
        return "text would lose its comments and layout; name a binary .onnx file with -o"
    if os.path.islink(out):
        # In the Hugging Face cache, the file behind a link is named by the hash of its content.
        return f"it is a link, and others may share the file behind it; {elsewhere}"
    if str(out) == STANDARD_INPUT or (os.path.exists(out) and not out.is_file()):
        return f"it is not a regular file; {elsewhere}"
    if os.path.exists(out) and not (out.stat().st_mode & 0o222 and os.access(out, os.W_OK)):
        return f"it is read-only; {elsewhere}"
    folders = [path.parent for path in (out, file.path) if path]
    for data in (folder / location for location in locations for folder in folders):
        if os.path.abspath(data) == os.path.abspath(out) or is_same_file(data, out):
            return f"the model keeps its weights there; {elsewhere}"
    return None


def _missing_files(
    out: Path, file: ModelFile, locations: Iterable[str]
) -> Iterator[tuple[Path, SideFile]]:
    for location in locations:
        if file.side_files is None:
            raise Error(f"cannot find {quoted(location)} for a model from a pipe; give its path")
        original = find_side_file(file.side_files, location)
        there = find_side_file(SideFiles(out), location)
        copy = Path(os.path.normpath(out.parent / location))
        if original and there and _are_equal(original.path, there.path):
            continue
        if original and is_same_file(original.path, copy):
            # As in the Hugging Face cache, where the model is a link into the same folder.
            raise Error(
                f"will not write {out}: {copy} is a link that leads out of the folder, which ONNX "
                "Runtime would not follow from there; name a file in another folder with -o, and "
                "the data is copied along"
            )
        if there or (original and os.path.lexists(copy)):
            raise Error(f"will not write {out}: {copy} exists, and is not this model's data")
        if original is None:
            continue  # That stays a finding.
        if not copy.resolve().is_relative_to(out.parent.resolve()):
            raise Error(f"will not write {out}: a link leads {copy} out of its folder")
        yield copy, original


def _are_equal(first: Path, second: Path) -> bool:
    return first.samefile(second) or filecmp.cmp(first, second, shallow=False)
