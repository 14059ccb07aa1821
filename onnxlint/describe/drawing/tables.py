"""Tables of plain text, and their layout on a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TextIO

from onnxlint.phrases import printable
from onnxlint.styles import painter

_WIDEST_ALIGNED = 100  # One huge name should not push all the other rows aside.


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

    def width_of(column: int) -> int:
        """Text that ends its row needs no room before the next column."""
        cells = (row[column] for row in rows if column in table.figures or any(row[column + 1 :]))
        return max((n for n in map(cell_len, cells) if n <= _WIDEST_ALIGNED), default=0)

    widths = [width_of(column) for column in range(len(rows[0]) if rows else 0)]
    for row in rows:
        cells = []
        for column, (cell, width) in enumerate(zip(row, widths, strict=True)):
            padding = " " * (width - cell_len(cell))
            cells.append(padding + cell if column in table.figures else cell + padding)
        yield "  ".join(filter(None, cells))
    if table.note:
        yield printable(table.note)
