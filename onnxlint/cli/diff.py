"""`onnxlint diff`."""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from onnxlint.cli import options
from onnxlint.cli.output import complain, show, show_json
from onnxlint.describe.diff import folders
from onnxlint.describe.diff.comparison import Comparison
from onnxlint.describe.diff.folders import Pairing
from onnxlint.describe.diff.wording import Row
from onnxlint.errors import Error, UnreadableModelError
from onnxlint.host.discovery import require_existing, search
from onnxlint.host.linter import load_plugins
from onnxlint.host.loading import Loader
from onnxlint.host.patterns import PathPatterns
from onnxlint.index.model import Model
from onnxlint.phrases import printable

_MOST_SECTION_BYTES = 7_000  # So that all sections fit into a comment on GitHub.
_MOST_DETAIL_BYTES = 49_000  # The same, for all the models of a folder together.
_MARKS = {"added": "+", "removed": "-", "breaking": "-", "model": "#"}


@click.command("diff")
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
@click.option("--graph", is_flag=True, help="Also compare the nodes and the weights.")
@options.format_option("text", "json", "markdown")
@options.config_options
def command(old: Path, new: Path, graph: bool, format_name: str, **flags: Any) -> int:
    """Compare two models or folders; exit 1 if NEW breaks the callers of OLD."""
    if str(old) == str(new) == "-":
        raise Error("only one of the two models can come from standard input")
    old_is_folder, new_is_folder = (os.path.isdir(require_existing(path)) for path in (old, new))
    if old_is_folder != new_is_folder:
        folder, file = (old, new) if old_is_folder else (new, old)
        raise Error(f"{folder} is a folder and {file} is not; give two models or two folders")
    loader = Loader(load_plugins(options.settings_from(**flags)).operator)
    compare = _compare_folders if old_is_folder else _compare_models
    return compare(old, new, loader, graph, format_name)


def _compare_models(old: Path, new: Path, loader: Loader, graph: bool, format_name: str) -> int:
    comparison = Comparison.of(_load(old, loader), _load(new, loader), graph)
    is_breaking = comparison.breaks > 0
    if format_name == "json":
        show_json(_heading(old, new, is_breaking) | comparison.fields())
    else:
        render = _markdown if format_name == "markdown" else _text
        _show_lines(render(comparison.rows(), comparison.closing()))
    return int(is_breaking)


def _compare_folders(old: Path, new: Path, loader: Loader, graph: bool, format_name: str) -> int:
    pairings = list(_pairings(old, new, loader, graph))
    is_breaking = any(pairing.is_breaking for pairing in pairings)
    changed = [pairing for pairing in pairings if pairing.kind == "changed"]
    overview, closing = folders.overview(pairings), folders.closing(pairings, graph)
    if format_name == "json":
        models = [pairing.fields() for pairing in pairings]
        show_json(_heading(old, new, is_breaking) | {"models": models})
    elif format_name == "markdown":
        _show_lines([*_markdown(overview, closing), *_markdown_details(changed)])
    else:
        _show_lines([*_text_details(changed), *_text(overview, closing)])
    return 2 if any(pairing.kind == "unreadable" for pairing in pairings) else int(is_breaking)


def _pairings(old: Path, new: Path, loader: Loader, graph: bool) -> Iterator[Pairing]:
    before, after = _models_in(old), _models_in(new)
    if not before:
        raise Error(f"found no .onnx file in {old}")
    for path in sorted(before | after):
        if path not in before or path not in after:
            yield Pairing(path, "added" if path in after else "removed")
            continue
        try:
            comparison = Comparison.of(_load(old / path, loader), _load(new / path, loader), graph)
        except UnreadableModelError as error:
            complain(error)
            yield Pairing(path, "unreadable")
        else:
            yield Pairing(path, "changed" if comparison.total else "same", comparison)


def _models_in(folder: Path) -> set[str]:
    """Nothing is excluded: a pattern that fits one of the folders would hide all of its models."""
    found = search(folder, PathPatterns((), folder))
    return {path.relative_to(folder).as_posix() for path in found}


def _load(path: Path, loader: Loader) -> Model:
    try:
        return loader.load(path)
    except UnreadableModelError as error:
        raise UnreadableModelError(f"{path}: {error}", error.hint) from None


def _heading(old: Path, new: Path, is_breaking: bool) -> dict[str, Any]:
    return {"old": old.as_posix(), "new": new.as_posix(), "breaking": is_breaking}


def _show_lines(lines: Iterable[str]) -> None:
    show("\n".join(map(printable, lines)))


def _text(rows: Iterable[Row], closing: Iterable[str]) -> Iterator[str]:
    for section, members in groupby(rows, key=lambda row: row.section):
        yield section
        for row in members:
            # No line starts with a model's text, which a CI log might take for a command.
            yield f"  {row.kind:8}  {row.text}"
            yield from (f"{'':12}  {note}" for note in row.notes)
        yield ""
    yield from closing


def _text_details(changed: Iterable[Pairing]) -> Iterator[str]:
    for path, _, comparison in changed:
        rows = (row._replace(section=f"{row.section} of {path}") for row in comparison.rows())
        yield from _text(rows, ())


def _markdown(rows: Iterable[Row], closing: Iterable[str]) -> Iterator[str]:
    yield from ("## onnxlint diff", "", " ".join(f"{line}." for line in closing))
    for section, members in groupby(rows, key=lambda row: row.section):
        yield from _fenced(section, members, _MOST_SECTION_BYTES)


def _markdown_details(changed: Iterable[Pairing]) -> Iterator[str]:
    rows = []
    for path, _, comparison in sorted(changed, key=lambda pairing: not pairing.is_breaking):
        rows.append(Row("changes", "model", path))
        rows += (row._replace(text=f"{row.section}: {row.text}") for row in comparison.rows())
    if rows:
        yield from _fenced("changes", rows, _MOST_DETAIL_BYTES)


def _fenced(title: str, rows: Iterable[Row], room: int) -> Iterator[str]:
    """A model's text is inside a fence, and never at the start of a line, where it could end it."""
    yield from ("", f"### {title.capitalize()}", "", "```diff")
    for row in rows:
        lines = [f"{_MARKS.get(row.kind, '!')} {row.kind:8}  {row.text}"]
        lines += [f"{'':12}  {note}" for note in row.notes]
        if (room := room - sum(len(printable(line).encode()) + 1 for line in lines)) < 0:
            yield "# and more; --format json lists all"
            break
        yield from lines
    yield "```"
