"""Paths of a developer's machine in a model's free text."""

import re
from collections.abc import Iterator
from typing import Any

from onnxlint.index.graph import Graph, Node
from onnxlint.index.model import Model
from onnxlint.reading.strings import text

# An absolute path in a home folder, or of a Python file. Only what follows a space or a quote
# counts, which leaves out URLs and module paths. It ends at any mark that may separate fields.
_ENDS = r"""\s"'(),;:|=<>\[\]{}"""
DEVELOPER_PATH = re.compile(
    rf"""(?<![^\s"'(=;|])(?:
        (?:/home/|/Users/|/root/)[^{_ENDS}\\]+
      | [A-Za-z]:[\\/]+Users[\\/][^{_ENDS}]+(?:\ [^{_ENDS}/\\]+\\[^{_ENDS}]+)*  # "Ada King"
      | /[^{_ENDS}\\]{{1,1000}}\.py\b
      | [A-Za-z]:\\[^{_ENDS}]{{1,1000}}\.py\b
    )""",
    re.VERBOSE,
)


def developer_paths(model: Model) -> Iterator[tuple[Model | Graph | Node | str, str]]:
    """Each part of the model whose doc string or metadata has such a path, and its first."""
    if found := DEVELOPER_PATH.search(text(model.proto.doc_string)):
        yield model, found[0]
    for key, value in model.metadata.items():
        if found := DEVELOPER_PATH.search(value):
            yield f"metadata[{key}]", found[0]
    for graph in model.stored_graphs:
        parts: tuple[Graph | Node, ...] = (graph, *graph.nodes)
        for part in parts:
            proto = part.proto
            if (proto.doc_string or proto.metadata_props) and (path := _first_path(proto)):
                yield part, path


def _first_path(proto: Any) -> str | None:
    for free_text in (proto.doc_string, *(entry.value for entry in proto.metadata_props)):
        if found := DEVELOPER_PATH.search(text(free_text)):
            return found[0]
    return None
