"""Tables of plain text, and their layout on a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TextIO

from onnxlint.phrases import printable
from onnxlint.styles import painter

_WIDEST_ALIGNED = 48  # One long name should not push all the other rows aside.


class Table(NamedTuple):
    title: str
    rows: Sequence[Sequence[str]]
    figures: tuple[int, ...] = ()  # The columns that are aligned to the right.
    note: str = ""


def write_tables(tables: Iterable[Table], out: TextIO) -> None:
    paint = painter(out)
    for position, table in enumerate(tables):
        if position:
            print(file=out)
        print(paint(table.title, bold=True), file=out)
        for line in aligned(table):
            print(f"  {line}".rstrip(), file=out)


def aligned(table: Table) -> Iterator[str]:
    from rich.cells import cell_len  # A Chinese character takes two columns.

    rows = [list(map(printable, row)) for row in table.rows]
    widths = [
        max((length for length in map(cell_len, column) if length <= _WIDEST_ALIGNED), default=0)
        for column in zip(*rows, strict=True)
    ]
    for row in rows:
        cells = []
        for column, (cell, width) in enumerate(zip(row, widths, strict=True)):
            padding = " " * (width - cell_len(cell))
            cells.append(padding + cell if column in table.figures else cell + padding)
        yield "  ".join(filter(None, cells))
    if table.note:
        yield printable(table.note)
