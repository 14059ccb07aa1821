"""What a model's callers see of it: its inputs and outputs."""

from collections.abc import Collection, Mapping
from itertools import zip_longest
from typing import NamedTuple

from onnxlint.analysis.facts import facts_of
from onnxlint.index.graph import Value
from onnxlint.index.model import Model
from onnxlint.index.types import Dim, Type
from onnxlint.inference.inputs import axes_of
from onnxlint.interface.labels import Labels, labels_of
from onnxlint.opsets.versions import FIRST_WITH_DEFAULTS


class Port(NamedTuple):
    """An input or an output."""

    name: str
    type: Type | None
    optional: bool = False  # An input that a caller may leave out.
    labels: Labels | None = None  # Of the classes, if it is a classifier's output.


class Interface(NamedTuple):
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    requirements: Mapping[str, str] | None = None  # The text of each condition, if recorded.
    metadata: Mapping[str, str] = {}  # Only the entries that were pinned.
    # The first operator whose requirements are unknown; "" if that was not recorded.
    incomplete_from: str | None = None
    omits_from: int | None = None  # Requirements with a text this long may have been left out.


def interface_of(model: Model, pinned: Collection[str] = ()) -> Interface:
    """As declared, with the output sizes that the exporter left open filled in by inference."""
    inputs = tuple(
        Port(value.name, value.declared_type, _may_be_left_out(value))
        for value in dict.fromkeys(model.graph.inputs)
        if model.ir_version >= FIRST_WITH_DEFAULTS or not value.initializer
    )
    names = {dim for port in inputs for dim in sizes(port.type) or () if isinstance(dim, str)}
    outputs = tuple(
        Port(value.name, _completed(value, names), labels=labels_of(value))
        for value in dict.fromkeys(model.graph.outputs)
    )
    requirements = {needed.condition: needed.text for needed in model.requirements}
    metadata = {key: model.metadata[key] for key in sorted(pinned) if key in model.metadata}
    unknown = facts_of(model).requirements.first_unknown
    return Interface(inputs, outputs, requirements, metadata, unknown.operator if unknown else None)


def unbound_sizes(model: Model) -> list[str]:
    """The input sizes that no one number was given for, in the inputs' order."""
    names = (str(size) for value in model.fed_inputs for _, size in axes_of(value))
    return [name for name in dict.fromkeys(names) if name not in model.declared.bound]


def undeclared_sizes(model: Model) -> list[str]:
    """Those of them that have no range either."""
    return [name for name in unbound_sizes(model) if name not in model.declared.dims]


def sizes(type_: Type | None) -> tuple[Dim, ...] | None:
    """The shape of a tensor, or of those that a sequence, an optional or a map holds."""
    return type_ and (sizes(type_.element) if type_.element else type_.shape)


def _may_be_left_out(value: Value) -> bool:
    is_optional = value.declared_type is not None and value.declared_type.kind == "optional"
    return is_optional or value.initializer is not None


def _completed(output: Value, names: Collection[str]) -> Type | None:
    """`names` are those of the inputs' sizes. Any other name says nothing to a caller."""

    def is_telling(dim: Dim) -> bool:
        return isinstance(dim, int) or dim in names

    declared, inferred = output.declared_type, output.type
    if inferred is None or inferred.kind != "tensor" or (declared and declared.kind != "tensor"):
        return declared
    known = declared or Type("tensor")
    shape = known.shape
    if inferred.shape is not None and (shape is None or len(shape) == len(inferred.shape)):
        pairs = zip_longest(shape or (), inferred.shape)
        shape = tuple(own if is_telling(own) and not is_telling(dim) else dim for dim, own in pairs)
    return Type("tensor", known.dtype or inferred.dtype, shape)
