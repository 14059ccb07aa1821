"""Equalities that leave a dynamic size only one value or a few."""

from collections.abc import Sequence
from itertools import islice

from onnxlint.index.graph import Value
from onnxlint.inference.notes import Notes
from onnxlint.limits import LARGEST
from onnxlint.observations import Pin
from onnxlint.symbolic import periods
from onnxlint.symbolic.evaluation import at, grows
from onnxlint.symbolic.formula import variables_in
from onnxlint.symbolic.size import Dim, Size, variable

_MOST_VALUES = 4096


def held_to_one(condition: Dim) -> Size | None:
    """The one size in a condition, if that holds where it is 1 and not where it is 2."""
    if isinstance(condition, int) or len(condition.variables) != 1:
        return None
    [source] = condition.variables
    is_held = source.is_size and at(condition, 1) and not at(condition, 2)
    return variable(source) if is_held else None


def fails_at_any_length(condition: Size, a: Dim, b: Dim) -> bool:
    """Whether `condition`, on these two sizes, is about one unknown length and no length meets it.

    Two sizes that both grow with it may meet by chance where it is 1 or 2.
    """
    if [source.kind for source in condition.variables] != ["length"]:
        return False
    found, least = periods.stretches((condition,)), 3 if grows(a) and grows(b) else 1
    return found is not None and periods.ends(found, least, LARGEST - 1) is None


def note_pin(
    notes: Notes, dynamic: Size, fixed: int, condition: Dim, operands: Sequence[Value]
) -> bool:
    """Whether `condition`, which holds where `dynamic` is `fixed`, can hold at all."""
    if variables_in(condition) != dynamic.variables:
        condition = Size.equal(dynamic, fixed)
    found = periods.stretches((condition,)) if len(variables_in(condition)) == 1 else None
    if found is None:
        if grows(dynamic):
            notes.observe(Pin(operands, dynamic, [fixed]), "runs", [dynamic])
        return True
    if any(stretch.stop == LARGEST and stretch.pattern.any() for stretch in found):
        return True  # A least size, or a multiple, is no pin.
    values = list(islice(periods.members(found), _MOST_VALUES))
    values = list(filter(None, values)) or values  # An empty input is no way out.
    if 0 < len(values) < _MOST_VALUES:
        notes.observe(Pin(operands, variable(min(dynamic.variables)), values), "runs", [dynamic])
    return bool(values)
