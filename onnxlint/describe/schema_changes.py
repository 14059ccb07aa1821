"""How two versions of one operator differ, and which nodes each difference touches."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from onnxlint.describe.attribute_values import plain_attribute
from onnxlint.index.graph import Node, Value
from onnxlint.index.types import constraint_name
from onnxlint.opsets.registry import native_schema
from onnxlint.opsets.schema import AttributeSpec, Parameter, Schema
from onnxlint.phrases import listed

DifferenceKind = Literal[
    "moved", "attribute", "default", "operand", "types", "behaviour", "specification"
]
Role = Literal["input", "output"]
Touches = Callable[[Node], bool]


class Difference(NamedTuple):
    kind: DifferenceKind
    description: str
    touches: Touches = lambda node: False  # Whether a node of the old version has to change.


def differences(old: Schema, new: Schema) -> list[Difference]:
    """Either may be the later version."""
    found = [
        *_attributes(old, new),
        *_operands(old, new, "input"),
        *_operands(old, new, "output"),
        *_behaviours(old, new),
        *_types(old, new),
    ]
    if not found or (all(each.kind == "types" for each in found) and _prose(old) != _prose(new)):
        found.append(Difference("specification", "the text of its specification differs"))
    return found


def _attributes(old: Schema, new: Schema) -> Iterator[Difference]:
    for name in sorted({*old.attributes, *new.attributes}):
        if difference := _attribute(name, old, new):
            yield difference


def _attribute(name: str, old: Schema, new: Schema) -> Difference | None:
    before, after = old.attributes.get(name), new.attributes.get(name)

    def is_set(node: Node) -> bool:
        return name in node.attributes

    def is_unset(node: Node) -> bool:
        return name not in node.attributes

    if before is None:
        assert after is not None
        if name in _moved(new, old).values():
            return None  # Told with the input.
        if after.required:
            return Difference("attribute", f"attribute {name} is new, and required", is_unset)
        return Difference("attribute", f"attribute {name} is new")
    if after is None:
        if name in _moved(old, new).values():
            return Difference("moved", f"attribute {name} becomes an input", is_set)
        return Difference("attribute", f"attribute {name} does not exist", is_set)
    if before.kind != after.kind:
        change = f"attribute {name} is of type {after.kind}, not {before.kind}"
        return Difference("attribute", change, is_set)
    if before.required != after.required:
        if after.required:
            return Difference("attribute", f"attribute {name} becomes required", is_unset)
        return Difference("attribute", f"attribute {name} becomes optional")
    if _default(before) != _default(after):
        change = f"the default of {name} is {_default(after)}, not {_default(before)}"
        # A default that one version states only in its text is the same as the other's.
        if None in (before.default, after.default):
            return Difference("default", change)
        if name == "axis":
            defaults = before.default, after.default
            return Difference("default", change, lambda n: is_unset(n) and _differ(n, *defaults))
        return Difference("default", change, is_unset)
    return None


def _default(spec: AttributeSpec) -> str:
    value = plain_attribute(spec.default)
    return "unset" if value is None else str(list(value) if isinstance(value, tuple) else value)


# Attributes that took another name as inputs.
_RENAMED = {("Pad", "constant_value"): "value", ("TopK", "K"): "k"}


def _moved(with_attributes: Schema, with_inputs: Schema) -> dict[str, str]:
    """The inputs of one version that are attributes of the other, and their names there."""
    attributes = with_attributes.attributes.keys() - with_inputs.attributes.keys()
    names = {
        each.name: _RENAMED.get((with_inputs.name, each.name), each.name)
        for each in with_inputs.inputs
    }
    return {name: attribute for name, attribute in names.items() if attribute in attributes}


def _pairs(old: Schema, new: Schema, role: Role) -> dict[int, Parameter]:
    """For each position in `old`, its parameter in `new`: that of its name, else of its place."""
    before, after = _parameters(old, role), _parameters(new, role)
    by_name = {each.name: each for each in after}
    taken = {each.name for each in before} | _moved(old, new).keys()
    pairs = {}
    for position, parameter in enumerate(before):
        if parameter.name in by_name:
            pairs[position] = by_name[parameter.name]
        elif position < len(after) and after[position].name not in taken:
            pairs[position] = after[position]
    return pairs


def _operands(old: Schema, new: Schema, role: Role) -> Iterator[Difference]:
    pairs, after = _pairs(old, new, role), _parameters(new, role)
    for position, parameter in enumerate(_parameters(old, role)):
        label, partner = f"{role} {parameter.name}", pairs.get(position)
        is_given = _has(role, position, given=True)
        if role == "input" and parameter.name in _moved(new, old):
            yield Difference("moved", f"{label} becomes an attribute", is_given)
        elif partner is None:
            yield Difference("operand", f"{label} does not exist", is_given)
        elif (place := after.index(partner)) != position:
            yield Difference("operand", f"{label} is at position {place}, not {position}", is_given)
        elif partner.arity != parameter.arity:
            if partner.arity == "single":
                yield Difference(
                    "operand", f"{label} becomes required", _has(role, position, given=False)
                )
            else:
                yield Difference("operand", f"{label} becomes {partner.arity}")
    for parameter in after:
        if parameter not in pairs.values() and parameter.name not in _moved(old, new):
            label = f"{role} {parameter.name} is new"
            if parameter.arity == "single":
                yield Difference("operand", f"{label}, and required", lambda node: True)
            else:
                yield Difference("operand", label)


def _types(old: Schema, new: Schema) -> Iterator[Difference]:
    gained: set[str] = set()
    lost: dict[tuple[Role, int], frozenset[str]] = {}
    roles: tuple[Role, Role] = "input", "output"
    for role in roles:
        for position, partner in _pairs(old, new, role).items():
            own = _parameters(old, role)[position]
            gained |= partner.types - own.types
            lost[role, position] = own.types - partner.types

    def uses_lost_type(node: Node) -> bool:
        for role in roles:
            last = len(_parameters(old, role)) - 1  # A variadic one stands for all that follow.
            for position, value in enumerate(_values(node, role)):
                types = lost.get((role, min(position, last)), frozenset())
                if value and value.type and constraint_name(value.type) in types:
                    return True
        return False

    if dropped := set().union(*lost.values()):
        yield Difference("types", f"loses {_type_list(dropped)}", uses_lost_type)
    if gained:
        yield Difference("types", f"gains {_type_list(gained)}")


def _type_list(types: set[str]) -> str:
    tensors = sorted(name[len("tensor(") : -1] for name in types if name.startswith("tensor("))
    containers = {name.partition("(")[0] for name in types} - {"tensor"}
    nouns = sorted(f"{'sequence' if each == 'seq' else each} types" for each in containers)
    return listed([*tensors, *nouns], most=5)


def _differ(node: Node, one: Any, other: Any) -> bool:
    """Whether two numbers may mean different axes of the node's first input."""
    operand = node.input(0)
    shape = operand.type.shape if operand and operand.type else None
    return bool((one - other) % len(shape) if shape else one - other)


def _is_not_on_last_axis(node: Node) -> bool:
    return _differ(node, node.attr("axis"), -1)


def _has_negative_axis(node: Node) -> bool:
    return min(node.attributes.get("axis", 0), 0, *node.attributes.get("axes", ())) < 0


def _has_scale_per_axis(node: Node) -> bool:
    scale = node.input(1)
    return bool(scale and scale.type and scale.type.shape not in (None, (), (1,)))


def _is(name: str, *values: object) -> Touches:
    return lambda node: node.attr(name) in values


_ONE_AXIS = "normalizes along one axis, not over all the axes from it on", _is_not_on_last_axis
_PER_AXIS = "can have a scale for each slice along an axis", _has_scale_per_axis
_MIN_MAX = "has the reductions min and max", _is("reduction", "min", "max")

# What the specification says only in prose: what holds from a version on, and for which nodes.
_BEHAVIOURS: dict[tuple[str, int], tuple[str, Touches]] = {
    ("DequantizeLinear", 13): _PER_AXIS,
    ("DFT", 20): ("defaults to axis -2, not 1", lambda node: True),
    ("GridSample", 20): (
        "calls its modes linear and cubic, not bilinear and bicubic",
        lambda node: node.attributes.get("mode", "nearest") != "nearest",
    ),
    ("GroupNormalization", 21): ("has a scale and bias per channel, not per group", lambda _: True),
    ("Hardmax", 13): _ONE_AXIS,
    ("LogSoftmax", 13): _ONE_AXIS,
    ("Pad", 19): ("has the mode wrap", _is("mode", "wrap")),
    ("QuantizeLinear", 13): _PER_AXIS,
    ("Resize", 11): (
        "maps coordinates by half_pixel unless told otherwise, not asymmetrically",
        lambda node: node.attr("coordinate_transformation_mode") != "asymmetric",
    ),
    ("Resize", 19): (
        "has the coordinate mode half_pixel_symmetric",
        _is("coordinate_transformation_mode", "half_pixel_symmetric"),
    ),
    ("RoiAlign", 16): (
        "shifts coordinates by half a pixel unless told otherwise",
        lambda node: node.attr("coordinate_transformation_mode") != "output_half_pixel",
    ),
    ("ScatterElements", 18): _MIN_MAX,
    ("ScatterND", 18): _MIN_MAX,
    ("Softmax", 13): _ONE_AXIS,
    ("Split", 18): ("needs either split or num_outputs", lambda node: node.input(1) is None),
}


def _behaviours(old: Schema, new: Schema) -> Iterator[Difference]:
    first, last = sorted((old.since_version, new.since_version))
    for version in range(first + 1, last + 1):
        if not old.domain and (known := _BEHAVIOURS.get((old.name, version))):
            behaviour, touches = known
            yield Difference("behaviour", f"from opset {version} on, it {behaviour}", touches)
    # The range of an axis is written "[-r, r-1]", or "[-rank, rank-1]".
    if new.since_version < 11 <= old.since_version and "[-r" in " ".join(_prose(old)):
        yield Difference("behaviour", "negative axes need opset 11", _has_negative_axis)


def _prose(schema: Schema) -> list[str]:
    if schema.provider != "onnx":
        return []
    native = native_schema(schema)
    descriptions = sorted(each.description for each in native.attributes.values())
    return " ".join([native.doc or "", *descriptions]).split()


def _parameters(schema: Schema, role: Role) -> Sequence[Parameter]:
    return schema.inputs if role == "input" else schema.outputs


def _values(node: Node, role: Role) -> Sequence[Value | None]:
    return node.inputs if role == "input" else node.outputs


def _has(role: Role, position: int, *, given: bool) -> Touches:
    return lambda node: any(_values(node, role)[position : position + 1]) == given
