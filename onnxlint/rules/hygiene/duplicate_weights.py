"""The same tensor, stored more than once."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator

from onnxlint import Context, Model, Tensor, rule
from onnxlint.phrases import byte_size, quoted
from onnxlint.rules.hygiene.orphaned_data import extent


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
        if tensor.nbytes >= max(min_bytes, 1) and tensor not in overridable and _is_plain(tensor)
    )
    copies = [
        (copy, first)
        for alike in _groups(_stored_apart(tensors, model), lambda t: (t.dtype, t.shape))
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
        )


def _is_plain(tensor: Tensor) -> bool:
    return not (tensor.is_sparse or tensor.dtype == "string" or tensor.fault)


def _stored_apart(tensors: Iterable[Tensor], model: Model) -> Iterable[Tensor]:
    """External tensors that name the same bytes are stored once already."""
    distinct: dict[Hashable, Tensor] = {}
    for tensor in tensors:
        distinct.setdefault(extent(tensor, model) if tensor.external else tensor, tensor)
    return distinct.values()


def _groups(tensors: Iterable[Tensor], key: Callable[[Tensor], Hashable]) -> Iterator[list[Tensor]]:
    """Each set of two or more with equal keys."""
    groups = defaultdict(list)
    for tensor in tensors:
        groups[key(tensor)].append(tensor)
    return (group for group in groups.values() if len(group) > 1)


def _digest(tensor: Tensor) -> bytes:
    digest = hashlib.sha256()
    for chunk in tensor.chunks():
        digest.update(chunk.tobytes())
    return digest.digest()
