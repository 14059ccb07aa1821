"""Taking the paths of a developer's machine out of doc strings and metadata."""

import re
from collections.abc import Iterator
from typing import Any

from onnxlint.analysis.developer_paths import DEVELOPER_PATH
from onnxlint.fixes import edits
from onnxlint.fixes.repair import Changed, Job, Left, Note
from onnxlint.index.model import Model
from onnxlint.reading.strings import text

_STACK_TRACE = "pkg.torch.onnx.stack_trace"  # It quotes lines of code, too.
_STRIPPED = "<stripped>"  # `index.source` takes no path that starts with "<" for the user's code.
_FILE = re.compile(r"[^\\/]\.\w+\W*$")
_HOME = re.compile(r"(?:/home|(?:[A-Za-z]:)?[\\/]+Users)[\\/]+[^\\/]+[\\/]*")


def strip_paths(job: Job) -> Iterator[Note]:
    locations = set(job.subjects(str))
    for entry in job.model.proto.metadata_props:
        if (location := f"metadata[{text(entry.key)}]") not in locations:
            continue
        # "/home/settings" is as likely a label or a route, which an application reads.
        if not job.unsafe and not all(map(_FILE.search, DEVELOPER_PATH.findall(text(entry.value)))):
            yield Left(location, "it may be data, as it names no file; --unsafe strips it")
        elif _strip(entry, "value"):
            yield Changed(location, "stripped the paths")
    for subject in dict.fromkeys(report.subject for report in job.reports):
        if isinstance(subject, str):
            continue
        proto: Any = subject.proto
        stripped = _strip(proto, "doc_string")
        entries = () if isinstance(subject, Model) else proto.metadata_props
        if traces := [entry for entry in entries if entry.key == _STACK_TRACE]:
            edits.remove(entries, traces)
            yield Changed(subject.location, "removed the stack trace")
        for entry in entries:
            stripped |= _strip(entry, "value")
        if stripped:
            yield Changed(subject.location, "stripped the paths")


def _strip(message: Any, field: str) -> bool:
    stripped, count = DEVELOPER_PATH.subn(_stand_in, edits.exact_text(getattr(message, field)))
    if count:
        edits.set_text(message, field, stripped)
    return count > 0


def _stand_in(match: re.Match[str]) -> str:
    """The file's name is kept, unless it is the user's."""
    path = match[0].rstrip("\\")  # In JSON, those escape the quote that follows.
    escapes = match[0][len(path) :]
    if _HOME.fullmatch(path):
        return _STRIPPED + escapes
    name = re.split("/" if path.startswith("/") else r"[\\/]", path)[-1]
    return f"{_STRIPPED}/{name}{escapes}"
