"""Names as the tools that generate code from a model see them."""

import re
from collections.abc import Iterator

from onnxlint.index.graph import Graph, Value


def is_c_identifier(name: str) -> bool:
    return name.isascii() and name.isidentifier()


def as_identifier(name: str) -> str:
    """`::`, `.` and `/` become `_`, and a leading digit gets one before it."""
    return re.sub(r"::|[./]|^(?=[0-9])", "_", name)


def collisions(graph: Graph) -> Iterator[tuple[Value, Value]]:
    """Each value whose name becomes the identifier of an earlier one, with that one."""
    first: dict[str, Value] = {}
    for value in graph.values.values():
        if (earlier := first.setdefault(as_identifier(value.name), value)) is not value:
            yield value, earlier
