"""One node at the next opset, up or down: as it is, or rewritten to compute the same.

`onnx.version_converter` is not used, as it changes results in silence.
"""

from collections.abc import Callable, Sequence
from itertools import count

from onnx import NodeProto, helper

from onnxlint.describe.schema_changes import Difference, differences, moved_to_inputs
from onnxlint.dtypes import numpy_dtype
from onnxlint.index.graph import Node
from onnxlint.inference.known import known_of
from onnxlint.opsets.attributes import kind_of
from onnxlint.opsets.registry import find_schema
from onnxlint.opsets.schema import Schema
from onnxlint.repair.conversion.adapters import ADAPTERS
from onnxlint.repair.conversion.rewrite import BlockedError, Rewrite

OLDEST = 7  # No runtime of today takes less.
_NEWEST_REVIEWED = 29  # Up to here, `schema_changes` has what the specification says in prose.

# When an attribute that the other version lacks has no effect, other than at its default.
_IS_IDLE: dict[str, Callable[[Node], bool]] = {
    "axis": lambda node: True,  # That of a single scale; a scale for each slice is a difference.
    "broadcast": lambda node: True,
    "consumed_inputs": lambda node: True,
    "dilations": lambda node: set(node.attr("dilations")) <= {1},
    "noop_with_empty_axes": lambda node: bool(known_of(node.input(1)).contents),
    "output_sequence": lambda node: True,
    "saturate": lambda node: True,  # It is for 8-bit floats, and those are a difference.
    "seed": lambda node: True,  # Likewise, for training.
}


def rewritten(copies: Sequence[Node], opset: int, taken: set[str]) -> list[NodeProto] | None:
    """What replaces a node; `None` if it can stay. The names of new values are added to `taken`.

    The message of a `BlockedError` continues a sentence about the operator.
    """
    node = copies[0]
    old, new = node.schema, find_schema("", node.op_type, opset)
    if node.function and new and new.provider == "onnx":
        raise BlockedError(f"is a local function here, and an operator of ONNX at opset {opset}")
    if old is None or new is old:
        return None
    if new is None or (new.provider != "onnx" and old.provider == "onnx"):
        raise BlockedError(f"does not exist before opset {old.since_version}")
    if opset < old.since_version <= OLDEST:
        raise BlockedError(f"differs before opset {old.since_version}, which no runtime needs")
    changes = differences(old, new)
    is_unreviewed = max(old.since_version, new.since_version) > _NEWEST_REVIEWED
    if is_unreviewed and any(change.kind != "types" for change in changes):
        raise BlockedError(f"changes after opset {_NEWEST_REVIEWED}, in ways unknown to onnxlint")
    first, *others = (_converted(copy, new, opset, changes, taken) for copy in copies)
    if any(other != first for other in others):
        raise BlockedError(f"would differ from one call of its function to the next at {opset}")
    taken.update(name for proto in first or () for name in proto.output)
    return first


def _converted(
    node: Node, new: Schema, opset: int, changes: Sequence[Difference], taken: set[str]
) -> list[NodeProto] | None:
    touching = [change for change in changes if change.touches(node)]
    adapter = ADAPTERS.get((node.op_type, node.opset, opset))
    is_replaced = new.deprecated and adapter is not None
    if not (touching or is_replaced or len(node.inputs) >= new.input_counts.stop):
        return None
    reasons = "; ".join(change.description for change in touching) or "it was replaced"
    kinds = {change.kind for change in touching}
    stem = next(filter(None, node.proto.output), node.op_type)
    rewrite = Rewrite(node, (name for n in count(1) if (name := f"{stem}_{n}") not in taken))
    try:
        is_handled = "types" not in kinds and (adapter or kinds <= {"attribute", "moved"})
        if node.subgraphs or node.fault or node._malformed or not is_handled:
            raise BlockedError("there is no equivalent")
        assert node.graph.stored and node.schema
        if any(a.ref_attr_name for a in node.graph.stored.nodes[node.index].proto.attribute):
            raise BlockedError("it takes an attribute from its function")
        if adapter and (touching or is_replaced):
            adapter(rewrite)
        _move_operands(rewrite, node.schema, new)
        _fit_attributes(rewrite, find_schema("", rewrite.proto.op_type, opset) or new)
    except BlockedError as error:
        problem = f"differs at opset {opset} ({reasons}), and cannot be converted, as {error}"
        raise BlockedError(problem) from None
    return rewrite.nodes


def _move_operands(rewrite: Rewrite, old: Schema, new: Schema) -> None:
    """From attributes to constant inputs, or back."""
    node, inputs = rewrite.node, rewrite.proto.input
    given = {field.name: helper.get_attribute_value(field) for field in rewrite.proto.attribute}
    for position, name in moved_to_inputs(old, new).items():
        if name in given:
            numbers = [given[name]] if name == "k" else given[name]
            rewrite.set_input(position, rewrite.constant(numbers, _dtype(node, new, position)))
            rewrite.set_attributes(**{name: None})
    for position, name in moved_to_inputs(new, old).items():
        if node.input(position):
            stored, kind = rewrite.stored(position), new.attributes[name].kind
            numbers = stored.astype("float32" if "float" in kind else "int64").ravel()
            if (numbers != stored.ravel()).any() or (not kind.endswith("s") and len(numbers) != 1):
                raise BlockedError(f"an attribute cannot hold its {name} exactly")
            listed = numbers.tolist() or None
            rewrite.set_attributes(**{name: listed if kind.endswith("s") else numbers.item()})
            inputs[position] = ""
    while inputs and not inputs[-1]:  # Those that are left out by an empty name still count.
        del inputs[-1]


def _dtype(node: Node, schema: Schema, position: int) -> str:
    """Of an input that was an attribute."""
    parameter, first = schema.inputs[position], node.input(0)
    if parameter.type_variable != schema.inputs[0].type_variable:
        return "int64" if "tensor(int64)" in parameter.types else "float32"
    if not (first and first.type and first.type.dtype):
        raise BlockedError("the type of its input is unknown")
    return numpy_dtype(first.type.dtype).name


def _fit_attributes(rewrite: Rewrite, new: Schema) -> None:
    """Drops those that `new` lacks, if they have no effect."""
    node = rewrite.node
    assert node.schema
    given = {attribute.name: kind_of(attribute) for attribute in rewrite.proto.attribute}
    for name in given.keys() - new.attributes.keys():
        is_default = node.attr(name) == node.schema.attributes[name].default
        if not (is_default or (name in _IS_IDLE and _IS_IDLE[name](node))):
            raise BlockedError(f"its {name} may have an effect")
        rewrite.set_attributes(**{name: None})
    for name, spec in new.attributes.items():
        if given.get(name, None if spec.required else spec.kind) != spec.kind:
            raise BlockedError(f"it has no {name} of type {spec.kind}")
