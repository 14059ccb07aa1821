"""Stored bytes that are better gone: copies, leftovers in data files, and denormals."""

import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from pathlib import Path

from onnxlint import Context, Model, Tensor, dtypes, rule
from onnxlint.phrases import byte_size, quoted
from onnxlint.rules.grouping import grouped
from onnxlint.rules.wording import share

# Writers start tensors on a cache line, a page, or Windows' unit of memory mapping.
_ALIGNMENTS = (64, 2**12, 2**14, 2**16)
# float16 is absent: its denormals are common, and are normal numbers once widened to float32.
_SMALLEST_NORMAL = {"float": 2.0**-126, "bfloat16": 2.0**-126, "double": sys.float_info.min}


@rule("duplicate-weights", on=Model, family="hygiene", severity="info", default=False)
def duplicate_weights(model: Model, ctx: Context, *, min_bytes: int = 1024) -> None:
    """Two stored tensors have the same type, shape and elements.

    Tied weights, such as an embedding and an output layer, are often exported twice. Let the nodes
    share one initializer to make the file smaller. Tensors below `min-bytes` are passed over, and
    so are the defaults of inputs, which callers can override one by one.
    """
    overridable = {value.initializer for value in model.overridable_weights}
    tensors = (
        tensor
        for tensor in model.stored_tensors
        if tensor.nbytes >= max(min_bytes, 1) and tensor not in overridable
        if not (tensor.is_sparse or tensor.dtype == "string" or tensor.fault)
    )
    # External tensors that name the same bytes are stored once already.
    places = grouped(tensors, lambda tensor: _extent(tensor, model) if tensor.external else tensor)
    apart = (first for first, *_ in places.values())
    copies = [
        (copy, first)
        for alike in _groups(apart, lambda tensor: (tensor.dtype, tensor.shape))
        for candidates in _groups(alike, lambda tensor: tensor.statistics)
        for first, *others in _groups(candidates, _digest)
        for copy in others
    ]
    total = byte_size(sum(copy.nbytes for copy, _ in copies))
    for copy, first in sorted(copies, key=lambda pair: -pair[0].nbytes):
        ctx.report(
            copy,
            f"{quoted(copy.name)} {copy.type} is a copy of {quoted(first.name)}; "
            f"copies take {total} in all",
            hint="let the nodes share one initializer",
            group="copies",
            figure=copy.nbytes,
        )


def _groups(tensors: Iterable[Tensor], key: Callable[[Tensor], Hashable]) -> Iterator[list[Tensor]]:
    """Each set of two or more with equal keys."""
    return (group for group in grouped(tensors, key).values() if len(group) > 1)


def _digest(tensor: Tensor) -> bytes:
    from hashlib import sha256  # It loads OpenSSL.

    digest = sha256()
    for chunk in tensor.chunks():
        digest.update(chunk.tobytes())
    return digest.digest()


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
    for path, held in grouped(tensors, lambda tensor: _extent(tensor, model)[0]).items():
        first, size = held[0], path.stat().st_size
        extents = (_extent(tensor, model)[1:] for tensor in held)
        if first.external and (orphaned := _orphaned(extents, size)):
            ctx.report(
                first,
                f"{byte_size(orphaned)} of the {byte_size(size)} in "
                f"{quoted(first.external.location)} belong to no tensor",
                hint="load the model, delete the data file, and save the model again",
                group="orphaned",
                figure=orphaned,
            )


def _extent(tensor: Tensor, model: Model) -> tuple[Path, int, int]:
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


@rule("denormal-weights", on=Model, family="hygiene", severity="info", default=False)
def denormal_weights(model: Model, ctx: Context, *, min_share: float = 0.01) -> None:
    """Many elements of a weight are denormal: not zero, but below about 1e-38.

    Weight decay leaves these in channels that training has stopped using. They add nothing to the
    result, and some processors multiply them many times more slowly. Set them to zero, or turn on
    `session.set_denormal_as_zero` in ONNX Runtime. A tensor is reported when at least `min-share`
    of its elements are denormal.
    """
    for tensor in model.stored_tensors:
        if (number := _denormals(tensor)) and number >= min_share * tensor.size:
            ctx.report(
                tensor,
                f"{quoted(tensor.name)} {tensor.type} is denormal{share(number, tensor)}",
                hint="set them to zero before exporting",
                group="denormal",
                figure=number,
            )


def _denormals(tensor: Tensor) -> int:
    smallest = _SMALLEST_NORMAL.get(tensor.dtype or "")
    # A single tiny number is an epsilon, and is meant.
    if smallest is None or tensor.size < 2 or tensor.fault:
        return 0
    return tensor.count(lambda weights: (weights != 0) & (abs(weights) < smallest))
