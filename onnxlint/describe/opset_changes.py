"""What becomes of a model's operators at another opset, from the schemas' history."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from onnxlint.describe.places import stored_place
from onnxlint.describe.schema_changes import DifferenceKind, differences
from onnxlint.index.graph import Node
from onnxlint.index.model import Model
from onnxlint.opsets.registry import find_schema, onnx_history, runtime_history
from onnxlint.opsets.schema import Schema
from onnxlint.opsets.versions import newest_opsets

Status = Literal["same", "changed", "missing", "unknown"]


class Change(NamedTuple):
    kind: DifferenceKind | Literal["availability"]
    description: str
    affected: int  # How many of the nodes have to change.


class OperatorChanges(NamedTuple):
    name: str
    nodes: int
    version: int | None  # The opset that introduced the schema in force.
    target_version: int | None
    status: Status
    changes: Sequence[Change] = ()


class DomainChanges(NamedTuple):
    domain: str
    opset: int | None  # None if the domain is used, but not imported.
    target: int | None
    unchanged: tuple[int, int] | None  # The first and last opset that have these very schemas.
    operators: list[OperatorChanges]  # Empty without a target.


def opset_changes(model: Model, targets: dict[str, int]) -> list[DomainChanges]:
    """For each domain that is used, inside local functions too, or that has a target."""
    used: dict[str, dict[tuple[str, Schema | None], list[Node]]] = {name: {} for name in targets}
    opsets = dict(model.opsets)
    for node in model.nodes():
        if node.function is None:
            groups = used.setdefault(node.domain, {})
            groups.setdefault((node.op_type, node.schema), []).append(node)
            if node.opset is not None:
                opsets.setdefault(node.domain, node.opset)  # Only a function may import it.
    domains = []
    for domain, groups in sorted(used.items()):
        unchanged = _unchanged(domain, [schema for _, schema in groups if schema])
        target = targets.get(domain)
        by_name = sorted(groups.values(), key=lambda nodes: nodes[0].op_type)
        operators = [] if target is None else [_compare(nodes, target) for nodes in by_name]
        domains.append(DomainChanges(domain, opsets.get(domain), target, unchanged, operators))
    return domains


def _history(domain: str, op_type: str) -> list[Schema]:
    """Each schema that is in force at some opset, oldest first."""
    known = (*onnx_history(domain, op_type), *runtime_history(domain, op_type))
    versions = sorted({schema.since_version for schema in known})
    in_force = (find_schema(domain, op_type, version) for version in versions)
    return list(dict.fromkeys(filter(None, in_force)))


def _unchanged(domain: str, known: Sequence[Schema]) -> tuple[int, int] | None:
    """Of the operators that are known; `None` if none is, or if functions disagree."""
    if not known:
        return None
    first = max(schema.since_version for schema in known)
    ends = [
        later.since_version - 1
        for schema in known
        for later in _history(domain, schema.name)
        if later.since_version > schema.since_version
    ]
    last = min(ends, default=newest_opsets().get(domain, first))
    return (first, last) if first <= last else None


def _compare(nodes: Sequence[Node], target: int) -> OperatorChanges:
    node, count = nodes[0], _stored_count(nodes)
    old, new = node.schema, find_schema(node.domain, node.op_type, target)
    history = _history(node.domain, node.op_type)
    # ONNX Runtime's stand-in for an operator that ONNX added later is not that operator.
    if new and new.provider != "onnx" and old and old.provider == "onnx":
        new, history = None, list(onnx_history(node.domain, node.op_type))
    status: Status = "changed"
    changes = []
    if not history:
        status = "unknown"
    elif new is None or new.deprecated:
        status, changes = "missing", [Change("availability", _absence(history, target), count)]
    elif new is old:
        status = "same"
    elif old is None or old.deprecated:
        changes = [Change("availability", "exists there, but not at the model's opset", 0)]
    else:
        if old.provider != new.provider:
            changes = [Change("availability", "is ONNX's there, and only ONNX Runtime's here", 0)]
        changes += [
            Change(kind, description, _stored_count(list(filter(touches, nodes))))
            for kind, description, touches in differences(old, new)
        ]
    version, target_version = (schema.since_version if schema else None for schema in (old, new))
    return OperatorChanges(node.op_type, count, version, target_version, status, changes)


def _absence(history: Sequence[Schema], target: int) -> str:
    usable = [old.since_version for old in history if not old.deprecated]
    if later := [version for version in usable if version > target]:
        return f"exists from opset {later[0]} on"
    removed = max(old.since_version for old in history if old.since_version <= target)
    return f"was removed at opset {removed}"


def _stored_count(nodes: Sequence[Node]) -> int:
    """A function's node counts once, however many calls it is bound to."""
    return len({stored_place(node) for node in nodes})
