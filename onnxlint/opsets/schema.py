"""One type for an operator's signature, whoever defines the operator."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

UNBOUNDED = 2**31 - 1


class Parameter(NamedTuple):
    """A formal input or output."""

    name: str
    type_variable: str  # Such as "T". Parameters that share one must get the same type.
    types: frozenset[str]  # Such as "tensor(float)".
    arity: Literal["single", "optional", "variadic"] = "single"
    homogeneous: bool = True  # False if the arguments of a variadic may differ in type.


class AttributeSpec(NamedTuple):
    kind: str  # An `AttributeProto` type in lower case, such as "ints".
    required: bool = False
    default: object = None


@dataclass(eq=False, repr=False)
class Schema:
    """One version of an operator."""

    name: str
    domain: str
    since_version: int
    provider: Literal["onnx", "onnxruntime"]
    deprecated: bool
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    attributes: Mapping[str, AttributeSpec]
    input_counts: range
    output_counts: range

    @cached_property
    def input_names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.inputs)

    def input(self, position: int) -> Parameter:
        """The parameter that takes a node's input at `position`."""
        return self.inputs[min(position, len(self.inputs) - 1)]

    def output(self, position: int) -> Parameter:
        return self.outputs[min(position, len(self.outputs) - 1)]
