"""Equalities that leave a dynamic size only one value or a few, or its name no meaning."""

from itertools import groupby, islice

from onnxlint.inference.notes import Notes
from onnxlint.inference.observations import Topic
from onnxlint.phrases import listed, quoted
from onnxlint.ranges import LARGEST
from onnxlint.symbolic.evaluation import at, grows
from onnxlint.symbolic.formula import variables_in
from onnxlint.symbolic.size import Dim, Size, variable

_MOST_VALUES = 4096
TRACED = (
    "declare this size as fixed; or, if it should vary, export again with it computed from the "
    "input, not traced as a number"
)


def note_conflict(notes: Notes, a: Dim, b: Dim, operands: str) -> None:
    names = sorted(map(str, variables_in(a, b)))
    notes.observe(
        Topic.NAME_CONFLICT,
        f"needs {a} to equal {b} in {operands}, which no one value of "
        f"{listed(map(quoted, names))} allows",
        "if a name stands for two sizes of the inputs, give each a name of its own",
        about=(a, b),
    )


def held_to_one(condition: Dim) -> Size | None:
    """The one size in a condition, if that holds where it is 1 and not where it is 2."""
    if isinstance(condition, int) or len(condition.variables) != 1:
        return None
    [source] = condition.variables
    is_held = source.is_size and at(condition, 1) and not at(condition, 2)
    return variable(source) if is_held else None


def note_pin(notes: Notes, dynamic: Size, fixed: int, condition: Dim, operands: str) -> bool:
    """Whether `condition`, which holds where `dynamic` is `fixed`, can hold at all."""
    from onnxlint.symbolic import periods

    if variables_in(condition) != dynamic.variables:
        condition = Size.equal(dynamic, fixed)
    found = periods.stretches((condition,)) if len(variables_in(condition)) == 1 else None
    if found is None:
        if grows(dynamic):
            message = f"on {operands} works only when {dynamic} is {fixed}"
            notes.observe(Topic.PINNED_SIZE, message, TRACED, about=(dynamic,))
        return True
    if any(each.stop == LARGEST and each.pattern.any() for each in found):
        return True  # A least size, or a multiple, is no pin.
    values = list(islice(periods.members(found), _MOST_VALUES))
    values = [each for each in values if each] or values  # An empty input is no way out.
    if 0 < len(values) < _MOST_VALUES:
        runs = [[n for _, n in run] for _, run in groupby(enumerate(values), lambda p: p[1] - p[0])]
        words = (f"from {run[0]} to {run[-1]}" if run[1:] else run[0] for run in runs)
        message = f"on {operands} works only when {min(dynamic.variables)} is {listed(words, 'or')}"
        notes.observe(Topic.PINNED_SIZE, message, TRACED, None, None, (dynamic,), frozenset(values))
    return bool(values)
