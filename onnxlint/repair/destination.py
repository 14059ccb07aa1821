"""Where a repaired model may be written, and the data files that must go there with it."""

import filecmp
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from onnxlint import atomic
from onnxlint.describe.storage import find_side_file
from onnxlint.errors import Error, UnreadableModelError
from onnxlint.host.overwriting import is_same_file
from onnxlint.phrases import quoted
from onnxlint.reading.external import SideFile, SideFiles
from onnxlint.reading.model_file import STANDARD_INPUT, ModelFile, read_model, text_format_of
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
    new = {data.new.name for data in compacted}
    others = (location for location in external_locations(file.proto) if location not in new)
    copies = {to: [Span(path, 0, size)] for to, (path, size) in _missing_files(out, file, others)}
    copies |= {data.new: data.spans for data in compacted if data.spans is not None}
    with ExitStack() as undo:
        for copy, spans in copies.items():
            source = next(span.source for span in spans if isinstance(span.source, Path))
            with atomic.replacing(copy, like=out, source=source) as stream:
                write_spans(spans, stream)
            undo.callback(copy.unlink, missing_ok=True)
        yield list(copies)
        undo.pop_all()


def _objection(out: Path, file: ModelFile, locations: Iterable[str]) -> str | None:
    elsewhere = "name another file with -o"
    if text_format_of(out):
        return "text would lose its comments and layout; name a binary .onnx file with -o"
    if os.path.islink(out):
        # In the Hugging Face cache, the file behind a link is named by the hash of its content.
        return f"it is a link, and others may share the file behind it; {elsewhere}"
    if str(out) == STANDARD_INPUT or (os.path.exists(out) and not out.is_file()):
        return f"it is not a regular file; {elsewhere}"
    if atomic.is_read_only(out):
        return f"it is read-only; {elsewhere}"
    folders = [path.parent for path in (out, file.path) if path]
    for data in (folder / location for location in locations for folder in folders):
        if os.path.abspath(data) == os.path.abspath(out) or is_same_file(data, out):
            return f"the model keeps its weights there; {elsewhere}"
    if atomic.would_replace_content(out) and not (is_same_file(file.path, out) or _is_model(out)):
        return f"it exists, and is no ONNX model; delete it, or {elsewhere}"
    return None


def _is_model(path: Path) -> bool:
    with suppress(UnreadableModelError):
        return bool(read_model(path).proto.graph.output)
    return False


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
