"""Checking a node against its schema: how many operands, which attributes, what types."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from onnxlint.index.graph import Node, Value
from onnxlint.index.types import Type, constraint_name
from onnxlint.inference.context import describe
from onnxlint.inference.known import SizedType
from onnxlint.inference.notes import Notes
from onnxlint.inference.observations import Topic
from onnxlint.opsets import attributes
from onnxlint.opsets.registry import onnx_history
from onnxlint.opsets.schema import UNBOUNDED, Parameter, Schema
from onnxlint.phrases import counted, listed, nearest, quoted
from onnxlint.reading.strings import text

# ONNX lets this operator carry any attribute, and its Python schemas do not say so.
_UNCHECKED_ATTRIBUTES = {"LayerNormalization"}


def check_form(notes: Notes) -> None:
    """Notes each fault in the node's operand lists and attributes."""
    node = notes.node
    schema = node.schema
    faults = list(_attribute_faults(node))
    # One wrong opset number is behind all that is amiss in the nodes written for another.
    misplaced = {name for name, *_ in faults if schema and _belongs_to_another_opset(schema, name)}
    is_miscounted = schema and len(node.inputs) not in schema.input_counts
    if is_miscounted and not misplaced and _count_hint(node, "input", len(node.inputs)):
        faults = [fault for fault in faults if fault[0] in node.attributes]
    for name, message, hint in faults:
        group = f"{node.operator} {message}" if name in misplaced else None
        notes.observe(Topic.ATTRIBUTE, message, hint, group, key=name)
    if schema:
        if not (misplaced and is_miscounted):
            _check_operands(notes, "input", node.inputs, schema.inputs, schema.input_counts)
        _check_operands(notes, "output", node.outputs, schema.outputs, schema.output_counts)
    elif not node.inputs and not node.outputs:
        notes.observe(Topic.OPERAND_COUNT, "has neither inputs nor outputs", "remove the node")


def check_types(notes: Notes, schema: Schema) -> None:
    """Notes each input whose type the operator does not take, or not beside another input's."""
    bound: dict[str, Value] = {}
    faulty = set()
    for position, value in enumerate(notes.node.inputs):
        name = constraint_name(value.type) if value and value.type else None
        parameter = schema.input(position)
        if value is None or name is None or parameter.type_variable in faulty:
            continue
        first = bound.setdefault(parameter.type_variable, value)
        if parameter.types and name not in parameter.types:
            message = f"does not take {describe(value)} as {parameter.name} {_where(notes.node)}"
            hint = _type_hint(schema, position, name)
        elif parameter.homogeneous and first.type and constraint_name(first.type) != name:
            message = f"needs one element type for {describe(first)} and {describe(value)}"
            hint = "cast one to the other's type; a partial conversion often leaves such a pair"
        else:
            continue
        faulty.add(parameter.type_variable)
        notes.observe(Topic.TYPE, message, hint, key=parameter.name)


def implied_types(node: Node, schema: Schema) -> list[SizedType | None]:
    """The outputs' element types, as far as the type constraints alone settle them."""
    bound = {
        parameter.type_variable: type_.dtype
        for position, value in enumerate(node.inputs)
        if (parameter := schema.input(position)).homogeneous
        and (type_ := value and value.type)
        and type_.kind == "tensor"
    }

    def implied(parameter: Parameter) -> "SizedType | None":
        dtype = bound.get(parameter.type_variable)
        if len(parameter.types) == 1 and (only := min(parameter.types)).startswith("tensor("):
            dtype = _bare(only)
        return Type("tensor", dtype) if dtype else None

    return [implied(schema.output(position)) for position in range(len(node.outputs))]


def _check_operands(
    notes: Notes,
    role: str,
    given: Sequence[Value | None],
    parameters: Sequence[Parameter],
    counts: range,
) -> None:
    if len(given) not in counts:
        names = listed(parameter.name for parameter in parameters)
        fewest, most = counts[0], counts[-1]
        allowed = f"at least {fewest}" if most == UNBOUNDED else f"{fewest} to {most}"
        other_opset = _count_hint(notes.node, role, len(given))
        notes.observe(
            Topic.OPERAND_COUNT,
            f"has {counted(len(given), role)}, but takes {fewest if fewest == most else allowed} "
            f"{_where(notes.node)}",
            other_opset or f"its {role}s are: {names or 'none'}",
            group=other_opset and f"{notes.node.operator} {role} {len(given)}",
            key=role,
        )
        return
    for value, parameter in zip(given, parameters, strict=False):
        if value is None and parameter.arity == "single":
            notes.observe(
                Topic.OPERAND_COUNT,
                f"leaves out its required {role} {parameter.name}",
                f"only an optional {role} may have an empty name",
                key=parameter.name,
            )


def _attribute_faults(node: Node) -> Iterator[tuple[str, str, str]]:
    """The name, message and hint of each."""
    schema = node.schema
    seen, meant = set(), set()
    for attribute in node._attribute_protos:
        name, kind = text(attribute.name), attributes.kind_of(attribute)
        if name in seen:
            yield name, f"has the attribute {quoted(name)} twice", "keep one"
        elif problem := attributes.malformation(attribute):
            hint = "build it with `onnx.helper.make_attribute`"
            yield name, f"has an attribute {quoted(name)} {problem}", hint
        elif schema is None:
            pass
        elif spec := schema.attributes.get(name):
            if kind != spec.kind:
                message = f"has {quoted(name)} as {kind}, but takes it as {spec.kind}"
                yield name, message, f"store the value as {spec.kind}"
        elif not _ignores_unknown(schema, name):
            message = f"has no attribute {quoted(name)} {_where(node)}"
            yield name, message, _attribute_hint(schema, name)
            meant.add(_meant(schema, name))
        seen.add(name)
    for name, spec in schema.attributes.items() if schema else ():
        if spec.required and name not in seen and name not in meant:
            yield name, f"lacks its required attribute {quoted(name)}", f"set it, as {spec.kind}"


def _ignores_unknown(schema: Schema, name: str) -> bool:
    # ONNX Runtime's operators gain attributes without a new version, so only a target can tell.
    return (
        name.startswith("__") or schema.provider != "onnx" or schema.name in _UNCHECKED_ATTRIBUTES
    )


def _where(node: Node) -> str:
    by_runtime = node.schema and node.schema.provider == "onnxruntime"
    return "in ONNX Runtime" if by_runtime else f"at opset {node.opset}"


def _other_versions(schema: Schema) -> list[Schema]:
    """The operator's other versions: the later ones, then the earlier, nearest first."""
    history = onnx_history(schema.domain, schema.name)
    later = [each for each in history if each.since_version > schema.since_version]
    return later + [each for each in history[::-1] if each.since_version < schema.since_version]


@lru_cache(maxsize=1024)
def _belongs_to_another_opset(schema: Schema, name: str) -> bool:
    others = _other_versions(schema)
    return name not in schema.attributes and any(name in each.attributes for each in others)


@lru_cache(maxsize=1024)
def _meant(schema: Schema, name: str) -> str | None:
    return nearest(name, schema.attributes)


@lru_cache(maxsize=1024)
def _attribute_hint(schema: Schema, name: str) -> str:
    if any(parameter.name == name for parameter in schema.inputs):
        return f"pass {name} as an input; to change a model's opset, use `onnx.version_converter`"
    for other in _other_versions(schema):
        if name in other.attributes:
            return f"{schema.name} has it at opset {other.since_version}: export for that opset"
    if match := _meant(schema, name):
        return f"did you mean {quoted(match)}?"
    return f"remove it; the attributes are: {listed(schema.attributes, most=20) or 'none'}"


def _count_hint(node: Node, role: str, count: int) -> str | None:
    assert node.schema
    for other in _other_versions(node.schema):
        if count in (other.input_counts if role == "input" else other.output_counts):
            return (
                f"this is the form of opset {other.since_version}; to change a model's opset, "
                "export again or use `onnx.version_converter`"
            )
    return None


def _type_hint(schema: Schema, position: int, given: str) -> str:
    cast = f"cast it to {listed(sorted(map(_bare, schema.input(position).types)), 'or')}"
    for other in _other_versions(schema):
        if other.since_version > schema.since_version and given in other.input(position).types:
            return f"export for opset {other.since_version} or later, or {cast}"
    return cast


def _bare(constraint: str) -> str:
    return constraint[len("tensor(") : -1] if constraint.startswith("tensor(") else constraint
