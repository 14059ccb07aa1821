"""The range of each value on the declared inputs, and where it may stop being finite."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from onnxlint import dtypes
from onnxlint.analysis.flow import Flow
from onnxlint.errors import OperatorError
from onnxlint.index.graph import Node, Value
from onnxlint.index.model import Model
from onnxlint.inference import inputs
from onnxlint.inference.known import known_of
from onnxlint.inference.ranges import (
    Pointwise,
    Range,
    Sizes,
    combinations,
    computed,
    dtype_of,
    elements_read,
    fitted,
    hull,
    is_pointwise,
    limits_of,
    nearby_range,
    spoiled,
    stored_range,
    values_of,
)
from onnxlint.inference.walk import Walk
from onnxlint.limits import LARGEST
from onnxlint.ranges import Declared
from onnxlint.requirements.declared import Region
from onnxlint.symbolic.formula import variables_in

_FLOAT32 = limits_of("float").high


class _Fact(NamedTuple):
    range: Range
    start: Node | None = None  # The first node that may make it NaN or infinite.
    # It comes from a layer's sums, or an undeclared input. Its bound is then far from its elements.
    is_coarse: bool = False


class Ranges:
    """Get it with `model.cached(Ranges)`. It works out only what it is asked."""

    def __init__(
        self, model: Model, declared: Declared | None = None, walk: Walk | None = None
    ) -> None:
        self._model = model
        self._declared = model.declared if declared is None else declared
        box = inputs.box_of(model, (walk or model._facts.walk).known)
        self._sizes = Sizes(box | Region.of(model, self._declared).box)
        self._flow = Flow(self._fact, follows=elements_read, into_bodies=True, widen=_widened)
        self._settled: dict[Value, Range] = {}  # Outside loops and functions, where it is one.
        self.starts: dict[Node, None] = {}  # So far, the nodes that may make NaN or an infinity.
        self.wrapping: dict[Node, None] = {}  # And those whose integers may not fit their type.

    def __getitem__(self, value: Value) -> Range:
        return self._flow[value].range

    def doubt(self, value: Value) -> Node | None:
        """The first node that may put NaN or an infinity in it. A stored mask is no doubt."""
        return self._flow[value].start

    @staticmethod
    def follows(node: Node) -> bool:
        """Whether a record says what the node does to ranges."""
        return values_of(node) is not None

    @staticmethod
    def nearby(value: Value) -> Range:
        """What the few nodes before a value show of it, whatever the inputs are. It is cheap."""
        return nearby_range(value)

    @staticmethod
    def is_pointwise(node: Node) -> bool:
        """Whether its record computes it element by element."""
        return is_pointwise(node)

    @staticmethod
    def results(node: Node, numbers: Mapping[Value, Sequence[float]]) -> list[float]:
        """What a pointwise node gives for each combination of these numbers for its operands."""
        values = values_of(node)
        assert isinstance(values, Pointwise)
        grid = combinations(numbers)
        found: list[float] = values.compute(node, *map(grid.get, node.inputs)).ravel().tolist()
        return found

    def is_proven_finite(self, value: Value) -> bool:
        return self[value].is_finite and not self[value].may_overflow

    def _fact(self, value: Value, sources: Mapping[Value, _Fact]) -> _Fact:
        node, dtype = value.producer, dtype_of(value)
        is_coarse = any(source.is_coarse for source in sources.values())
        if value.constant:
            fact = _Fact(stored_range(value.constant))
        elif node and not (node.subgraphs or node.body):
            fact = self._of_result(value, node, sources, is_coarse)
        elif sources:
            found = hull(source.range for source in sources.values())
            start = next(filter(None, (source.start for source in sources.values())), None)
            is_wired = node is None or node.body or (node.record and node.record.wiring)
            fact = _Fact(found, start, is_coarse) if is_wired else _unknown(dtype, node)
        elif value.graph is self._model.graph and value.name in self._declared.reals:
            fact = _Fact(self._as_declared(value))
        elif value.initializer:
            fact = _Fact(stored_range(value.initializer))
        else:
            fact = _Fact(limits_of(dtype), is_coarse=True)
        fact = fact._replace(range=self._narrowed(value, fact.range))
        graph = value.graph
        while graph.owner and not graph.inputs and graph.parent:
            graph = graph.parent
        if graph is self._model.graph:
            self._settled[value] = fact.range
        return fact

    def _as_declared(self, value: Value) -> Range:
        limits = limits_of(dtype := dtype_of(value))
        least, most = (
            min(max(n, limits.low), limits.high) for n in self._declared.spans[value.name]
        )
        return fitted(Range(least, most), dtype, is_strict=False)

    def _of_result(
        self, value: Value, node: Node, sources: Mapping[Value, _Fact], is_coarse: bool
    ) -> _Fact:
        def range_of(operand: Value) -> Range:
            if operand in sources:
                return sources[operand].range
            if operand in node.inputs:  # Only its shape is read, or a loop has yet to come round.
                return limits_of(dtype_of(operand))
            return self._settled.get(operand) or spoiled(limits_of(dtype_of(operand)))

        dtype, values = dtype_of(value), values_of(node)
        try:
            raw = computed(value, range_of, self._sizes)
        except Exception as error:
            problem = f"the values of {node.operator} failed at {node.location}: {error!r}"
            raise OperatorError(problem) from error
        inherited = next(filter(None, (source.start for source in sources.values())), None)
        if raw is None:
            if limits_of(dtype).is_whole or dtype == "string":
                return _Fact(limits_of(dtype)._replace(nan=bool(inherited)), inherited, True)
            return _unknown(dtype, inherited or node)
        limits = limits_of(dtype)
        is_unbounded = math.isinf(raw.peak) and not isinstance(values, Pointwise)
        is_coarse |= is_unbounded or node.record.macs is not None
        is_steep = isinstance(values, Pointwise) and values.is_steep
        is_narrow = limits.high < _FLOAT32 / 2
        is_strict = is_steep or is_narrow or not is_coarse
        found = fitted(raw, dtype, is_strict)
        if dtype in dtypes.INTEGERS and not limits.low <= raw.low <= raw.high <= limits.high:
            self.wrapping[node] = None
        given = [source.range for source in sources.values()]
        if any(operand.may_overflow for operand in given):
            found = found._replace(may_overflow=True)
        if found.is_finite:
            return _Fact(found, None, is_coarse)
        is_new = all(r.is_finite for r in given) or (found.nan and not any(r.nan for r in given))
        if not is_new:  # It may have a fault of its own all the same.
            alone = computed(value, lambda operand: _finite(range_of(operand)), self._sizes)
            is_new = alone is not None and not fitted(alone, dtype, is_strict).is_finite
        if is_new:
            self.starts[node] = None
        return _Fact(found, inherited or (node if is_new else None), is_coarse)

    def _narrowed(self, value: Value, found: Range) -> Range:
        """By the formulas that inference has for sizes and positions."""
        known = known_of(value)
        held = known.contents or (
            known.extremes and not known.extremes.unpadded and known.extremes[:2]
        )
        if value.constant or not held or not limits_of(dtype_of(value)).is_whole:
            return found
        if any(source.kind == "iteration" for source in variables_in(*held)) and value.is_input:
            return Range(0, LARGEST, is_whole=True)
        if not all(source.is_size for source in variables_in(*held)):
            return found
        ends = list(map(self._sizes, held))
        least, most = max(min(ends)[0], found.low), min(max(end for _, end in ends), found.high)
        return found._replace(low=least, high=most) if least <= most else found


def _finite(found: Range) -> Range:
    return found._replace(nan=False, infinities=frozenset())


def _unknown(dtype: str | None, start: Node | None) -> _Fact:
    return _Fact(fitted(spoiled(limits_of(dtype)), dtype, is_strict=True), start, True)


def _widened(old: _Fact, new: _Fact) -> _Fact:
    """An end that keeps moving has no bound. Each node fits that to its type again."""
    found = old.range | new.range
    low = found.low if found.low == old.range.low else min(found.low, -_FLOAT32)
    high = found.high if found.high == old.range.high else max(found.high, _FLOAT32)
    may_overflow = old.range.may_overflow or new.range.may_overflow or (low, high) != old.range[:2]
    found = found._replace(low=low, high=high, may_overflow=may_overflow)
    return _Fact(found, old.start or new.start, True)
