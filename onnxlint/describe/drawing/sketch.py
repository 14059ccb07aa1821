"""A small picture of one node or value between its neighbours, laid out without Graphviz."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple
from unicodedata import east_asian_width

from onnxlint.describe.drawing.labels import label, small_contents, type_label
from onnxlint.describe.neighbourhood import makers
from onnxlint.index.graph import Node, Value

_MOST_NEIGHBOURS = 6  # On each side.
_NAME_WIDTH, _TYPE_WIDTH = 22, 32  # In characters.

# In pixels, for the 11 px monospace font of the report's style sheet.
_CHARACTER = 6.7
_PADDING, _GAP, _BOX_HEIGHT, _ARROW_HEIGHT = 10, 12, 38, 52


class Shape(NamedTuple):
    kind: str  # "centre", "node", "port", "weight", "undefined" or "elsewhere".
    title: str
    caption: str
    x: int = 0  # Of its middle.
    y: int = 0  # Of its top.
    width: int = 0
    height: int = _BOX_HEIGHT


class Link(NamedTuple):
    """An arrow that points straight down, with a label across its middle."""

    label: str
    x: int
    top: int
    bottom: int


class Sketch(NamedTuple):
    width: int
    height: int
    shapes: Sequence[Shape]
    links: Sequence[Link]
    description: str  # For those who cannot see it.


_Neighbour = tuple[Shape, str]  # And the label of its arrow.


def sketch(subject: Node | Value) -> Sketch:
    if isinstance(subject, Node):
        centre = _node_shape(subject)._replace(kind="centre")
        inputs = list(filter(None, subject.inputs))
        before = _some(((_origin(value), _type(value)) for value in inputs), len(inputs))
        outputs = list(filter(None, subject.outputs))
        readers = ((shape, _type(value)) for value in outputs for shape in _readers(value))
        after = _some(readers, sum(max(len(v.uses) + v.is_output, 1) for v in outputs))
    else:
        centre = Shape("centre", _name(subject.name), _type(subject) or _role(subject))
        producers = makers(subject)
        before = _some(((_node_shape(node), "") for node in producers), len(producers))
        after = _some(((_node_shape(node), "") for node in subject.uses), len(subject.uses))
    return _laid_out(before, centre, after)


def _some(neighbours: Iterator[_Neighbour], count: int) -> list[_Neighbour]:
    if count <= _MOST_NEIGHBOURS:
        return list(neighbours)
    rest = Shape("elsewhere", f"{count - _MOST_NEIGHBOURS + 1:,} more", "")
    return [*islice(neighbours, _MOST_NEIGHBOURS - 1), (rest, "")]


def _node_shape(node: Node) -> Shape:
    return Shape("node", _name(node.op_type), _name(node.name))


def _origin(value: Value) -> Shape:
    producer = value.producer
    if producer and producer.operator != "Constant":
        return _node_shape(producer)
    if not value.definitions:
        return Shape("undefined", _name(value.name), "undefined")
    if value.constant or value.initializer:
        elements, role = small_contents(value), "Constant" if producer else "initializer"
        return Shape("weight", _name(value.name), _name(f"= {elements}") if elements else role)
    return Shape("port", _name(value.name), _role(value))


def _readers(value: Value) -> Iterator[Shape]:
    if value.is_output:
        yield Shape("port", _name(value.name), "output")
    elif not value.uses:
        yield Shape("elsewhere", _name(value.name), "unused")
    yield from map(_node_shape, value.uses)


def _role(value: Value) -> str:
    if not value.definitions:
        return "undefined"
    if value.is_input or value.initializer:
        return "input" if value.is_input else "initializer"
    return "output" if value.is_output else "value"


def _name(text: str) -> str:
    return label(text, _NAME_WIDTH)


def _type(value: Value) -> str:
    return type_label(value, _TYPE_WIDTH)


def _laid_out(before: list[_Neighbour], centre: Shape, after: list[_Neighbour]) -> Sketch:
    """The centre is as wide as the rows above and below, so no arrow bends or crosses another."""
    width = max(_box_width(centre), *(_row_width(row) for row in (before, after)))
    step = _BOX_HEIGHT + _ARROW_HEIGHT
    middle = step if before else 0
    shapes = [centre._replace(x=width // 2, y=middle, width=width)]
    links = []
    for row, y, top in ((before, 0, _BOX_HEIGHT), (after, middle + step, middle + _BOX_HEIGHT)):
        left = (width - _row_width(row)) // 2
        for shape, words in row:
            column = _column_width(shape, words)
            x = left + column // 2
            shapes.append(shape._replace(x=x, y=y, width=_box_width(shape)))
            links.append(Link(words, x, top, top + _ARROW_HEIGHT))
            left += column + _GAP
    description = f"{centre.title} {centre.caption}".strip()
    for verb, row in (("after", before), ("before", after)):
        if row:
            description += f", {verb} " + " and ".join(f"{s.title} {t}".strip() for s, t in row)
    height = middle + _BOX_HEIGHT + (step if after else 0)
    return Sketch(width, height, shapes, links, description)


def _row_width(row: list[_Neighbour]) -> int:
    return sum(_column_width(*neighbour) + _GAP for neighbour in row) - _GAP


def _column_width(shape: Shape, words: str) -> int:
    return max(_box_width(shape), _text_width(words))


def _box_width(shape: Shape) -> int:
    return max(_text_width(shape.title), _text_width(shape.caption), 40) + 2 * _PADDING


def _text_width(text: str) -> int:
    return round(_CHARACTER * sum(2 if east_asian_width(each) in "WF" else 1 for each in text))
