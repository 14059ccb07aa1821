"""Checking a node against its schema: how many operands, which attributes, what types."""

from collections.abc import Iterator, Sequence
from typing import Literal

from onnxlint.index.graph import Node, Value
from onnxlint.index.types import Type, constraint_name
from onnxlint.inference.known import SizedType
from onnxlint.observations import BadAttribute, Miscount, WrongType
from onnxlint.opsets import attributes
from onnxlint.opsets.schema import Parameter, Schema
from onnxlint.reading.strings import text


def misfits(node: Node) -> Iterator[BadAttribute | Miscount]:
    """Each fault in the node's attributes and operand lists."""
    yield from _bad_attributes(node)
    if schema := node.schema:
        yield from _miscounts("input", node.inputs, schema.inputs, schema.input_counts)
        yield from _miscounts("output", node.outputs, schema.outputs, schema.output_counts)
    elif not node.inputs and not node.outputs:
        yield Miscount("output")


def wrong_types(node: Node, schema: Schema) -> Iterator[WrongType]:
    """One at most for each of the schema's type variables."""
    bound: dict[str, Value] = {}
    faulty = set()
    for position, value in enumerate(node.inputs):
        name = constraint_name(value.type) if value and value.type else None
        parameter = schema.input(position)
        if value is None or name is None or parameter.type_variable in faulty:
            continue
        first = bound.setdefault(parameter.type_variable, value)
        if parameter.types and name not in parameter.types:
            yield WrongType(position, value, name)
        elif parameter.homogeneous and first.type and constraint_name(first.type) != name:
            yield WrongType(position, value, name, first)
        else:
            continue
        faulty.add(parameter.type_variable)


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
            dtype = only.removeprefix("tensor(").removesuffix(")")
        return Type("tensor", dtype) if dtype else None

    return [implied(schema.output(position)) for position in range(len(node.outputs))]


def _miscounts(
    role: Literal["input", "output"],
    given: Sequence[Value | None],
    parameters: Sequence[Parameter],
    counts: range,
) -> list[Miscount]:
    if len(given) not in counts:
        return [Miscount(role)]
    pairs = zip(given, parameters, strict=False)
    return [Miscount(role, p.name) for value, p in pairs if value is None and p.arity == "single"]


def _bad_attributes(node: Node) -> Iterator[BadAttribute]:
    schema, seen = node.schema, set()
    for attribute in node._attribute_protos:
        if (name := text(attribute.name)) in seen:
            yield BadAttribute(name, "repeated", attribute)
        elif attributes.malformation(attribute):
            yield BadAttribute(name, "malformed", attribute)
        elif schema and (spec := schema.attributes.get(name)):
            if attributes.kind_of(attribute) != spec.kind:
                yield BadAttribute(name, "kind", attribute)
        elif schema and not _ignores_unknown(schema, name):
            yield BadAttribute(name, "unknown", attribute)
        seen.add(name)
    for name, spec in schema.attributes.items() if schema else ():
        if spec.required and name not in seen:
            yield BadAttribute(name, "missing")


def _ignores_unknown(schema: Schema, name: str) -> bool:
    """ONNX Runtime's operators gain attributes without a new version, so only a target can tell."""
    # ONNX lets this one carry any attribute, and its Python schemas do not say so.
    return name.startswith("__") or schema.provider != "onnx" or schema.name == "LayerNormalization"
