"""Paths of a developer's machine that were left in the file."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from onnxlint import Context, FixContext, Graph, Model, Node, rule
from onnxlint.phrases import quoted
from onnxlint.reading.strings import text
from onnxlint.rules import edits

# An absolute path in a home folder, or of a Python file. Only what follows a space or a quote
# counts, which leaves out URLs and module paths. It ends at any mark that may separate fields.
_ENDS = r"""\s"'(),;:|=<>\[\]{}"""
_PATH = rf"""(?x)(?<![^\s"'(=;|])(?:
        (?:/home/|/Users/|/root/)[^{_ENDS}\\]+
      | [A-Za-z]:[\\/]+Users[\\/][^{_ENDS}]+(?:\ [^{_ENDS}/\\]+\\[^{_ENDS}]+)*  # "Ada King"
      | /[^{_ENDS}\\]{{1,1000}}\.py\b
      | [A-Za-z]:\\[^{_ENDS}]{{1,1000}}\.py\b
    )"""
_STACK_TRACE = "pkg.torch.onnx.stack_trace"  # It quotes lines of code, too.
_STRIPPED = "<stripped>"  # `index.source` takes no path that starts with "<" for the user's code.
_HOME = r"(?:/home|(?:[A-Za-z]:)?[\\/]+Users)[\\/]+[^\\/]+[\\/]*"


@rule("developer-paths", on=Model, family="hygiene", severity="info", default=False)
def developer_paths(model: Model, ctx: Context) -> None:
    """A doc string or a metadata value holds a path from a developer's machine.

    PyTorch records a stack trace on each node, with user names, folders and lines of code. onnxlint
    uses it to point at your source, so keep it while you develop, and strip it before you publish.
    As every such export has them, the rule is off until you select it:
    `onnxlint fix model.onnx -o public.onnx --select developer-paths`.
    """
    hint = "strip such paths before you publish the model"
    for subject, texts in _free_texts(model):
        if found := next(filter(None, (re.search(_PATH, text(raw)) for raw in texts)), None):
            message = f"the file gives away the path {quoted(found[0])}"
            ctx.report(subject, message, hint=hint, group="all")


@developer_paths.fix(partial=True, order=edits.LAST)
def strip_paths(subjects: Sequence[Model | Graph | Node | str], ctx: FixContext) -> None:
    """Removes stack traces, and the folders from other paths that callers cannot read."""

    def strip_exposed(place: Model | Graph | Node | str, message: Any, field: str) -> None:
        # What looks like a path may be a label or a route, as "/home/office/table.n.01" is.
        if not ctx.unsafe and re.search(_PATH, text(getattr(message, field))):
            ctx.left(place, "callers can read it through the runtime; --unsafe strips it")
        elif ctx.unsafe and _strip(message, field):
            ctx.changed(place, "stripped the paths")

    locations = set(subjects)
    for entry in ctx.model.proto.metadata_props:
        if (location := f"metadata[{text(entry.key)}]") in locations:
            strip_exposed(location, entry, "value")
    for subject in subjects:
        if isinstance(subject, str):
            continue
        proto: Any = subject.proto
        stripped = False
        if isinstance(subject, Model) or subject is ctx.model.graph:
            strip_exposed(subject, proto, "doc_string")
        else:
            stripped = _strip(proto, "doc_string")
        entries = () if isinstance(subject, Model) else proto.metadata_props
        if traces := [entry for entry in entries if entry.key == _STACK_TRACE]:
            edits.remove(entries, traces)
            ctx.changed(subject, "removed the stack trace")
        for entry in entries:
            stripped |= _strip(entry, "value")
        if stripped:
            ctx.changed(subject, "stripped the paths")


def _strip(message: Any, field: str) -> bool:
    stripped, count = re.subn(_PATH, _stand_in, edits.exact_text(getattr(message, field)))
    if count:
        edits.set_text(message, field, stripped)
    return count > 0


def _stand_in(match: re.Match[str]) -> str:
    """The file's name is kept, unless it is the user's."""
    path = match[0].rstrip("\\")  # In JSON, those escape the quote that follows.
    escapes = match[0][len(path) :]
    if re.fullmatch(_HOME, path):
        return _STRIPPED + escapes
    name = re.split("/" if path.startswith("/") else r"[\\/]", path)[-1]
    return f"{_STRIPPED}/{name}{escapes}"


def _free_texts(model: Model) -> Iterator[tuple[Model | Graph | Node | str, list[str]]]:
    """Each part of the model, with its doc string and the values of its metadata."""
    yield model, [model.proto.doc_string]
    yield from ((f"metadata[{key}]", [value]) for key, value in model.metadata.items())
    for graph in model.stored_graphs:
        parts: tuple[Graph | Node, ...] = (graph, *graph.nodes)
        for part in parts:
            yield part, [part.proto.doc_string, *(e.value for e in part.proto.metadata_props)]
