"""How two versions of one operator differ, and which nodes each difference touches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, product
from typing import Any, Literal, NamedTuple, get_args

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
_Behaviour = tuple[str, Touches]


class Difference(NamedTuple):
    kind: DifferenceKind
    description: str
    touches: Touches = lambda node: False  # Whether a node of the old version has to change.


def differences(old: Schema, new: Schema) -> list[Difference]:
    """Either may be the later version."""
    names = sorted({*old.attributes, *new.attributes})
    found = [
        *filter(None, (_attribute(name, old, new) for name in names)),
        *_operands(old, new, "input"),
        *_operands(old, new, "output"),
        *_behaviours(old, new),
        *_types(old, new),
    ]
    if not found or (all(kind == "types" for kind, *_ in found) and _prose(old) != _prose(new)):
        found.append(Difference("specification", "the text of its specification differs"))
    return found


def _attribute(name: str, old: Schema, new: Schema) -> Difference | None:
    before, after = old.attributes.get(name), new.attributes.get(name)

    def is_set(node: Node) -> bool:
        return name in node.attributes

    def is_unset(node: Node) -> bool:
        return name not in node.attributes

    if before is None:
        assert after is not None
        if name in moved_to_inputs(new, old).values():
            return None  # Told with the input.
        if after.required:
            return Difference("attribute", f"attribute {name} is new, and required", is_unset)
        return Difference("attribute", f"attribute {name} is new")
    if after is None:
        if name in moved_to_inputs(old, new).values():
            return Difference("moved", f"attribute {name} becomes an input", is_set)
        return Difference("attribute", f"attribute {name} does not exist", is_set)
    if before.kind != after.kind:
        change = f"attribute {name} is of type {after.kind}, not {before.kind}"
        return Difference("attribute", change, is_set)
    if after.required and not before.required:
        return Difference("attribute", f"attribute {name} becomes required", is_unset)
    if before.required and not after.required:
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


def moved_to_inputs(with_attributes: Schema, with_inputs: Schema) -> dict[int, str]:
    """The inputs of one version that are attributes of the other, and their names there."""
    attributes = with_attributes.attributes.keys() - with_inputs.attributes.keys()
    names = (_RENAMED.get((with_inputs.name, name), name) for name in with_inputs.input_names)
    return {position: name for position, name in enumerate(names) if name in attributes}


def _moved(with_attributes: Schema, with_inputs: Schema) -> set[str]:
    """The same inputs, by their own names."""
    return {with_inputs.input_names[at] for at in moved_to_inputs(with_attributes, with_inputs)}


def _pairs(old: Schema, new: Schema, role: Role) -> dict[int, Parameter]:
    """For each position in `old`, its parameter in `new`: that of its name, else of its place."""
    before, after = _parameters(old, role), _parameters(new, role)
    by_name = {formal.name: formal for formal in after}
    taken = {formal.name for formal in before} | _moved(old, new)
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
        elif partner.arity == "single" and parameter.arity != "single":
            is_omitted = _has(role, position, given=False)
            yield Difference("operand", f"{label} becomes required", is_omitted)
        elif partner.arity != parameter.arity:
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
    for role in get_args(Role):
        for position, partner in _pairs(old, new, role).items():
            own = _parameters(old, role)[position]
            gained |= partner.types - own.types
            lost[role, position] = own.types - partner.types

    def uses_lost_type(node: Node) -> bool:
        for role in get_args(Role):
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
    nouns = sorted(f"{'sequence' if kind == 'seq' else kind} types" for kind in containers)
    return listed([*tensors, *nouns], most=5)


def _shape(value: Value | None) -> Sequence[int | str | None] | None:
    return value.type.shape if value and value.type else None


def _differ(node: Node, one: Any, other: Any) -> bool:
    """Whether two numbers may mean different axes of the node's first input."""
    shape = _shape(node.input(0))
    return bool((one - other) % len(shape) if shape else one - other)


def normalizes_several_axes(node: Node) -> bool:
    """Whether the axes after that of a Softmax may hold more than one element."""
    shape, axis = _shape(node.input(0)), node.attr("axis")
    return axis != -1 and (not shape or any(size != 1 for size in shape[axis:][1:]))


def _has_negative_axis(node: Node) -> bool:
    lists = (axes for name, axes in node.attributes.items() if name.endswith("axes"))
    return min(node.attributes.get("axis", 0), 0, *chain.from_iterable(lists)) < 0


def _may_be_outside(position: int, bounds: range = range(2**63)) -> Touches:
    """Whether an input may hold a number outside `bounds`."""

    def touches(node: Node) -> bool:
        value = node.input(position)
        if not (value and value.constant) or value.constant.fault:
            return value is not None
        numbers = value.constant.numpy()
        return bool(numbers.min(initial=0) < bounds.start or numbers.max(initial=0) > bounds[-1])

    return touches


def _shapes_may_differ(values: Iterable[Value | None]) -> bool:
    first, *others = map(_shape, dict.fromkeys(values))
    return any(shape != first or shape is None or None in shape for shape in others)


def _branches_may_differ(node: Node) -> bool:
    results = zip(*(branch.outputs for branch in node.subgraphs), strict=False)
    return any(map(_shapes_may_differ, results))


def _mask_may_be_short(node: Node) -> bool:
    mask, keys = _shape(node.input(3)), _shape(node.output(1) if node.input(4) else node.input(1))
    return bool(node.input(3)) and not (mask and keys and mask[-1] and (mask[-1],) == keys[-2:-1])


def _mask_is_read(node: Node) -> bool:
    return any(mask and (mask.uses or mask.is_output) for mask in node.outputs[1:])


def _window_may_start_in_padding(node: Node) -> bool:
    kernel = node.attr("kernel_shape") or ()
    strides, pads = node.attr("strides") or [1], node.attr("pads") or [0]
    return bool(node.attr("ceil_mode")) and max(pads) + max(strides) > min(kernel, default=0)


def _gives(*dtypes: str) -> Touches:
    return lambda node: any(v and v.type and v.type.dtype in dtypes for v in node.outputs)


def _is(name: str, *values: object) -> Touches:
    return lambda node: node.attr(name) in values


_FLOATS = "float", "double", "float16", "bfloat16"
_ONE_AXIS = "normalizes along one axis, not over all the axes from it on", normalizes_several_axes
_PER_AXIS: _Behaviour = (
    "can have a scale for each slice along an axis",
    lambda node: _shape(node.input(1)) not in ((), (1,)),
)
_MIN_MAX = "has the reductions min and max", _is("reduction", "min", "max")
_MEAN = "has the reduction mean", _is("reduction", "mean")
_BROADCASTS: _Behaviour = "broadcasts its inputs", lambda node: _shapes_may_differ(node.inputs)
_LAST_WINDOW = "leaves out a window that starts in the padding", _window_may_start_in_padding
_INFINITY = "saturates infinity, not making it NaN", _gives("float8e4m3fnuz", "float8e5m2fnuz")

# What the specification says only in prose: what holds from a version on, and for which nodes.
_BEHAVIOURS: dict[tuple[str, int], _Behaviour] = {
    ("Attention", 24): ("pads a short mask, and does not broadcast it", _mask_may_be_short),
    ("AveragePool", 22): _LAST_WINDOW,
    ("BatchNormalization", 7): ("is not in training by default", _is("is_test", 0)),
    ("BatchNormalization", 14): ("is in training by an attribute", lambda n: any(n.outputs[1:])),
    ("Cast", 24): _INFINITY,
    ("CastLike", 24): _INFINITY,
    ("DFT", 20): ("defaults to axis -2, not 1", lambda node: True),
    ("Dropout", 7): ("is not in training by default", _is("is_test", 0)),
    ("Dropout", 12): ("gives a mask of ones unless it is in training", _mask_is_read),
    ("GridSample", 20): (
        "calls its modes linear and cubic, not bilinear and bicubic, and takes volumes",
        lambda node: node.attr("mode") != "nearest" or len(_shape(node.input(0)) or ()) != 4,
    ),
    ("GroupNormalization", 21): ("has a scale and bias per channel, not per group", lambda _: True),
    ("HammingWindow", 29): ("has 0.54 and 0.46 for 25/46 and 21/46 by default", lambda _: True),
    ("Hardmax", 13): _ONE_AXIS,
    ("LogSoftmax", 13): _ONE_AXIS,
    ("MaxPool", 22): _LAST_WINDOW,
    ("PRelu", 7): ("aligns its slope with the last axis, not the channels", lambda node: True),
    ("Resize", 11): (
        "maps coordinates by half_pixel unless told otherwise, not asymmetrically",
        lambda node: node.attr("coordinate_transformation_mode") != "asymmetric",
    ),
    ("Resize", 13): (
        "lacks the coordinate mode tf_half_pixel_for_nn",
        _is("coordinate_transformation_mode", "tf_half_pixel_for_nn"),
    ),
    ("RoiAlign", 16): (
        "shifts coordinates by half a pixel unless told otherwise",
        lambda node: node.attr("coordinate_transformation_mode") != "output_half_pixel",
    ),
    ("ScatterElements", 29): _MEAN,
    ("ScatterND", 29): _MEAN,
    ("Softmax", 13): _ONE_AXIS,
    ("Split", 18): ("needs either split or num_outputs", lambda node: node.input(1) is None),
}

# The same for what a version only adds, which touches no node that goes up to it.
_ABILITIES: dict[tuple[str, int], _Behaviour] = {
    ("BitShift", 28): ("defines a shift by all its bits", _may_be_outside(1, range(8))),
    ("DequantizeLinear", 13): _PER_AXIS,
    ("Gather", 11): ("takes negative indices", _may_be_outside(1)),
    ("Gemm", 29): ("takes an A of any rank", lambda node: len(_shape(node.input(0)) or ()) != 2),
    ("If", 11): ("may give another shape in each branch", _branches_may_differ),
    **{(op_type, 8): _BROADCASTS for op_type in ("Max", "Mean", "Min", "Sum")},
    ("MeanVarianceNormalization", 29): ("never finds a variance below 0", lambda node: True),
    ("Mod", 28): (
        "takes floats without fmod",
        lambda node: not node.attr("fmod") and _gives(*_FLOATS)(node),
    ),
    ("OneHot", 11): ("takes negative indices", _may_be_outside(0)),
    ("Pad", 19): ("has the mode wrap", _is("mode", "wrap")),
    ("QuantizeLinear", 13): _PER_AXIS,
    ("Resize", 19): (
        "has the coordinate mode half_pixel_symmetric",
        _is("coordinate_transformation_mode", "half_pixel_symmetric"),
    ),
    ("ScatterElements", 18): _MIN_MAX,
    ("ScatterND", 18): _MIN_MAX,
    ("Slice", 11): ("takes negative axes", _may_be_outside(3)),
}


def _behaviours(old: Schema, new: Schema) -> Iterator[Difference]:
    first, last = sorted((old.since_version, new.since_version))
    for version, table in product(range(first + 1, last + 1), (_BEHAVIOURS, _ABILITIES)):
        if not old.domain and (known := table.get((old.name, version))):
            change = Difference("behaviour", f"from opset {version} on, it {known[0]}")
            can_touch = table is _BEHAVIOURS or last == old.since_version
            yield change._replace(touches=known[1]) if can_touch else change
    # The range of an axis is written "[-r, r-1]", or "[-rank, rank-1]".
    had, has = ("[-r" in " ".join(_prose(schema)) for schema in (old, new))
    if new.since_version < 11 <= old.since_version and had and not has:
        yield Difference("behaviour", "negative axes need opset 11", _has_negative_axis)


def _prose(schema: Schema) -> list[str]:
    if schema.provider != "onnx":
        return []
    native = native_schema(schema)
    descriptions = sorted(spec.description for spec in native.attributes.values())
    return " ".join([native.doc or "", *descriptions]).split()


def _parameters(schema: Schema, role: Role) -> Sequence[Parameter]:
    return schema.inputs if role == "input" else schema.outputs


def _values(node: Node, role: Role) -> Sequence[Value | None]:
    return node.inputs if role == "input" else node.outputs


def _has(role: Role, position: int, *, given: bool) -> Touches:
    return lambda node: any(_values(node, role)[position : position + 1]) == given
