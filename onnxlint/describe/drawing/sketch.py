"""A small picture of a node, value or weight: its neighbours, and the values between them."""

from collections.abc import Callable, Iterator, Sequence
from heapq import nsmallest
from itertools import islice
from typing import NamedTuple, TypeVar

from onnxlint.describe.drawing.labels import label, small_contents, type_label
from onnxlint.describe.neighbourhood import makers
from onnxlint.index.graph import Graph, Node, Value
from onnxlint.index.tensor import Tensor
from onnxlint.phrases import quoted

T = TypeVar("T")

_MOST_NEIGHBOURS = 6  # On each side.
_NAME_WIDTH, _TYPE_WIDTH, _TOOLTIP_WIDTH = 22, 32, 300  # In characters.


class Words(NamedTuple):
    shown: str = ""
    whole: str = ""  # Empty unless `shown` is cut.


class Box(NamedTuple):
    kind: str  # "centre", "node", "port", "weight", "undefined" or "elsewhere".
    title: Words
    caption: Words = Words()
    arrow: Sequence[Words] = ()  # The lines on the arrow between it and the centre.


class Sketch(NamedTuple):
    before: Sequence[Box]
    centre: Box
    after: Sequence[Box]


def sketch(subject: Node | Value | Tensor, message: str = "") -> Sketch:
    """Of too many neighbours, those that `message` names are the last to be left out."""
    if isinstance(subject, Tensor):
        owner = subject._owner
        if isinstance(owner, Graph) and subject.name in owner.values:
            return sketch(owner.values[subject.name], message)
        if isinstance(owner, Node):
            return sketch(owner, message)
        return Sketch((), Box("centre", _name(subject.name), _name(str(subject.type))), ())
    if isinstance(subject, Value):
        type_ = _type(subject)
        return Sketch(
            _some(makers(subject), _node_box, lambda node: quoted(node.name) in message),
            Box("centre", _name(subject.name), type_ if type_.shown else Words(_role(subject))),
            _some(subject.uses, _node_box, lambda node: quoted(node.name) in message),
        )
    inputs = list(filter(None, subject.inputs))
    readings = [pair for value in filter(None, subject.outputs) for pair in _readings(value)]
    return Sketch(
        _some(inputs, _origin, lambda value: quoted(value.name) in message),
        _node_box(subject)._replace(kind="centre"),
        _some(readings, lambda pair: _reader(*pair), lambda pair: quoted(pair[0].name) in message),
    )


def _some(items: Sequence[T], box: Callable[[T], Box], is_named: Callable[[T], bool]) -> list[Box]:
    if len(items) <= _MOST_NEIGHBOURS:
        return list(map(box, items))
    named = set(map(items.index, islice(filter(is_named, dict.fromkeys(items)), _MOST_NEIGHBOURS)))
    kept = nsmallest(_MOST_NEIGHBOURS - 1, range(len(items)), lambda at: at not in named)
    rest = Box("elsewhere", Words(f"{len(items) - len(kept):,} more"))
    return [*(box(items[at]) for at in sorted(kept)), rest]


def _node_box(node: Node, carried: Value | None = None) -> Box:
    arrow = (_name(carried.name), _type(carried)) if carried else ()
    return Box("node", _name(node.op_type), _name(node.name or f"#{node.index}"), arrow)


def _value_box(kind: str, value: Value, caption: str) -> Box:
    return Box(kind, _name(value.name), _name(caption), (_type(value),))


def _origin(value: Value) -> Box:
    producer = value.producer
    if producer and producer.operator != "Constant":
        return _node_box(producer, value)
    if not value.definitions:
        return _value_box("undefined", value, "undefined")
    if value.constant or value.initializer:
        elements, role = small_contents(value), "Constant" if producer else "initializer"
        return _value_box("weight", value, f"= {elements}" if elements else role)
    return _value_box("port", value, _role(value))


def _readings(value: Value) -> Iterator[tuple[Value, Node | None]]:
    if value.is_output or not value.uses:
        yield value, None
    yield from ((value, node) for node in value.uses)


def _reader(value: Value, node: Node | None) -> Box:
    if node:
        return _node_box(node, value)
    kind, caption = ("port", "output") if value.is_output else ("elsewhere", "unused")
    return _value_box(kind, value, caption)


def _role(value: Value) -> str:
    if not value.definitions:
        return "undefined"
    if value.is_input or value.initializer:
        return "input" if value.is_input else "initializer"
    return "output" if value.is_output else "value"


def _name(text: str) -> Words:
    return _cut(label(text, _NAME_WIDTH), label(text, _TOOLTIP_WIDTH))


def _type(value: Value) -> Words:
    return _cut(type_label(value, _TYPE_WIDTH), type_label(value, _TOOLTIP_WIDTH))


def _cut(shown: str, whole: str) -> Words:
    return Words(shown, "" if whole == shown else whole)
