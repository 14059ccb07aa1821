"""One node, with what is known of its operands: all that an operator's functions work with."""

import operator
import traceback
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Self, overload

from onnxlint import limits
from onnxlint.index.graph import Value
from onnxlint.index.tensor import Tensor
from onnxlint.index.types import Type
from onnxlint.inference import contents, pins
from onnxlint.inference.contents import Contents
from onnxlint.inference.known import (
    Extremes,
    Known,
    Shapes,
    SizedType,
    is_plain,
    known_of,
    length_of,
)
from onnxlint.inference.merging import Slot
from onnxlint.inference.notes import Demand, Notes
from onnxlint.inference.observations import Fault, IndexFault
from onnxlint.phrases import listed, quoted
from onnxlint.reading import dtypes
from onnxlint.symbolic.formula import Variable, variables_in
from onnxlint.symbolic.size import (
    UNKNOWN,
    Dim,
    Size,
    cancel,
    high,
    negation,
    variable,
    within,
)

Shape = tuple[Dim, ...]


def describe(value: Value) -> str:
    """Such as `"image" float[batch,3,224,224]`."""
    return quoted(value.name) if value.type is None else f"{quoted(value.name)} {value.type}"


def shape_of(type_: SizedType | None) -> Shape | None:
    if type_ is None or type_.shape is None:
        return None
    return tuple([UNKNOWN if dim is None else within(dim, 0) for dim in type_.shape])


class InferenceContext:
    """Inputs and outputs go by position. An input that is left out, or past the end, is unknown.

    The outcome is reused for each node with the same operator, attributes and operands, so it must
    depend on nothing else.
    """

    def __init__(self, notes: Notes) -> None:
        self.node = node = notes.node
        self.attr = node.attr
        # The opset in which the operator last changed; without a schema, the imported one.
        self.version = node.schema.since_version if node.schema else node.opset or 0
        self._notes = notes

    def has(self, position: int) -> bool:
        return self.node.input(position) is not None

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
            self._notes.is_partial |= self.has(position)
            return None if rank is None else (UNKNOWN,) * rank
        if rank not in (None, len(shape)):
            message = f"needs rank {rank}, but {self.describe(position)} has rank {len(shape)}"
            raise Fault(message, f"give input {position} a shape of rank {rank}")
        return shape

    def constant(self, position: int) -> Contents | None:
        """The elements of a small input, flat, if any is known. Each is a number or a `Size`."""
        known = self._known(position)
        if not known.is_stored or contents.small_shape(known.type) is None:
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

    def extremes(self, position: int) -> Extremes | None:
        """The least and the greatest element of an input of integers."""
        known = self._known(position)
        if known.contents and UNKNOWN not in known.contents and self._holds_integers(position):
            return Extremes(
                reduce(Size.minimum, known.contents), reduce(Size.maximum, known.contents)
            )
        if known.is_stored and self._holds_integers(position) and (tensor := self.stored(position)):
            least, most = tensor.statistics[:2]
            return None if least is None or most is None else Extremes(int(least), int(most))
        return known.extremes

    def items(self, position: int) -> Shapes | None:
        """The shape of each tensor in a sequence, if each is followed."""
        items = self._known(position).items
        return items if isinstance(items, tuple) else None

    def length(self, position: int) -> Dim:
        """How many tensors a sequence holds."""
        return length_of(self._known(position).items)

    def axis(self, axis: int, position: int = 0, extra: int = 0) -> int:
        """`axis` counted from the front of an input of known rank, plus `extra` new axes."""
        shape = self.shape(position)
        assert shape is not None
        rank = len(shape) + extra
        if not -rank <= axis < rank:
            raise IndexFault(
                f"uses axis {axis}, but {self.describe(position)} has rank {len(shape)}",
                f"use an axis from {-rank} to {rank - 1}"
                if rank
                else "a scalar has no axes: give it one with Unsqueeze",
            )
        return axis % rank

    def describe(self, *positions: int) -> str:
        """The names and types of inputs, for a message."""
        return listed(describe(value) for p in positions if (value := self.node.input(p)))

    def require_equal(
        self, a: Dim, b: Dim, *operands: int, when: Dim = True, because: str = ""
    ) -> bool:
        """On numbers a fault at this node, on the inputs' sizes a requirement, else nothing.

        Returns `False` for a fault, in case the caller would raise one in its own words.

        Args:
            operands: The positions of the inputs that the sizes come from.
            when: A comparison. The demand holds only where it does.
            because: What sets the limit, with `{0}` for the first input: "the rows of {0}".
        """
        if a == b and a is not UNKNOWN:
            return True
        left, right = cancel(a, b)
        condition = Size.equal(left, right) | negation(when)
        variables = variables_in(a, b)
        if variables and is_plain(a) and is_plain(b) and variables_in(when) <= variables:
            fixed, dynamic = sorted((left, right), key=lambda each: isinstance(each, Size))
            described = self._describe_or_all(operands)
            if isinstance(left - right, int):
                # Runtimes do not hold two inputs to a name that they share, so this may still run.
                sharing = [at for at in operands if variables_in(*self.shape(at) or ()) & variables]
                is_shared = (sharing if isinstance(left, int) else operands)[1:]
                if when and is_shared and all(each.kind == "named" for each in variables):
                    pins.note_conflict(self._notes, a, b, described)
                    self._notes.demands.append(Demand(condition, because, by_name=True))
                    return True
            elif isinstance(fixed, int) and isinstance(dynamic, Size) and variables_in(condition):
                condition &= pins.note_pin(self._notes, dynamic, fixed, condition, described)
        return self._require(condition, a, b, operands, because)

    def require_at_most(
        self,
        a: Dim,
        b: Dim,
        *operands: int,
        when: Dim = True,
        because: str = "",
        unpadded: bool = False,
    ) -> bool:
        """As `require_equal`, for `a <= b`. One that padding can get around is never a fault."""
        condition = Size.at_most(a, b) | negation(when)
        if unpadded and variables_in(condition):
            self._notes.demands.append(Demand(condition, because, unpadded))
        elif lone := pins.held_to_one(condition):
            pins.note_pin(self._notes, lone, 1, condition, self._describe_or_all(operands))
        return unpadded or self._require(condition, a, b, operands, because)

    def attempt(self, check: Callable[[Self], object]) -> Fault | None:
        """Runs `check` and gives its fault, if any. Nothing that it requires is kept."""
        scratch = Notes(self.node)
        scratch.read = self._notes.read
        try:
            check(type(self)(scratch))
        except Fault as fault:
            return fault
        return scratch.refuted

    def remark(
        self, rule: str, message: str, hint: str = "", *, key: str | None = None, about: Dim = 0
    ) -> None:
        """Notes something for a rule to find in `Model.remarks`, and goes on.

        Those of one operator with one `key` are a group. One `about` a size stands only if the node
        always runs, and that size comes from the model's inputs.
        """
        group = key and f"{self.node.operator}\0{key}"
        self._notes.observe(rule, message, hint, group, key, (about,))

    def take_as(
        self, position: int, dtype: str | None, shape: Shape | None, *, loads: bool = False
    ) -> None:
        """Says how ONNX Runtime reads an input that ONNX's own inference would refuse.

        The node is then an error only if `onnx.checker` knows enough of the input to refuse it too.
        `loads` says whether ONNX Runtime takes the node even then.
        """
        self._notes.taken_as[position] = Type("tensor", dtype, _stored(shape)), loads

    def inferred(self, position: int) -> Shape | None:
        """The shape of an output so far: in `result`, what ONNX's own inference gave."""
        outputs = self._notes.outputs
        return shape_of(outputs[position]) if position < len(outputs) else None

    def output(
        self, position: int, dtype: str | None, shape: Sequence[Dim] | None, *, exact: bool = False
    ) -> None:
        """States an output. Unless `exact`, it only adds to what was known, or disputes it."""
        if dtype is not None and dtype not in dtypes.CODES:
            raise ValueError(f"{dtype!r} is none of ONNX's element types, such as 'float'")
        if position >= len(self._notes.outputs):
            return
        before, sizes = self._notes.outputs[position] or Type("tensor"), _stored(shape)
        if before.shape is not None and not exact:
            if sizes is None or len(sizes) != len(before.shape):
                sizes = before.shape
            sizes = tuple(map(_agreed, before.shape, sizes))
        self._notes.outputs[position] = Type("tensor", dtype or before.dtype, sizes)

    def output_items(self, position: int, shapes: Sequence[Shape | None] | Dim) -> None:
        """States the shape of each tensor in an output that is a sequence, or only their number."""
        if isinstance(shapes, int | Size):
            self._notes.items[position] = shapes
        else:
            is_short = len(shapes) <= limits.FOLDED_ELEMENTS
            self._notes.items[position] = tuple(shapes) if is_short else len(shapes)

    def count(self, most: Dim, *, least: int = 0) -> Dim:
        """How many results the node finds, where the data decides that. A node has one count."""
        if high(most) <= least:
            return int(high(most))
        name = next((value.name for value in self.node.outputs if value), "")
        self._notes.count = variable(Variable("count", name, id(self.node)), least, high(most))
        return self._notes.count

    def _known(self, position: int) -> Known:
        return known_of(self.node.input(position))

    def _holds_integers(self, position: int) -> bool:
        return self.dtype(position) in contents.INDEX_DTYPES

    def _describe_or_all(self, operands: Sequence[int]) -> str:
        return self.describe(*operands or range(len(self.node.inputs)))

    def _require(self, condition: Dim, a: Dim, b: Dim, operands: Sequence[int], why: str) -> bool:
        notes = self._notes
        if condition is UNKNOWN:
            notes.is_partial = True
        elif isinstance(condition, Size):
            notes.demands.append(Demand(condition, why))
        elif not condition and notes.refuted is None:
            call = traceback.extract_stack(limit=3)[0].line
            message = f"cannot run on {self._describe_or_all(operands)}: `{call}` gets {a} and {b}"
            notes.refuted = Fault(message, "feed sizes that the operator takes")
        return condition != 0


def _agreed(old: Slot, new: Slot) -> Slot:
    """Of two numbers, one is the specification's and one a runtime's, and neither is safe."""
    if isinstance(old, int) and isinstance(new, int) and old != new:
        return None
    return old if new is None or isinstance(old, int) else new


def _stored(shape: Sequence[Dim | None] | None) -> tuple[int | Size | None, ...] | None:
    """As a `Type` has it. A number that is no length says nothing."""

    def size(dim: Dim | None) -> int | Size | None:
        if dim is None or isinstance(dim, Size):
            return None if dim is UNKNOWN else dim
        return int(dim) if 0 <= operator.index(dim) < 2**63 else None

    return None if shape is None else tuple(map(size, shape))
