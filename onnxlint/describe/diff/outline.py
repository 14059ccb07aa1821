"""What `onnxlint diff` tells of two models without pairing their nodes."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from onnxlint.describe import storage
from onnxlint.index.model import Model, file_of
from onnxlint.interface.change import Change, ChangeKind, Section
from onnxlint.interface.compatibility import interface_changes
from onnxlint.interface.metadata import contrasted
from onnxlint.interface.ports import Interface, interface_of
from onnxlint.opsets.names import domain_label
from onnxlint.phrases import byte_size, shortened

T = TypeVar("T", str, int)


class Outline(NamedTuple):
    """What is compared of a model. Only one model need be in memory at a time."""

    interface: Interface
    opsets: Mapping[str, int]
    metadata: Mapping[str, str]
    operators: Mapping[str, int]
    size: Mapping[str, int]


def outline_of(model: Model) -> Outline:
    operators = Counter(node.operator for graph in model.stored_graphs for node in graph.nodes)
    weights = storage.weights(model)
    size = {
        "nodes": operators.total(),
        "parameters": weights.parameters,
        "weight_bytes": weights.bytes,
    }
    if file_bytes := file_of(model).size:
        size["file_bytes"] = file_bytes
    opsets = {domain_label(domain): version for domain, version in model.opsets.items()}
    return Outline(
        interface_of(model),
        {"ir_version": model.ir_version, **opsets},
        model.metadata,
        operators,
        size,
    )


def compare(old: Outline, new: Outline) -> list[Change]:
    measured = old.size.keys() & new.size.keys()
    old_size, new_size = ({name: each.size[name] for name in measured} for each in (old, new))
    return [
        *interface_changes(old.interface, new.interface),
        *_differences("opsets", old.opsets, new.opsets, _numbers),
        *_differences("metadata", old.metadata, new.metadata, contrasted),
        *_differences("operators", old.operators, new.operators, _numbers),
        *_differences("size", old_size, new_size, _amounts),
    ]


def _differences(
    section: Section,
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
