"""The nodes and weights in which two models differ."""

import math
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, Literal, NamedTuple

from onnxlint.describe.attribute_values import plain_attribute
from onnxlint.describe.diff import weights
from onnxlint.describe.diff.matching import match
from onnxlint.describe.diff.network import Result, Vertex, network_of
from onnxlint.index.graph import Node
from onnxlint.index.model import Model
from onnxlint.index.tensor import Tensor
from onnxlint.index.types import Type
from onnxlint.phrases import shortened

_FEW = 8  # A tensor of up to this many elements is shown, and not measured.


class Difference(NamedTuple):
    """One respect in which a node changed."""

    what: Literal["operator", "attribute", "operand", "type"]
    name: str  # Of the attribute, or such as "input 1".
    old: Any
    new: Any


class NodeEdit(NamedTuple):
    kind: Literal["added", "removed", "changed"]
    operator: str
    old: str | None  # The locations.
    new: str | None
    differences: tuple[Difference, ...] = ()
    after: str | None = None  # What an added or a removed node reads first.


class WeightEdit(NamedTuple):
    old: Tensor
    new: Tensor
    reader: str  # Such as "input 1 of MatMul".
    distance: weights.Distance | None
    values: tuple[Any, Any] | None  # Of small tensors.


class Edits(NamedTuple):
    nodes: list[NodeEdit]
    weights: list[WeightEdit]
    same_nodes: int
    retyped_nodes: int  # Of the same nodes, those whose type follows a change before them.
    same_weights: int
    unread_weights: int  # Alike in type, and not known to be alike in their elements.


def edits_between(old: Model, new: Model) -> Edits:
    digest = cache(weights.digest)
    before, after = network_of(old, new), network_of(new, old)
    partners = match(before, after, digest)
    nodes = [_unpaired("removed", was) for was in before if was.node and was not in partners]
    same = retyped = 0
    readers: dict[tuple[Tensor, Tensor], str] = {}
    for now in after:
        if (was := partners.get(now)) is None:
            nodes += [_unpaired("added", now)] if now.node else []
            continue
        operator = now.node.operator if now.node else "output"
        causes = [*_own_differences(was, now), *_operand_differences(was, now, partners)]
        types = list(_type_differences(was, now))
        has_other_weights = False
        for role, a, b in _shared_weights(was, now):
            readers.setdefault((a, b), f"{role} of {operator}")
            has_other_weights |= digest(a) != digest(b)
        if causes or (types and not has_other_weights and _has_same_operand_types(was, now)):
            places = was.subject.location, now.subject.location
            nodes.append(NodeEdit("changed", operator, *places, (*causes, *types)))
        elif now.node:
            same, retyped = same + 1, retyped + bool(types)
    unread = {(a, b) for a, b in readers if (a.fault or b.fault) and a.type == b.type}
    changed = [
        WeightEdit(a, b, reader, weights.distance(a, b), _values(a, b))
        for (a, b), reader in readers.items()
        if (a, b) not in unread and digest(a) != digest(b)
    ]
    same_weights = len(readers) - len(unread) - len(changed)
    return Edits(nodes, changed, same, retyped, same_weights, len(unread))


def _unpaired(kind: Literal["added", "removed"], vertex: Vertex) -> NodeEdit:
    assert vertex.node
    source = next((given for given in vertex.operands.values() if isinstance(given, Result)), None)
    location = vertex.node.location
    old, new = (None, location) if kind == "added" else (location, None)
    return NodeEdit(kind, vertex.node.operator, old, new, after=_described(source))


def _own_differences(was: Vertex, now: Vertex) -> Iterator[Difference]:
    if not (was.node and now.node):
        return
    if was.kind != now.kind:
        yield Difference("operator", "", was.node.operator, now.node.operator)
    ours, theirs = _defaults(was.node), _defaults(now.node)
    # Another opset may bring an attribute, whose default is what the operator did before.
    old, new = theirs | ours | was.settings, ours | theirs | now.settings
    for name in sorted({*was.settings, *now.settings, *(ours.keys() & theirs.keys())}):
        if repr(old.get(name)) != repr(new.get(name)):  # NaN is no change from NaN.
            yield _attribute_difference(name, old.get(name), new.get(name))


def _defaults(node: Node) -> dict[str, Any]:
    specs = node.schema.attributes if node.schema else {}
    return {name: spec.default for name, spec in specs.items()}


def _attribute_difference(name: str, old: Any, new: Any) -> Difference:
    """Of two long lists, the first entry that differs."""
    if isinstance(old, tuple) and isinstance(new, tuple) and _FEW < len(old) == len(new):
        places = [at for at in range(len(old)) if repr(old[at]) != repr(new[at])]
        more = f" (and {len(places) - 1:,} more)" if places[1:] else ""
        name, old, new = f"{name}[{places[0]}]{more}", old[places[0]], new[places[0]]
    return Difference("attribute", name, plain_attribute(old), plain_attribute(new))


def _operand_differences(
    was: Vertex, now: Vertex, partners: Mapping[Vertex, Vertex]
) -> Iterator[Difference]:
    for role in {**was.operands, **now.operands}:
        a, b = was.operands.get(role), now.operands.get(role)
        if isinstance(a, Tensor) and isinstance(b, Tensor):
            continue
        if isinstance(a, Result) and (partners.get(a.vertex), a.position) == b:
            continue
        # A node that was put in, or taken out, is the edit: its reader only follows.
        if not (_is_unpaired(a, partners) or _is_unpaired(b, partners)):
            yield Difference("operand", role, _described(a), _described(b))


def _is_unpaired(operand: Result | Tensor | None, partners: Mapping[Vertex, Vertex]) -> bool:
    return isinstance(operand, Result) and operand.vertex not in partners


def _shared_weights(was: Vertex, now: Vertex) -> Iterator[tuple[str, Tensor, Tensor]]:
    for role, b in now.operands.items():
        if isinstance(a := was.operands.get(role), Tensor) and isinstance(b, Tensor):
            yield role, a, b


def _type_differences(was: Vertex, now: Vertex) -> Iterator[Difference]:
    if was.node and now.node:
        for position, (a, b) in enumerate(zip(was.node.outputs, now.node.outputs, strict=False)):
            if a and b and _differ(a.type, b.type):
                yield Difference("type", f"output {position}", str(a.type), str(b.type))


def _differ(old: Type | None, new: Type | None) -> bool:
    """Only in what is known of both. The names of sizes are names like any other."""
    if old is None or new is None:
        return False
    dtypes_differ = None not in (old.dtype, new.dtype) and old.dtype != new.dtype
    return dtypes_differ or old.kind != new.kind or old.shape_differs(new)


def _has_same_operand_types(was: Vertex, now: Vertex) -> bool:
    """For an operator that onnxlint does not know, whose type is only declared."""
    assert was.node and now.node
    if now.node.schema or now.node.function:
        return False
    pairs = zip(was.node.inputs, now.node.inputs, strict=False)
    return not any(a and b and _differ(a.type, b.type) for a, b in pairs)


def _described(operand: Result | Tensor | None) -> str | None:
    if isinstance(operand, Result):
        location = operand.vertex.subject.location
        return f"output {operand.position} of {location}" if operand.position else location
    if operand is None:
        return None
    return f"the constant {operand.type if (few := _elements(operand)) is None else few}"


def _values(old: Tensor, new: Tensor) -> tuple[Any, Any] | None:
    a, b = _elements(old), _elements(new)
    return None if a is None or b is None else (a, b)


def _elements(tensor: Tensor) -> Any:
    if tensor.fault or tensor.is_sparse or tensor.size > _FEW or "complex" in (tensor.dtype or ""):
        return None
    elements = [_plain(item, tensor) for chunk in tensor.chunks() for item in chunk.tolist()]
    return elements if tensor.shape else elements[0]


def _plain(element: Any, tensor: Tensor) -> Any:
    if isinstance(element, str):
        return shortened(element, 60)
    is_exact = tensor.dtype == "double" and math.isfinite(element)
    return element if is_exact else plain_attribute(element)
