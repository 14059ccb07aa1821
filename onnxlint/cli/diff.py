"""`onnxlint diff`."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from onnxlint.cli import options
from onnxlint.cli.output import show, show_json
from onnxlint.describe.diff import wording
from onnxlint.describe.diff.edits import Edits, edits_between
from onnxlint.describe.diff.outline import compare
from onnxlint.describe.diff.wording import Row, node_message, weight_message
from onnxlint.errors import Error, UnreadableModelError
from onnxlint.host.discovery import require_existing
from onnxlint.host.linter import load_plugins
from onnxlint.host.loading import Loader
from onnxlint.index.model import Model
from onnxlint.interface.change import Change
from onnxlint.phrases import counted, printable

_MOST_ROWS = 40  # Of nodes, and of weights.
_MOST_SECTION_BYTES = 7_000  # So that all sections fit into a comment on GitHub.
_FILE_SIZE = "size", "file_bytes"
_MARKS = {"added": "+", "removed": "-", "breaking": "-"}


@click.command("diff")
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
@click.option("--graph", is_flag=True, help="Also compare the nodes and the weights.")
@options.format_option("text", "json", "markdown")
@options.config_options
def command(old: Path, new: Path, graph: bool, format_name: str, **flags: Any) -> int:
    """Compare two models; exit 1 if NEW breaks the callers of OLD."""
    if str(old) == str(new) == "-":
        raise Error("only one of the two models can come from standard input")
    loader = Loader(load_plugins(options.settings_from(**flags)).operator)
    models = _load(old, loader), _load(new, loader)
    changes, edits = compare(*models), edits_between(*models) if graph else None
    if edits and not (edits.nodes or edits.weights or edits.unread_weights):
        # Then the size of the file only tells of longer or shorter names.
        changes = [change for change in changes if (change.section, change.name) != _FILE_SIZE]
    is_breaking = any(change.breaking for change in changes)
    if format_name == "json":
        document = {"old": old.as_posix(), "new": new.as_posix(), "breaking": is_breaking}
        show_json(document | _fields(changes, edits))
    else:
        render = _markdown if format_name == "markdown" else _text
        lines = render(_rows(changes, edits), list(_closing(changes, edits)))
        show("\n".join(map(printable, lines)))
    return int(is_breaking)


def _load(path: Path, loader: Loader) -> Model:
    try:
        return loader.load(require_existing(path))
    except UnreadableModelError as error:
        raise UnreadableModelError(f"{path}: {error}", error.hint) from None


def _fields(changes: Sequence[Change], edits: Edits | None) -> dict[str, Any]:
    entries = [change._asdict() for change in changes]
    if edits is None:
        return {"changes": entries}
    for node in edits.nodes:
        entry = Change("nodes", node.kind, node.operator, node.old, node.new, node_message(node))
        entries.append(entry._asdict() | {"differences": [d._asdict() for d in node.differences]})
    for weight in edits.weights:
        places = weight.old.location, weight.new.location
        entry = Change("weights", "changed", weight.new.name, *places, weight_message(weight))
        types = {"old_type": str(weight.old.type), "new_type": str(weight.new.type)}
        distance = weight.distance and weight.distance._asdict()
        entries.append(entry._asdict() | types | {"distance": distance})
    counts = {name: count for name, count in edits._asdict().items() if isinstance(count, int)}
    return {"changes": entries, "graph": counts}


def _rows(changes: Sequence[Change], edits: Edits | None) -> Iterator[Row]:
    for change in changes:
        yield Row(change.section, "breaking" if change.breaking else change.kind, change.message)
    if edits is None:
        return
    for rows in (list(wording.node_rows(edits.nodes)), list(wording.weight_rows(edits.weights))):
        yield from rows[:_MOST_ROWS]
        if more := rows[_MOST_ROWS:]:
            text = f"{counted(len(more), 'more row')}; --format json lists all"
            yield Row(more[0].section, "and", text)


def _closing(changes: Sequence[Change], edits: Edits | None) -> Iterator[str]:
    breaks = sum(change.breaking for change in changes)
    if count := len(changes) + (len(edits.nodes) + len(edits.weights) if edits else 0):
        yield f"{counted(count, 'change')}, {f'{breaks:,}' if breaks else 'none'} breaking"
    elif edits:
        yield "No changes found" if edits.unread_weights else "No changes"
    else:
        yield "No changes to inputs, outputs, opsets, metadata, operators or size"
        yield "--graph also compares the nodes and the weights"
    if edits:
        yield from wording.totals(edits)


def _text(rows: Iterator[Row], closing: Sequence[str]) -> Iterator[str]:
    for section, members in groupby(rows, key=lambda row: row.section):
        yield section
        for row in members:
            # No line starts with a model's text, which a CI log might take for a command.
            yield f"  {row.kind:8}  {row.text}"
            yield from (f"{'':12}  {note}" for note in row.notes)
        yield ""
    yield from closing


def _markdown(rows: Iterator[Row], closing: Sequence[str]) -> Iterator[str]:
    """A model's text is inside a fence, and never at the start of a line, where it could end it."""
    yield from ("## onnxlint diff", "", " ".join(f"{line}." for line in closing))
    for section, members in groupby(rows, key=lambda row: row.section):
        yield from ("", f"### {section.capitalize()}", "", "```diff")
        room = _MOST_SECTION_BYTES
        for row in members:
            lines = [f"{_MARKS.get(row.kind, '!')} {row.kind:8}  {row.text}"]
            lines += [f"{'':12}  {note}" for note in row.notes]
            if (room := room - sum(len(printable(line).encode()) + 1 for line in lines)) < 0:
                yield "# and more; --format json lists all"
                break
            yield from lines
        yield "```"
