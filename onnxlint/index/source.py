"""Finding the code that made a node, in what PyTorch's exporters record on it."""

import ast
import re
import warnings
from dataclasses import dataclass
from typing import ClassVar

from onnx import NodeProto

from onnxlint.reading.strings import text

# The torch.export-based exporter writes a Python traceback, with the innermost frame last. The
# TorchScript-based one writes a single frame of this form for scripted code.
_TRACEBACK_FRAME = r'(?m)^ *File "([^"\n]+)", line ([1-9]\d{0,8})\b'
# For traced code it writes `path(line): function`, with the innermost frame first.
_TRACED_FRAME = r"(?m)^(\S[^\n]*)\(([1-9]\d{0,8})\): \S+\r?$"
# Installed packages, the standard library, generated code, and frames that torch's passes make up.
_NOT_THE_USERS = r"(?:^|/)(?:site|dist)-packages/|/lib/python\d|^<|^torch/"
_NO_MODULE = "_empty_nn_module_stack_from_metadata_hook"  # The scope that those passes make up.
_LONGEST_SCOPES = 10_000


@dataclass(frozen=True)
class Source:
    """A line of the model's code or, where none is recorded, the path of its module."""

    file: str | None = None
    line: int | None = None
    module: str | None = None
    is_companion: ClassVar[bool] = False

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.file else f"module {self.module}"


class CompanionLine(Source):
    """A line of a file beside the model. Its path is one of this run, and not the exporter's."""

    is_companion = True


def source_of(node: NodeProto) -> Source | None:
    """The innermost frame outside installed packages, else the module path."""
    recorded = {entry.key: text(entry.value) for entry in node.metadata_props}
    trace = recorded.get("pkg.torch.onnx.stack_trace") or text(node.doc_string)
    for file, line in re.findall(_TRACEBACK_FRAME, trace)[::-1] or re.findall(_TRACED_FRAME, trace):
        if not re.search(_NOT_THE_USERS, file.replace("\\", "/")):
            return Source(file, int(line))
    module = _module_path(recorded.get("pkg.torch.onnx.name_scopes", "[]"))
    return Source(module=module) if module else None


def _module_path(name_scopes: str) -> str | None:
    """The scopes run from the root module ("") to the innermost, and end with the node's name."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Python would remark on an odd escape.
            scopes = ast.literal_eval(name_scopes[:_LONGEST_SCOPES])
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
    match scopes:
        case [*_, str(module), _] if module != _NO_MODULE:
            return module
    return None
