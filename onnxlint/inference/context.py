"""What an operator's functions work with: they read a node, and state its demands and results."""

import operator
import traceback
from collections.abc import Callable, Collection, Sequence
from functools import reduce
from typing import Self

from onnxlint import dtypes, limits
from onnxlint.index.graph import Node, Value
from onnxlint.index.types import Type
from onnxlint.inference import pins
from onnxlint.inference.known import (
    is_plain,
    known_of,
)
from onnxlint.inference.merging import Slot
from onnxlint.inference.notes import Demand, Notes, Within
from onnxlint.inference.operands import OperandReader, Shape, describe, shape_of
from onnxlint.observations import Conflict, Fault
from onnxlint.phrases import listed
from onnxlint.symbolic.formula import Variable, variables_in
from onnxlint.symbolic.size import (
    UNKNOWN,
    Dim,
    Size,
    cancel,
    high,
    negation,
    variable,
)


class InferenceContext(OperandReader):
    """Inputs and outputs go by position.

    The outcome is reused for each node with the same operator, attributes and operands, so it must
    depend on nothing else.
    """

    def require(self, condition: Dim, *operands: int, because: str = "") -> bool:
        """As `require_equal`, for comparisons joined by `&` and `|`. An unknown one stays open."""
        return self._require(condition, condition, True, operands, because)

    @classmethod
    def after(cls, node: Node) -> Self:
        """For a node that has been inferred."""
        notes = Notes(node)
        notes.outputs = [known_of(value).type for value in node.outputs]
        return cls(notes)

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
            values = self._values(operands)
            if isinstance(left - right, int):
                # Runtimes do not hold two inputs to a name that they share, so this may still run.
                sharing = [at for at in operands if variables_in(*self.shape(at) or ()) & variables]
                is_shared = (sharing if isinstance(left, int) else operands)[1:]
                if when and is_shared and all(each.kind == "named" for each in variables):
                    self._notes.observe(Conflict(values, a, b), "runs", [a, b])
                    self._notes.demands.append(Demand(condition, because, by_name=True))
                    return True
            elif isinstance(fixed, int) and isinstance(dynamic, Size) and variables_in(condition):
                condition &= pins.note_pin(self._notes, dynamic, fixed, condition, values)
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
        """As `require_equal`, for `a <= b`. An `unpadded` one holds for inputs without padding."""
        condition = Size.at_most(a, b) | negation(when)
        if unpadded and variables_in(condition):
            self._notes.demands.append(Demand(condition, because, unpadded))
            return True
        if lone := pins.held_to_one(condition):
            pins.note_pin(self._notes, lone, 1, condition, self._values(operands))
        return self._require(condition, a, b, operands, because)

    def require_within(self, position: int, low: object, high: object, because: str) -> bool:
        """Leaves an input's elements to the ranges, if nothing else is known of them."""
        known = self._known(position)
        if known.is_stored or known.contents or known.extremes:
            return False
        self._notes.unread.add(position)
        self._notes.demands.append(Demand(UNKNOWN, because, within=Within(position, low, high)))
        return True

    def rely_on(self, condition: Dim) -> None:
        """What the operator states is exact only where this holds. Other sizes are tried singly."""
        if isinstance(condition, Size) and condition is not UNKNOWN:
            self._notes.demands.append(Demand(condition, is_limit=True))

    def number(self, size: Dim) -> int | None:
        """`size`, if it is a number. If not, the node stays open, and is tried at single sizes."""
        if isinstance(size, int):
            return size
        self._notes.gap = self._notes.gap or "size"
        return None

    def attempt(self, check: Callable[[Self], object]) -> Fault | None:
        """Runs `check` and gives its fault, if any. Nothing that it requires is kept."""
        return self._attempt(check, Notes(self.node))

    def condition_for(self, check: Callable[[Self], object]) -> Dim:
        """As `attempt`, but gives the comparison under which `check` passes."""
        scratch = Notes(self.node)
        if self._attempt(check, scratch):
            return False
        conditions = (demand.condition for demand in scratch.demands if not demand.by_name)
        return reduce(operator.and_, conditions, UNKNOWN if scratch.gap else True)

    def _attempt(self, check: Callable[[Self], object], scratch: Notes) -> Fault | None:
        scratch.read = self._notes.read
        try:
            check(type(self)(scratch))
        except Fault as fault:
            return fault
        return scratch.refuted

    def observe(self, detail: object, *, about: Dim = 0) -> None:
        """Notes something for a rule to find in `Model.observations`, and goes on.

        One `about` a size stands only if the node always runs, and that size is the inputs'.
        """
        self._notes.observe(detail, "runs", [about])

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
        before, sizes = self._notes.outputs[position] or Type("tensor"), stored_shape(shape)
        if before.shape is not None and not exact:
            if sizes is None or len(sizes) != len(before.shape):
                sizes = before.shape
            sizes = tuple(map(self._agreed, before.shape, sizes))
        self._notes.outputs[position] = Type("tensor", dtype or before.dtype, sizes)

    def dispute(self, axes: Collection[int], position: int = 0) -> None:
        """These sizes of an output are ONNX Runtime's, and the specification has others."""
        if axes and not self._notes.as_run and (shape := self.inferred(position)):
            kept = [UNKNOWN if axis in axes else dim for axis, dim in enumerate(shape)]
            self.output(position, None, kept, exact=True)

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

    def _agreed(self, old: Slot, new: Slot) -> Slot:
        """Of two numbers, one is the specification's and one a runtime's."""
        if isinstance(old, int) and isinstance(new, int) and old != new:
            return new if self._notes.as_run else None
        return old if new is None or isinstance(old, int) else new

    def _values(self, operands: Sequence[int]) -> list[Value]:
        """Those at these positions, or else all."""
        return [value for at in operands or self.given if (value := self.node.input(at))]

    def _require(self, condition: Dim, a: Dim, b: Dim, operands: Sequence[int], why: str) -> bool:
        notes = self._notes
        if isinstance(condition, Size) and pins.fails_at_any_length(condition, a, b):
            condition = False
        if condition is UNKNOWN:
            notes.gap = notes.gap or ("elements" if notes.unread else "size")
        elif isinstance(condition, Size):
            notes.demands.append(Demand(condition, why))
        elif not condition and notes.refuted is None:
            call = traceback.extract_stack(limit=3)[0].line
            given = listed(map(describe, self._values(operands)))
            outcome = "is not met" if isinstance(a, bool) else f"gets {a} and {b}"
            message = f"cannot run on {given}: `{call}` {outcome}"
            notes.refuted = Fault(message, "feed sizes that the operator takes")
        return condition != 0


def stored_shape(shape: Sequence[Dim | None] | None) -> tuple[int | Size | None, ...] | None:
    """As a `Type` has it. A number that is no length says nothing."""

    def size(dim: Dim | None) -> int | Size | None:
        if dim is None or isinstance(dim, Size):
            return None if dim is UNKNOWN else dim
        return int(dim) if 0 <= operator.index(dim) < 2**63 else None

    return None if shape is None else tuple(map(size, shape))
