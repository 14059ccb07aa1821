"""What `onnxlint diff` tells of two models without pairing their nodes."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from onnxlint.describe import storage
from onnxlint.index.model import Model, file_of
from onnxlint.interface.change import Change, ChangeKind
from onnxlint.interface.compatibility import interface_changes
from onnxlint.interface.metadata import contrasted
from onnxlint.interface.ports import interface_of
from onnxlint.opsets.names import domain_label
from onnxlint.phrases import byte_size, shortened
from onnxlint.reading.external import External

T = TypeVar("T", str, int)

_REFERENCE_BYTES = 64  # The most that a location, an offset and a length take, besides the name.


def compare(old: Model, new: Model) -> list[Change]:
    old_size, new_size = _size(old), _size(new)
    if sizes := _file_sizes(old, new):
        old_size["file_bytes"], new_size["file_bytes"] = sizes
    return [
        *interface_changes(interface_of(old), interface_of(new)),
        *_differences("opsets", _opsets(old), _opsets(new), _numbers),
        *_differences("metadata", old.metadata, new.metadata, contrasted),
        *_differences("operators", _operators(old), _operators(new), _numbers),
        *_differences("size", old_size, new_size, _amounts),
    ]


def _opsets(model: Model) -> dict[str, int]:
    opsets = {domain_label(domain): version for domain, version in model.opsets.items()}
    return {"ir_version": model.ir_version, **opsets}


def _operators(model: Model) -> Counter[str]:
    return Counter(node.operator for graph in model.stored_graphs for node in graph.nodes)


def _size(model: Model) -> dict[str, int]:
    weights, nodes = storage.weights(model), _operators(model).total()
    return {"nodes": nodes, "parameters": weights.parameters, "weight_bytes": weights.bytes}


def _file_sizes(old: Model, new: Model) -> tuple[int, int] | None:
    """With the external weights. `None` if they differ only by the entries that refer to those."""
    was, now = file_of(old).size, file_of(new).size
    if not (was and now):
        return None
    before, after = _external_bytes(old), _external_bytes(new)
    was, now = was + sum(before.values()), now + sum(after.values())
    moved = before.keys() ^ after.keys()
    references = sum(len(place.location.encode()) + _REFERENCE_BYTES for place in moved)
    return (was, now) if abs(now - was) > references else None


def _external_bytes(model: Model) -> dict[External, int]:
    """By what the tensors say, so that it also holds for a model without its data files."""
    return {place: tensor.nbytes for tensor in model.stored_tensors if (place := tensor.external)}


def _differences(
    section: str,
    old: Mapping[str, T],
    new: Mapping[str, T],
    describe: Callable[[str, T | None, T | None], str],
) -> Iterator[Change]:
    for name in sorted(old.keys() | new.keys()):
        was, now = old.get(name), new.get(name)
        if was != now:
            kind: ChangeKind = "added" if was is None else "removed" if now is None else "changed"
            yield Change(section, kind, name, was, now, describe(name, was, now))


def _numbers(name: str, *numbers: int | None) -> str:
    was, now = ("none" if number is None else f"{number:,}" for number in numbers)
    return f"{shortened(name, 200)}: {was} -> {now}"


def _amounts(name: str, old: int | None, new: int | None) -> str:
    was, now = old or 0, new or 0
    if not name.endswith("_bytes"):
        return f"{_numbers(name, was, now)} ({now - was:+,})"
    growth = f"{'+' if now > was else '-'}{byte_size(abs(now - was))}"
    label = "weights" if name == "weight_bytes" else "file"
    return f"{label}: {byte_size(was)} -> {byte_size(now)} ({growth})"
