"""How fixes edit protos in place, so that all else in them is kept, unknown fields too."""

from collections.abc import Callable, Container, Iterable
from itertools import count
from typing import Any

from onnx import AttributeProto

from onnxlint import Context, FixContext, Graph, Model, Node, Tensor
from onnxlint.reading.strings import text
from onnxlint.rules.wiring import is_miswired

# When a fix runs. What is about to go is not worth mending, and what stays decides the IR version.
REMOVAL, STRUCTURE, LAST = -2, -1, 1


def remove_where(entries: Any, is_unwanted: Callable[[Any], bool]) -> None:
    """Sorts first, since deleting from a repeated field one by one takes quadratic time."""
    if unwanted := sum(map(is_unwanted, entries)):
        entries.sort(key=is_unwanted)
        del entries[-unwanted:]


def remove(entries: Any, unwanted: Iterable[Any]) -> None:
    """By identity: equal messages may be two different parts of a model."""
    held = {id(each): each for each in unwanted}
    remove_where(entries, lambda entry: id(entry) in held)


def hidden_use(model: Model) -> str | None:
    """Why what looks unused may be needed all the same, so that no fix removes it."""
    if model.has_unindexed_graphs:
        return "a graph that is not checked, such as one for training, may use it"
    if not model.is_sound or model.cached(is_miswired):
        return "a faulty node or connection may be meant to use it; mend that first"
    return None


def sees_every_use(ctx: FixContext) -> bool:
    """Whether what looks unused can go. If not, this says why it is left."""
    if reason := ctx.model.cached(hidden_use):
        ctx.left(ctx.model, reason)
    return not reason


def report_unused(ctx: Context, subject: Graph | Node | Tensor | str, said: str, hint: str) -> None:
    ctx.report(subject, said, hint=hint, group="all", fixable=not ctx.cached(hidden_use))


def undeclare(graph: Graph, names: Container[str]) -> None:
    remove_where(graph.proto.value_info, lambda info: text(info.name) in names)


def exact_text(field: str | bytes) -> str:
    """A string field as text that `set_text` turns into the same bytes again."""
    return field if isinstance(field, str) else field.decode("utf-8", "surrogateescape")


def set_text(message: Any, field: str, content: str) -> None:
    """Protobuf parses strings that are not UTF-8, but refuses to assign them."""
    encoded = content.encode("utf-8", "surrogateescape")
    tag = message.DESCRIPTOR.fields_by_name[field].number << 3 | 2  # One byte, up to field 15.
    message.MergeFromString(bytes([tag]) + AttributeProto(s=encoded).SerializeToString()[1:])


class Namer:
    """Makes names that are not taken."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self._numbers: dict[str, count[int]] = {}

    def fresh(self, stem: str) -> str:
        name, numbers = stem, self._numbers.setdefault(stem, count(1))
        while name in self._taken:
            name = f"{stem}_{next(numbers)}"
        self._taken.add(name)
        return name
