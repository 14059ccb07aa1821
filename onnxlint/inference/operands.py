"""Reading what is known of a node's inputs and attributes."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from onnxlint import limits
from onnxlint.index.graph import Value
from onnxlint.index.long_lists import LONG
from onnxlint.index.model import Why
from onnxlint.index.tensor import Tensor
from onnxlint.inference import contents
from onnxlint.inference.contents import Contents
from onnxlint.inference.known import Extremes, Known, Shapes, SizedType, known_of, length_of
from onnxlint.inference.notes import Notes
from onnxlint.inference.ranges import ZERO, Range, nearby_range
from onnxlint.observations import AxisFault, RankFault
from onnxlint.phrases import listed, quoted, written
from onnxlint.symbolic.size import UNKNOWN, Dim, Size, within

Shape = tuple[Dim, ...]
Operand = int | str  # An input's position, or the name of an input or an attribute.


def describe(value: Value) -> str:
    """Such as `"image" float[batch,3,224,224]`."""
    return quoted(value.name) if value.type is None else f"{quoted(value.name)} {value.type}"


def shape_of(type_: SizedType | None) -> Shape | None:
    if type_ is None or type_.shape is None:
        return None
    return tuple([UNKNOWN if dim is None else within(dim, 0) for dim in type_.shape])


class OperandReader:
    """Inputs go by position. One that is left out, or past the end, is unknown."""

    def __init__(self, notes: Notes) -> None:
        self.node = node = notes.node
        self.attr = node.attr
        # The opset in which the operator last changed; without a schema, the imported one.
        self.version = node.schema.since_version if node.schema else node.opset or 0
        self._notes = notes

    @property
    def given(self) -> list[int]:
        """The positions of the inputs that are not left out."""
        return [position for position, value in enumerate(self.node.inputs) if value]

    def position(self, operand: Operand) -> int | None:
        """Where the node has this input, if it does."""
        if isinstance(operand, str):
            names = self.node.input_names
            operand = names.index(operand) if operand in names else len(self.node.inputs)
        return operand if self.node.input(operand) else None

    def has(self, position: Operand) -> bool:
        """Whether the node has this input, or sets this attribute to something other than `[]`."""
        if isinstance(position, int):
            return self.node.input(position) is not None
        given = self.node._as_stored(position)
        is_empty = given is None or (isinstance(given, tuple) and not given)
        return not is_empty or self.position(position) is not None

    def dtype(self, position: int) -> str | None:
        type_ = self._known(position).type
        return type_.dtype if type_ else None

    @overload
    def shape(self, position: int) -> Shape | None: ...
    @overload
    def shape(self, position: int, *, rank: int) -> Shape: ...
    def shape(self, position: int, *, rank: int | None = None) -> Shape | None:
        """`None` for an unknown rank. With `rank`, that many sizes; another rank is a fault."""
        shape = shape_of(self._known(position).type)
        if shape is None:
            self._lacks(position, "rank")
            return None if rank is None else (UNKNOWN,) * rank
        if rank not in (None, len(shape)):
            message = f"needs rank {rank}, but {self.describe(position)} has rank {len(shape)}"
            raise RankFault(message, f"give input {position} a shape of rank {rank}")
        return shape

    def rank(self, position: int = 0) -> int | None:
        shape = self.shape(position)
        return None if shape is None else len(shape)

    def size(self, position: int, axis: int, rank: int | None = None) -> Dim:
        """One size of an input. It is unknown if that lacks the axis, or has another `rank`."""
        shape = self.shape(position) or ()
        has_it = -len(shape) <= axis < len(shape) and rank in (None, len(shape))
        return shape[axis] if has_it else UNKNOWN

    def element_count(self, position: int) -> Dim:
        shape = self.shape(position)
        return UNKNOWN if shape is None else math.prod(shape)

    def axis(self, axis: int, position: int = 0, extra: int = 0) -> int:
        """`axis` counted from the front of an input of known rank, plus `extra` new axes."""
        shape = self.shape(position)
        assert shape is not None
        rank = len(shape) + extra
        if not -rank <= axis < rank:
            hint = f"use an axis from {-rank} to {rank - 1}" if rank else "a scalar has no axes"
            raise AxisFault(
                f"uses axis {axis}, but {self.describe(position)} has rank {len(shape)}",
                hint if rank else f"{hint}: give it one with Unsqueeze",
            )
        return axis % rank

    def constant(self, position: int) -> Contents | None:
        """The elements of a small input, flat, if any is known. Each is a number or a `Size`."""
        known = self._known(position)
        if not known.is_stored or contents.small_shape(known.type) is None:
            if not known.is_stored and (known.contents is None or UNKNOWN in known.contents):
                self._notes.unread.add(position)
                if known.extremes is None and position not in self.node.positions("unchecked"):
                    self._lacks(position, "elements")
            return known.contents
        if (tensor := self.stored(position)) and self._notes.read[position] is None:
            self._notes.read[position] = contents.read(tensor)
        return self._notes.read[position]

    def stored(self, position: int) -> Tensor | None:
        """A constant input of any size and type, if its data is sound."""
        value = self.node.input(position)
        if self._known(position).is_stored:
            self._notes.read.setdefault(position, None)
        return value.constant if value and value.constant and not value.constant.fault else None

    def elements(self, operand: Operand) -> tuple[Any, ...] | None:
        """Those of an attribute or a small input, known or not: there is at least their number."""
        position = operand if isinstance(operand, int) else self.position(operand)
        if position is None:
            value = self.attr(str(operand))
            return value if value is None or isinstance(value, tuple) else (value,)
        shape = self.shape(position)
        sizes = [size for size in shape or () if isinstance(size, int)]
        if tuple(sizes) != shape or math.prod(filter(None, sizes)) > limits.FOLDED_ELEMENTS:
            return None
        return self.constant(position) or (UNKNOWN,) * math.prod(sizes)

    def chunks(self, operand: Operand) -> Iterator[NDArray[Any]]:
        """The known numbers in an attribute or a constant input of any size, in flat pieces."""
        position = self.position(operand)
        if position is not None and self.constant(position) is None:
            if tensor := self.stored(position):
                yield from (chunk for chunk in tensor.chunks() if chunk.size)
        elif position is None and (self.list_length(str(operand)) or 0) >= LONG:
            yield self.node.array(str(operand))
        elif known := [e for e in self.elements(operand) or () if isinstance(e, int | float)]:
            yield np.array(known)

    def list_length(self, name: str) -> int | None:
        """The length of a list, be it an attribute or an input of rank 1."""
        if (position := self.position(name)) is not None:
            length = self.size(position, 0, rank=1)
            return length if isinstance(length, int) else None
        value = self.node._as_stored(name)
        if isinstance(value, Tensor):
            return value.size
        return len(value) if isinstance(value, Sequence) and not isinstance(value, str) else None

    def extremes(self, position: int) -> Extremes | None:
        """The least and the greatest element of an input of integers."""
        known = self._known(position)
        if self.dtype(position) not in contents.INDEX_DTYPES:
            return known.extremes
        if known.contents and UNKNOWN not in known.contents:
            return Extremes(
                reduce(Size.minimum, known.contents), reduce(Size.maximum, known.contents)
            )
        if known.is_stored and (tensor := self.stored(position)):
            least, most = tensor.statistics[:2]
            return None if least is None or most is None else Extremes(int(least), int(most))
        return known.extremes

    def range(self, position: int) -> Range:
        """What the few nodes before an input show of its elements."""
        self._notes.read.setdefault(position, None)
        value = self.node.input(position)
        return nearby_range(value) if value else ZERO

    def items(self, position: int) -> Shapes | None:
        """The shape of each tensor in a sequence, if each is followed."""
        items = self._known(position).items
        return items if isinstance(items, tuple) else None

    def length(self, position: int) -> Dim:
        """How many tensors a sequence holds."""
        return length_of(self._known(position).items)

    def describe(self, *positions: int) -> str:
        """The names and types of inputs, for a message."""
        return listed(describe(value) for p in positions if (value := self.node.input(p)))

    def label(self, name: str) -> str:
        """Such as `strides = [2,2]`, or `K ("count" int64[1])`."""
        if (position := self.position(name)) is not None:
            return f"{name} ({self.describe(position)})"
        value = self.attr(name)
        return name if isinstance(value, Tensor) else f"{name} = {written(value)}"

    def _lacks(self, position: int, what: Why) -> None:
        """Whatever an operator asks about and is not told may hide one of its demands."""
        if self.has(position):
            self._notes.gap = self._notes.gap or what

    def _known(self, position: int) -> Known:
        return known_of(self.node.input(position))
