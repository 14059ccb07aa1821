"""How two interfaces differ, and which of the differences break the callers of the old one.

The new model must accept all that the old one did and, given that, return what the old one did.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

from onnxlint.index.types import Dim, Type
from onnxlint.interface.change import Change, ChangeKind
from onnxlint.interface.metadata import pinned_changes
from onnxlint.interface.narrowing import requirement_changes
from onnxlint.interface.ports import Interface, Port, sizes
from onnxlint.phrases import listed, quoted, shortened

_Pair = tuple[Port, Port]


def interface_changes(old: Interface, new: Interface) -> list[Change]:
    inputs, outputs = _paired(old.inputs, new.inputs), _paired(old.outputs, new.outputs)
    fed = _FedSizes(inputs)
    return [
        *_changes("inputs", old.inputs, new.inputs, inputs, fed.why_refused),
        *_changes("outputs", old.outputs, new.outputs, outputs, fed.why_unexpected),
        *_label_changes(outputs),
        *requirement_changes(old, new),
        *pinned_changes(old.metadata, new.metadata),
    ]


def _paired(old: Sequence[Port], new: Sequence[Port]) -> list[_Pair]:
    """By name; a port whose name is gone is paired with a new name in its position."""
    old_names, by_name = {port.name for port in old}, {port.name: port for port in new}
    pairs = []
    for before, other in zip_longest(old, new[: len(old)]):
        if before.name in by_name:
            pairs.append((before, by_name[before.name]))
        elif other and other.name not in old_names and not (before.optional or other.optional):
            pairs.append((before, other))
    return pairs


def _changes(
    section: str,
    old: Sequence[Port],
    new: Sequence[Port],
    pairs: Sequence[_Pair],
    why_broken: Callable[[Port, Port], str | None],
) -> Iterator[Change]:
    def change(kind: ChangeKind, port: Port, was: str | None, now: str | None, said: str) -> Change:
        message = f"{section[:-1]} {quoted(port.name)} {said}"
        return Change(section, kind, port.name, was, now, message)

    kept, continued = {before for before, _ in pairs}, {after for _, after in pairs}
    for port in old:
        if port not in kept:
            removed = change("removed", port, _described(port), None, "was removed")
            # Inputs with a default are mostly weights, which come and go with each export.
            yield removed._replace(breaking=not port.optional)
    for before, after in pairs:
        if before.name != after.name:
            said = f"was renamed to {quoted(after.name)}"
            yield change("renamed", before, before.name, after.name, said)._replace(breaking=True)
        was, now, reason = _described(before), _described(after), why_broken(before, after)
        if reason or (before.type, before.optional) != (after.type, after.optional):
            said = f"is still {now}" if was == now else f"changed from {was} to {now}"
            changed = change("changed", after, was, now, f"{said}: {reason}" if reason else said)
            yield changed._replace(breaking=bool(reason))
    for port in new:
        if port not in continued:
            added = change("added", port, None, _described(port), f"{_described(port)} was added")
            yield added._replace(breaking=section == "inputs" and not port.optional)

    # Callers that go by position find each port where it was only if new ones come last.
    expected = [after for before, after in pairs if not before.optional]
    counted = set(new if section == "outputs" else expected)
    if [port for port in new if port in counted][: len(expected)] != expected:
        first, second = (tuple(port.name for port in ports) for ports in (old, new))
        message = (
            f"the order of the {section} changed from {listed(map(quoted, first))} "
            f"to {listed(map(quoted, second))}"
        )
        yield Change(section, "reordered", "", first, second, message, breaking=True)


def _label_changes(outputs: Sequence[_Pair]) -> Iterator[Change]:
    for before, after in outputs:
        was, now = before.labels, after.labels
        if was is None or was == now:
            continue
        labels = f"the class labels of output {quoted(after.name)}"
        if now is None:
            message = f"{labels} were {listed(map(quoted, was))}, and can no longer be found"
            yield Change("labels", "unknown", after.name, was, now, message, breaking=True)
            continue
        first = next(n for n, pair in enumerate(zip_longest(was, now)) if pair[0] != pair[1])
        old, new = (listed(map(quoted, names[first:]), most=4) or "none" for names in (was, now))
        message = f"{labels} changed{f' from class {first} on' * bool(first)}: {old} -> {new}"
        yield Change("labels", "changed", after.name, was, now, message, breaking=True)


class _FedSizes:
    """What each named size of the new inputs stands for, when an old caller feeds them."""

    def __init__(self, inputs: Sequence[_Pair]) -> None:
        self._fed: dict[Dim, Dim] = {}
        self._successors: dict[Dim, set[Dim]] = {}  # What stands where each old name stood.
        self._is_opened = False
        for before, after in inputs:
            for _, was, now in _axes(before, after):
                self._is_opened |= isinstance(was, int) and not isinstance(now, int)
                if was is not None and isinstance(now, str):
                    self._fed.setdefault(now, was)
                if isinstance(was, str):
                    self._successors.setdefault(was, set()).add(now)

    def why_refused(self, before: Port, after: Port) -> str | None:
        """Why the new input may not take what the old one did."""
        if before.optional and not after.optional:
            return "it can no longer be left out"
        accepted = after.type
        if accepted and accepted.kind == "optional" and not _is_optional(before.type):
            accepted = accepted.element
        if reason := _other_form(before.type, accepted):
            return reason
        if sizes(before.type) is None and sizes(accepted) is not None:
            return "it took any rank"
        for axis, was, now in _axes(before, after):
            if isinstance(now, int) and now != was:
                return f"axis {axis} must now be {now}"
            if was is not None and self._fed.get(now, was) != was:
                return f"axis {axis} must now equal the other sizes named {quoted(str(now))}"
        return None

    def why_unexpected(self, before: Port, after: Port) -> str | None:
        """Why the new output may not be what the old one was, for the same inputs."""
        if reason := _other_form(before.type, after.type):
            return reason
        if sizes(before.type) is not None and sizes(after.type) is None:
            return "its rank is no longer known"
        for axis, was, now in _axes(before, after):
            is_open = not isinstance(now, int) and now not in self._fed
            if isinstance(was, int):
                # An open size may well follow from an input that was opened.
                is_kept = self._is_opened if is_open else self._fed.get(now, now) == was
            else:
                # A size that followed an input still does, even if that input was narrowed.
                is_kept = is_open or now in self._successors.get(was, {now})
            if not is_kept:
                return f"axis {axis} is no longer {was}"
        return None


def _axes(before: Port, after: Port) -> Iterator[tuple[int, Dim, Dim]]:
    old, new = sizes(before.type), sizes(after.type)
    if old is not None and new is not None and len(old) == len(new):
        yield from zip(range(len(old)), old, new, strict=True)


def _other_form(old: Type | None, new: Type | None) -> str | None:
    """What differs besides sizes, as far as both types are known."""
    if old is None or new is None:
        return None
    if old.kind != new.kind:
        return "it is another kind of value"
    if old.dtype and new.dtype and old.dtype != new.dtype:
        return "its element type differs"
    if old.shape is not None and new.shape is not None and len(old.shape) != len(new.shape):
        return "its rank differs"
    return _other_form(old.element, new.element)


def _is_optional(type_: Type | None) -> bool:
    return type_ is not None and type_.kind == "optional"


def _described(port: Port) -> str:
    type_ = shortened(str(port.type or "?"), 400)
    return f"{type_} with a default" if port.optional and not _is_optional(port.type) else type_
