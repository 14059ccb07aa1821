"""Bytes in an external data file that belong to no tensor."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from onnxlint.analysis.scopes import stored_tensors
from onnxlint.api.context import Context
from onnxlint.api.rule import rule
from onnxlint.index.model import Model, file_of
from onnxlint.index.tensor import Tensor, span_of
from onnxlint.phrases import byte_size, quoted
from onnxlint.reading.span import Span

# Writers start tensors on a cache line, a page, or Windows' unit of memory mapping.
_ALIGNMENTS = (64, 2**12, 2**14, 2**16)


@rule("orphaned-external-data", on=Model, family="hygiene", severity="info", default=False)
def orphaned_external_data(model: Model, ctx: Context) -> None:
    """A part of an external data file belongs to no tensor of the model.

    Saving a model can append to a data file that exists already, which leaves the old weights in
    it. Delete the data file before saving. Padding that aligns a tensor is not counted. If several
    models share the file on purpose, suppress this rule.
    """
    side_files = file_of(model).side_files
    tensors = [tensor for tensor in stored_tensors(model) if tensor.external]
    if side_files is None or any(tensor.fault for tensor in tensors):
        return
    by_file: dict[Path | bytes, dict[Span, Tensor]] = defaultdict(dict)
    for tensor in tensors:
        if span := span_of(tensor):
            by_file[span.source].setdefault(span, tensor)
    for spans in by_file.values():
        first = next(iter(spans.values()))
        assert first.external
        location = first.external.location
        size = side_files.file(location).size
        if orphaned := _orphaned(spans, size):
            ctx.report(
                first,
                f"{byte_size(orphaned)} of the {byte_size(size)} in {quoted(location)} "
                "belong to no tensor",
                hint="load the model, delete the data file, and save the model again",
                group="orphaned",
            )


def _orphaned(spans: Iterable[Span], size: int) -> int:
    orphaned = covered = 0
    for start, length in [*sorted((span.offset, span.length) for span in spans), (size, 0)]:
        gap = start - covered
        if gap > 0 and not any(start % unit == 0 and gap < unit for unit in _ALIGNMENTS):
            orphaned += gap
        covered = max(covered, start + length)
    return orphaned
