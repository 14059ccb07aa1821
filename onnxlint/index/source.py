"""Finding the code that made a node, in what PyTorch's exporters record on it."""

import ast
import re
from dataclasses import dataclass

from onnx import NodeProto

from onnxlint.reading.strings import text

# The torch.export-based exporter writes a Python traceback, with the innermost frame last.
_TRACEBACK_FRAME = re.compile(r'^\s*File "([^"\n]+)", line (\d{1,9})\b', re.MULTILINE)
# The TorchScript-based one writes `path(line): function`, with the innermost frame first.
_TRACED_FRAME = re.compile(r"^(\S[^\n]*)\((\d{1,9})\): \S+$", re.MULTILINE)
_NOT_THE_USERS = re.compile(r"[\\/](?:site|dist)-packages[\\/]|[\\/]lib[\\/]python\d|^<")


@dataclass(frozen=True)
class Source:
    """A line of the model's code or, where none is recorded, the path of its module."""

    file: str | None = None
    line: int | None = None
    module: str | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.file else self.module or ""


def source_of(node: NodeProto) -> Source | None:
    """The innermost frame outside installed packages, else the module path."""
    recorded = {entry.key: text(entry.value) for entry in node.metadata_props}
    trace = recorded.get("pkg.torch.onnx.stack_trace") or text(node.doc_string)
    for file, line in _TRACEBACK_FRAME.findall(trace)[::-1] or _TRACED_FRAME.findall(trace):
        if not _NOT_THE_USERS.search(file):
            return Source(file, int(line))
    module = _module_path(recorded.get("pkg.torch.onnx.name_scopes", "[]"))
    return Source(module=module) if module else None


def _module_path(name_scopes: str) -> str | None:
    """The scopes run from the root module ("") to the innermost, and end with the node's name."""
    try:
        return str(ast.literal_eval(name_scopes)[-2])
    except (ValueError, SyntaxError, TypeError, LookupError, MemoryError, RecursionError):
        return None
