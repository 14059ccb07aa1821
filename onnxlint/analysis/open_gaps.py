"""Which gaps in the requirements the declared inputs reach, and do not close."""

from functools import cached_property
from typing import Any

from onnxlint.analysis.data_shapes import DataShapes
from onnxlint.analysis.dependence import Dependence
from onnxlint.analysis.ranges import Ranges
from onnxlint.index.graph import Node, Value
from onnxlint.inference import inputs
from onnxlint.inference.context import InferenceContext
from onnxlint.inference.notes import Within
from onnxlint.ranges import Declared
from onnxlint.requirements.collecting import Gap
from onnxlint.requirements.declared import Region
from onnxlint.requirements.model_requirements import Requirements
from onnxlint.requirements.points import Point
from onnxlint.symbolic.size import UNKNOWN, Dim, Size


class OpenGaps:
    def __init__(self, required: Requirements, declared: Declared) -> None:
        self._required = required
        self._declared = declared
        self._model = model = required.model
        self._region = Region.of(model, declared)
        self._filled = [value for value in model.graph.inputs if value.name in declared.values]
        self._sized = {
            value
            for value in model.graph.inputs
            if any(str(size) in declared.dims for _, size in inputs.axes_of(value))
        }

    def first(self) -> tuple[Gap | None, Point]:
        """With declared sizes at which it is open, if it is so only at some."""
        required, region = self._required, self._region
        for gap in required.gaps if self._filled or self._sized else ():
            suspect = required.suspect(gap, region)
            if suspect is None or not self._is_asked_about(gap):
                continue
            if gap.demand and gap.demand.within:
                unless = gap.unless | self._fits(gap.node, gap.demand.within)
                suspect = required.suspect(gap._replace(unless=unless), region)
            if suspect is not None:
                return gap._replace(node=required.ours(gap.node)), suspect
        return None, {}

    def _is_asked_about(self, gap: Gap) -> bool:
        """Sizes and elements that nobody declared may be anything that works."""
        node, shapes, dependence = gap.node, self._shapes, self._model.cached(Dependence)
        undeclared = [value for value in self._model.fed_inputs if value not in self._filled]
        unread = filter(None, map(node.input, gap.unread))
        if shapes.reach(node) or any(shapes.is_data(value, undeclared) for value in unread):
            return False
        if node.graph.owner or not self._sized.isdisjoint(dependence.inputs(node.reads)):
            return True
        read = [value for at in gap.unread if (value := node.input(at))] or node.reads
        is_of_elements = gap.why in ("elements", "operator") or not self._model.size_names
        return is_of_elements and any(shapes.is_data(value, self._filled) for value in read)

    def _fits(self, node: Node, within: Within) -> Dim:
        """The condition on which the elements of an operand are sure to lie inside."""
        position, low, high = within
        operand = node.inputs[position]
        assert operand
        if (size := _axis_pointed_into(operand)) is not UNKNOWN:
            return _at_most(low, 0) & _at_most(size - 1, high)
        found = self._ranges[operand]
        return _at_most(low, found.low) & _at_most(found.high, high) & (not found.nan)

    @cached_property
    def _shapes(self) -> DataShapes:
        return DataShapes(self._model, self._required.walk)

    @cached_property
    def _ranges(self) -> Ranges:
        return Ranges(self._model, self._declared, self._required.walk)


def _axis_pointed_into(indices: Value) -> Dim:
    """Its length, for the places that TopK and its like find. A range would only know its most."""
    node = indices.producer
    while node and any(0 in node.positions(role) for role in ("shown", "cast", "table")):
        node = (indices := node.reads[0]).producer
    if node and node.positions("ranked") and indices is node.outputs[-1] and not node.fault:
        return InferenceContext.after(node).size(0, node.attr("axis"))
    return UNKNOWN


def _at_most(a: Any, b: Any) -> Dim:
    if isinstance(a, Size) or isinstance(b, Size):
        return Size.at_most(*(end if isinstance(end, Size) else int(end) for end in (a, b)))
    return bool(a <= b)
