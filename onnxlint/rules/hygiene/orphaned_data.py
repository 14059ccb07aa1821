"""Bytes in an external data file that belong to no tensor."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from onnxlint import Context, Model, Tensor, rule
from onnxlint.phrases import byte_size, quoted
from onnxlint.reading import dtypes

# Writers start tensors on a cache line, a page, or Windows' unit of memory mapping.
_ALIGNMENTS = (64, 2**12, 2**14, 2**16)


@rule("orphaned-external-data", on=Model, family="hygiene", severity="info", default=False)
def orphaned_external_data(model: Model, ctx: Context) -> None:
    """A part of an external data file belongs to no tensor of the model.

    Saving a model can append to a data file that exists already, which leaves the old weights in
    it. Delete the data file before saving. Padding that aligns a tensor is not counted. If several
    models share the file on purpose, suppress this rule.
    """
    tensors = [tensor for tensor in model.stored_tensors if tensor.external]
    if any(tensor.fault for tensor in tensors):
        return
    by_file: dict[Path, dict[tuple[int, int], Tensor]] = defaultdict(dict)
    for tensor in tensors:
        path, offset, length = extent(tensor, model)
        by_file[path].setdefault((offset, length), tensor)
    for path, extents in by_file.items():
        first, size = next(iter(extents.values())), path.stat().st_size
        if first.external and (orphaned := _orphaned(extents, size)):
            ctx.report(
                first,
                f"{byte_size(orphaned)} of the {byte_size(size)} in "
                f"{quoted(first.external.location)} belong to no tensor",
                hint="load the model, delete the data file, and save the model again",
                group="orphaned",
            )


def extent(tensor: Tensor, model: Model) -> tuple[Path, int, int]:
    """The file, the offset and the length of external data that is sound."""
    assert tensor.external and model.path
    path = (model.path.parent / tensor.external.location).resolve()
    return path, tensor.external.offset, dtypes.byte_count(tensor.dtype, tensor.size) or 0


def _orphaned(extents: Iterable[tuple[int, int]], size: int) -> int:
    orphaned = covered = 0
    for start, length in [*sorted(extents), (size, 0)]:
        gap = start - covered
        if gap > 0 and not any(start % unit == 0 and gap < unit for unit in _ALIGNMENTS):
            orphaned += gap
        covered = max(covered, start + length)
    return orphaned
