"""One node with what is known of its operands: all that a contract or a shape rule may read."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onnxlint.index.graph import Node, Value
from onnxlint.index.tensor import Tensor
from onnxlint.index.types import Dim, Shape, Type, tensor_type
from onnxlint.inference import solving, symbols
from onnxlint.inference.contents import STORED, Contents, Element, small_shape
from onnxlint.inference.remarks import Fault, Kind, Remark
from onnxlint.opsets.categories import VIEWS
from onnxlint.phrases import listed, quoted

_MOST_VIEWS = 4


def describe(value: Value) -> str:
    """Such as `"image" float[batch,3,224,224]`."""
    if value.type is None:
        return quoted(value.name)
    return f"{quoted(value.name)} {symbols.without_private_names(value.type)}"


def show(dim: Dim) -> str:
    return "a dynamic size" if dim is None or symbols.is_private(dim) else str(dim)


class Site:
    """Its result is reused for every node with the same operator, attributes and operands.

    So read operands through these methods only: they know what makes a result unique.
    """

    def __init__(self, node: Node) -> None:
        self.node = node
        self.attr = node.attr
        self.version = node.schema.since_version if node.schema else 0
        self.outputs: list[Type | None] = [None] * len(node.outputs)
        self.remarks: list[Remark] = []
        self.reusable = True

    def has(self, position: int) -> bool:
        return self.node.input(position) is not None

    def present(self) -> list[int]:
        """The positions of the inputs that are not omitted."""
        return [position for position, value in enumerate(self.node.inputs) if value]

    def type(self, position: int) -> Type | None:
        value = self.node.input(position)
        return value.type if value else None

    def dtype(self, position: int) -> str | None:
        type_ = self.type(position)
        return type_.dtype if type_ else None

    def shape(self, position: int) -> Shape | None:
        type_ = self.type(position)
        return type_.shape if type_ else None

    def contents(self, position: int) -> Contents | None:
        """The elements of a small input, if any is known."""
        value = self.node.input(position)
        known = value._contents if value else None
        return known if isinstance(known, tuple) else None

    def array(self, position: int) -> NDArray[Any] | None:
        """A small input as an array of objects, with `None` for each unknown element."""
        shape = small_shape(self.type(position))
        if shape is None:
            return None
        if (known := self.contents(position)) is None:
            return np.full(shape, None, object)
        return np.array(known, object).reshape(shape)

    def elements(self, position: int) -> Contents | None:
        """The elements of a small input, known or not: there is then at least their number."""
        array = self.array(position)
        return None if array is None else tuple(array.flat)

    def scalar(self, position: int) -> Element:
        known = self.contents(position)
        return known[0] if known and len(known) == 1 else None

    def ints(self, position: int) -> tuple[int, ...] | None:
        """The elements of a small input, if all are known whole numbers."""
        known = self.elements(position)
        return known if known is not None and all(isinstance(e, int) for e in known) else None

    def operand(self, name: str, position: int) -> Contents | None:
        """A list that is an attribute in older opsets and an input in newer; empty if left out."""
        schema = self.node.schema
        if schema and name in schema.attributes:
            return tuple(self.attr(name, ()))
        return self.elements(position) if self.has(position) else ()

    def stored(self, position: int) -> Tensor | None:
        """A constant input of any size and type, if its data is sound."""
        value = self.node.input(position)
        if value is None or value.constant is None:
            return None
        if value._contents is STORED:
            self.reusable = False
        return None if value.constant.fault else value.constant

    def range_ends(self, position: int) -> tuple[int, int] | None:
        """The first and last number of a Range too long to follow, of which an input is a view."""
        value = self.node.input(position)
        for _ in range(_MOST_VIEWS):
            if value and (view := value.producer) and view.operator in VIEWS:
                value = view.input(0)
        if not (value and (node := value.producer) and node.operator == "Range"):
            return None
        self.reusable = False
        start, limit, delta = map(Site(node).scalar, range(3))
        if node.fault or not all(isinstance(number, int) for number in (start, limit, delta)):
            return None
        numbers = range(start, limit, delta)
        is_empty = not numbers or 0 in (self.shape(position) or ())
        return None if is_empty else (numbers[0], numbers[-1])

    def describe(self, *positions: int) -> str:
        return listed(describe(value) for p in positions if (value := self.node.input(p)))

    def axis(self, axis: int, position: int = 0, extra: int = 0) -> int:
        """`axis` counted from the front of an input of known rank, plus `extra` new axes."""
        shape = self.shape(position)
        assert shape is not None
        rank = len(shape) + extra
        if not -rank <= axis < rank:
            raise Fault(
                Kind.INDEX,
                f"uses axis {axis}, but {self.describe(position)} has rank {len(shape)}",
                f"use an axis from {-rank} to {rank - 1}" if rank else "a scalar has no axes",
            )
        return axis % rank

    def give(
        self, shape: Sequence[Dim] | None, position: int = 0, dtype: str | None = None
    ) -> None:
        """States an output's shape. It fills gaps: a rank or a number that was known stays."""
        if position >= len(self.outputs):
            return
        before = self.outputs[position] or tensor_type(None, None)
        if shape is None or (before.shape is not None and len(before.shape) != len(shape)):
            shape = before.shape
        else:
            shape = [None if isinstance(d, int) and not 0 <= d < 2**63 else d for d in shape]
            if before.shape is not None:
                pairs = zip(shape, before.shape, strict=True)
                shape = [old if new is None or isinstance(old, int) else new for new, old in pairs]
            shape = tuple(shape)
        self.outputs[position] = tensor_type(dtype or before.dtype, shape)

    def forget_sizes(self, axes: Sequence[int], position: int = 0) -> None:
        """Withdraws the sizes on which the specification and runtimes differ."""
        if (type_ := self.outputs[position]) and type_.shape:
            shape = tuple(None if axis in axes else dim for axis, dim in enumerate(type_.shape))
            self.outputs[position] = type_._replace(shape=shape)

    def remark(
        self, kind: Kind, message: str, hint: str, group: str | None = None, key: str | None = None
    ) -> None:
        """Notes something and goes on. The message continues a sentence about the operator."""
        sentence = f"{self.node.op_type or 'The node'} {message}"
        self.remarks.append(Remark(kind, self.node, sentence, hint, group, key))

    def remark_on_sizes(self, kind: Kind, message: str, hint: str, *dims: Dim) -> None:
        """A remark that stands only if the node always runs, and `dims` come from the inputs."""
        names = frozenset[str]().union(*map(symbols.names_in, dims))
        sentence = f"{self.node.op_type} {message}"
        self.remarks.append(Remark(kind, self.node, sentence, hint, names=names))

    def can_equal(self, a: Dim, b: Dim, *positions: int) -> bool:
        """Whether two sizes of the inputs at `positions` can be equal, as this node needs.

        If they can, but only for one value of a dynamic size, that is noted.
        """
        if a is None or b is None or a == b:
            return True
        if isinstance(a, int) and isinstance(b, int):
            return False
        left, right = symbols.cancel(a, b)
        if isinstance(symbols.subtract(left, right), int):
            return self._symbols_conflict(a, b, positions)
        dynamic, fixed = (left, right) if isinstance(right, int) else (right, left)
        if not isinstance(dynamic, str) or not isinstance(fixed, int):
            return True
        sizes = solving.solutions(dynamic, fixed)
        if sizes is None:
            if not solving.levels_off(dynamic):
                self._pin(dynamic, fixed, positions)
            return True
        if sizes and sizes.stop < solving.LARGEST:  # A least size is no pin.
            [name] = symbols.names_in(dynamic)
            self._pin(name, f"from {sizes[0]} to {sizes[-1]}" if sizes[1:] else sizes[0], positions)
            self.remarks[-1] = self.remarks[-1]._replace(sizes=sizes)
        return bool(sizes)

    def _symbols_conflict(self, a: Dim, b: Dim, positions: tuple[int, ...]) -> bool:
        """Runtimes do not hold two inputs to a name that they share, so this may still run."""
        if len(positions) < 2:
            return False
        names = symbols.names_in(a) | symbols.names_in(b)
        if any(map(symbols.is_private, names)):
            return False
        self.remark_on_sizes(
            Kind.SYMBOL_CONFLICT,
            f"needs {a} to equal {b} in {self.describe(*positions)}, which no one value of "
            f"{listed(map(quoted, sorted(names)))} allows",
            "if a name stands for two sizes of the inputs, give each a name of its own",
            a,
            b,
        )
        return True

    def _pin(self, dynamic: Dim, fixed: int | str, positions: tuple[int, ...]) -> None:
        self.remark_on_sizes(
            Kind.PINNED_SIZE,
            f"on {self.describe(*positions)} works only when {dynamic} is {fixed}",
            "export again with this size computed from the input, not traced as a number; "
            "or declare it as fixed",
            dynamic,
        )
