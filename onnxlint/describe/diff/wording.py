"""Edits in words, with the repeats across layers folded into one row."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from onnxlint.describe.diff.edits import Difference, Edits, NodeEdit, WeightEdit
from onnxlint.phrases import counted, shortened

GRAPH_ADVICE = "--graph also compares the nodes and the weights"

_NUMBER = re.compile(r"(\d{1,9})")
_WIDTH = 200
_MOST_PATTERNS = 3


class Row(NamedTuple):
    section: str
    kind: str
    text: str
    notes: Sequence[str] = ()  # Where.


def totals(edits: Edits) -> Iterator[str]:
    same = f"{counted(edits.same_nodes, 'node')} and {counted(edits.same_weights, 'weight')}"
    yield f"The same in both: {same}"
    if edits.retyped_nodes:
        yield f"Of those nodes, {edits.retyped_nodes:,} now give another type or shape"
    if edits.unread_weights:
        yield unread(edits.unread_weights)


def unread(weights: int) -> str:
    return f"Not compared, as the data cannot be read: {counted(weights, 'weight')}"


def breaking(count: int) -> str:
    return f"{count:,} breaking" if count else "none breaking"


def node_message(edit: NodeEdit, in_full: bool = True) -> str:
    """Unless `in_full`, without what differs from one layer to the next."""
    parts = [_difference(difference, in_full) for difference in edit.differences]
    operator = shortened(edit.operator, _WIDTH)
    if edit.differences and edit.differences[0].what == "operator":
        return "; ".join(parts)
    return f"{operator}: {'; '.join(parts)}" if parts else operator


def weight_message(edit: WeightEdit) -> str:
    return ": ".join(filter(None, (_weight_form(edit), _weight_amount(edit))))


def _difference(difference: Difference, in_full: bool) -> str:
    what, name, old, new = difference
    if not in_full and what == "operand" and old and new:
        return f"{name} comes from elsewhere"
    sides = (list(side) if type(side) is tuple else side for side in (old, new))
    was, now = ("none" if side is None else shortened(str(side), _WIDTH) for side in sides)
    return f"{shortened(name, _WIDTH)} {was} -> {now}".lstrip()


def node_rows(edits: Sequence[NodeEdit]) -> Iterator[Row]:
    groups = defaultdict(list)
    for edit in edits:
        causes = tuple(cause for cause in edit.differences if cause.what != "type")
        alike = edit._replace(differences=causes or edit.differences)
        groups[edit.kind, node_message(alike, in_full=False)].append(edit)
    for (kind, message), members in groups.items():
        first, places = members[0], _folded([edit.new or edit.old or "" for edit in members])
        if members[1:]:
            is_uniform = len({edit.differences for edit in members}) == 1
            message = node_message(first) if is_uniform else message
            yield Row("nodes", kind, f"{len(members):,} x {message}", places)
        else:
            after = [f"after {shortened(first.after, _WIDTH)}"] if first.after else []
            yield Row("nodes", kind, node_message(first), [*places, *after])


def weight_rows(edits: Sequence[WeightEdit]) -> Iterator[Row]:
    """The largest change first, so that one spoiled tensor stands out among many."""
    groups = defaultdict(list)
    for edit in sorted(edits, key=_gravity, reverse=True):
        alike = repr(edit.values) if edit.values else _NUMBER.sub("", edit.new.location)
        groups[_weight_form(edit), _state(edit), alike].append(edit)
    for (form, state, _), members in groups.items():
        worst, places = members[0], _folded([edit.new.location for edit in members])
        text = f"{len(members):,} x {form}"
        if not members[1:]:
            text = weight_message(worst)
        elif worst.distance and not worst.values and not state:
            places += [f"most at {shortened(worst.new.location, _WIDTH)}: {_weight_amount(worst)}"]
        elif change := state or _weight_amount(worst):
            text += f": {change}"
        yield Row("weights", "changed", text, places)


def _gravity(edit: WeightEdit) -> tuple[bool, float]:
    relative = edit.distance.relative if edit.distance else None
    return bool(_state(edit)), float("inf") if relative is None else relative


def _weight_form(edit: WeightEdit) -> str:
    old, new = edit.old.type, edit.new.type
    return shortened(f"{old}{'' if old == new else f' -> {new}'}, {edit.reader}", _WIDTH)


def _state(edit: WeightEdit) -> str:
    """What is plainly wrong with the new tensor, and was not with the old."""
    if edit.values or not (edit.distance and edit.distance.differing):
        return ""
    was, now = edit.old.statistics, edit.new.statistics
    if was.is_finite and not now.is_finite:
        return "now holds NaN or infinity"
    return "now all zeros" if now.is_finite and not now.peak else ""


def _weight_amount(edit: WeightEdit) -> str:
    if edit.values:
        old, new = edit.values
        return "the same values" if repr(old) == repr(new) else f"{old!r} -> {new!r}"
    if edit.distance is None:
        return "other elements" if edit.old.type == edit.new.type else ""
    elements, differing, largest, relative = edit.distance
    if not differing:
        return "the same values"
    amount = f"{differing:,} of {elements:,} differ"
    if largest:
        amount += f", by up to {largest:.3g}"
        amount += "" if relative is None else f" (relative error {relative:.3g})"
    return "; ".join(filter(None, (_state(edit), amount)))


def _folded(locations: Sequence[str]) -> list[str]:
    """`layer.0/fc`, `layer.1/fc` and `layer.2/fc` as `layer.{0..2}/fc`."""
    patterns = defaultdict(list)
    for location in locations:
        parts = _NUMBER.split(location)
        patterns[tuple(parts[::2])].append(parts)
    shown = list(patterns.values())[:_MOST_PATTERNS]
    spelt = ("".join(map(_choices, zip(*alike, strict=True))) for alike in shown)
    lines = [f"at {shortened(pattern, _WIDTH)}" for pattern in spelt]
    others = len(locations) - sum(map(len, shown))
    return [*lines, f"and {others:,} more"] if others else lines


def _choices(column: Sequence[str]) -> str:
    if len(set(column)) == 1:
        return column[0]
    numbers = sorted(set(map(int, column)))
    if numbers[2:] and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"{{{numbers[0]}..{numbers[-1]}}}"
    return f"{{{','.join(map(str, numbers[:6]))}{',...' if numbers[6:] else ''}}}"
