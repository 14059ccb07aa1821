"""Fixing one file: repair it, lint what was written, and only then let that replace anything."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from onnxlint import atomic
from onnxlint.api.fix import Note
from onnxlint.api.result import Result
from onnxlint.errors import Error
from onnxlint.host.linter import Linter
from onnxlint.host.overwriting import is_same_file, require_no_input
from onnxlint.host.run import assemble
from onnxlint.index.model import file_of
from onnxlint.reading import writing
from onnxlint.reading.external import SideFiles
from onnxlint.reading.model_file import ModelFile, read_model
from onnxlint.reading.parts import external_locations
from onnxlint.reading.span import Span
from onnxlint.repair import compaction, destination
from onnxlint.repair.repairing import Repairer


@dataclass(frozen=True)
class Fixed:
    changes: Mapping[str, Sequence[Note]]  # By rule.
    left: Mapping[str, Sequence[Note]]  # What a repair declined, and why.
    written: Sequence[Path]  # The model, and then its data files.
    result: Result  # What `check` says of the outcome.
    compacted: Sequence[compaction.Compacted] = ()


def fix(
    linter: Linter, path: Path, out: Path | None, unsafe: bool = False, opset: int | None = None
) -> Fixed:
    """Writes to `out`, which may be `path`, or nowhere. If it raises `Error`, nothing changed."""
    version = _version_of(path)
    repairer = Repairer(linter, path, unsafe)
    file = file_of(repairer.model)
    if file.unreadable:
        return Fixed({}, {}, [], _checked(linter, repairer, path, unsafe))
    locations = external_locations(file.proto)
    extents = compaction.extents_of(file) if locations else {}
    repairer.repair(opset)
    file, changes, left = file_of(repairer.model), repairer.changes, repairer.left
    if not changes and (out is None or is_same_file(file.path, out)):
        return Fixed(changes, left, [], _checked(linter, repairer, path, unsafe))

    compacted = compaction.compact(file, extents, out) if out else []
    is_copy = not changes and file.size
    spans = [Span(file.source, 0, file.size or 0)] if is_copy else writing.spans_of(file)
    if out is None:
        # The index is up to date. Rules on the file's size must see what would be written.
        repairer.model._file = replace(file, size=file.size and writing.size_of(spans))
        repairer.require_no_new_error()
        return Fixed(changes, left, [], _checked(linter, repairer, path, unsafe))

    require_no_input([out], [path], linter.settings)
    destination.require_replaceable(out, file, locations)
    with (
        destination.data_files_beside(out, file, compacted) as copies,
        atomic.replacing(out, source=file.path) as draft,
    ):
        writing.write_spans(spans, draft)
        repairer.reindex(_read_back(draft, out))
        if changes:
            repairer.require_no_new_error()
        result = _checked(linter, repairer, out, unsafe)
        for failure in result.failures:
            raise Error(f"wrote nothing, as the result could not be checked: {failure.message}")
        if _version_of(path) != version:  # The weights were read from it only just now.
            raise Error(f"wrote nothing, as {path} changed while it was being repaired")
    return Fixed(changes, left, [out, *copies], result, compacted)


def _checked(linter: Linter, repairer: Repairer, path: Path, unsafe: bool) -> Result:
    """What a repair has just left is not offered as fixable again."""
    model, loader = repairer.model, linter.plan(path).loader
    if loader != repairer.loader:
        model = loader.infer(file_of(model))
    result = assemble(linter, [linter.lint_model(model, path)])
    spent = {
        name: replace(manual, fix=None)
        for name, manual in result.rules.items()
        if manual.fix and (unsafe or not manual.fix.unsafe)
    }
    return replace(result, rules={**result.rules, **spent})


def _read_back(draft: BinaryIO, out: Path) -> ModelFile:
    """The bytes on disk, as if they had their final name."""
    draft.flush()
    return replace(read_model(draft.name), path=out, side_files=SideFiles(out))


def _version_of(path: Path) -> tuple[int, ...] | None:
    if not os.path.isfile(path):
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns
