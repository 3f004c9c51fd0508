"""Reading a table: from a file to named columns of text."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fastbp.base import limits
from fastbp.base.files import StrPath
from fastbp.base.samples import Floats
from fastbp.tables.layout import SEPARATORS, Layout, find_layout
from fastbp.tables.lines import head_of
from fastbp.tables.names import TOTAL, counted, listed, tidied
from fastbp.tables.notation import MARKS, Notation, proven_marks, quoted
from fastbp.tables.source import read_text

if TYPE_CHECKING:
    from fastbp.tables.cells import Cells

COLUMNS = 2 * limits.INPUTS


@dataclass
class Table:
    source: str
    names: list[str]  # `column 1`, `column 2`, … where the file gives none
    has_header: bool
    cells: list["Cells"]
    lines: NDArray[np.int64]  # of each row, in the file
    notation: Notation
    notes: list[str]

    def __len__(self) -> int:
        return len(self.lines)

    def locate(self, row: int, column: int) -> str:
        name = f" ({quoted(self.names[column])})" if self.has_header else ""
        return f"{self.source}: line {self.lines[row]}, column {column + 1}{name}"

    def number_reader(self, column: int) -> Callable[[slice], Floats]:
        """A function that gives the column's values in some rows, with NaN for missing cells."""
        cells = self.cells[column]
        notation = self.notation.fitted_to(cells.sample)
        return lambda rows: cells.numbers(rows, notation, lambda row: self.locate(row, column))


def default_name(column: int) -> str:
    return f"column {column + 1}"


def read_table(
    source: StrPath,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    encoding: str | None = None,
    expected: Sequence[str] = (),
) -> Table:
    """Read a file, or standard input for "-". What is not given is found from the text.

    `separator` and `decimal` are one character each. `header` is the header's line, or 0 if there
    is none. A row that holds the `expected` names is known to be the header.
    """
    from fastbp.tables.parsing import parse

    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n\0'):
        raise ValueError(f"the separator must be one character, such as ';', not {separator!r}")
    if decimal not in (None, *MARKS):
        raise ValueError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    if header is not None and header < 0:
        raise ValueError(f"the header must be a line number, not {header}")
    name = "standard input" if source == "-" else os.fspath(source)
    try:
        data, encoding = read_text(source, encoding)
        layout = find_layout(head_of(data, header or 1), separator, header, expected)
        if not layout.rows:
            raise ValueError("there is a header, but no rows below it")
        limits.require_at_most("columns", layout.width, COLUMNS)
        cells, lines = parse(data, layout)
        limits.require_at_most("rows", len(lines), limits.ROWS)
        if not len(lines):
            raise ValueError("there is no table")
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None

    given = (layout.header.cells if layout.header else []) + [""] * layout.width
    while len(cells) > 1 and not given[len(cells) - 1] and cells[-1].missing.all():
        cells.pop()  # what a separator at the end of each line makes
    names = [tidied(given[k]) or default_name(k) for k in range(len(cells))]
    notation = Notation(decimal, thousands=True) if decimal else _usual_notation(layout)
    table = Table(name, names, bool(layout.header), cells, lines, notation, [])
    _drop_totals(table)
    table.notes[:0] = _describe(table, layout, encoding)
    return table


def _usual_notation(layout: Layout) -> Notation:
    """What a column has if its own cells don't show it. Semicolons go with either mark."""
    marks = list(proven_marks(cell for row in layout.rows for cell in row.cells))
    if len(marks) == 1:
        return Notation(marks[0])
    return Notation(None if marks or layout.separator == ";" else ".")


def _drop_totals(table: Table) -> None:
    last = len(table) - 1
    label, cells = next(((c[last], c) for c in table.cells if c[last]), ("", table.cells[0]))
    if last < 2 or not TOTAL.fullmatch(label):
        return
    codes = cells.distinct[1]
    if codes[last] not in codes[:last]:  # else it is a category
        table.notes.append(f"left out line {table.lines[last]}, the row labelled {quoted(label)}")
        table.cells = [column.where(table.lines < table.lines[last]) for column in table.cells]
        table.lines = table.lines[:last]


def _describe(table: Table, layout: Layout, encoding: str) -> list[str]:
    words = {mark: f"{word}s" for word, mark in SEPARATORS.items()}
    facts = [f"{counted(len(table), 'row')} of {counted(len(table.names), 'column')}"]
    if layout.width > 1:
        facts.append(f"separated by {words.get(layout.separator, repr(layout.separator))}")
    facts.append(f"header on line {layout.header.line}" if layout.header else "no header")
    if table.notation.decimal == ",":
        facts.append("decimal commas")
    if encoding != "utf-8":
        facts.append(f"encoded as {encoding}")
    notes = [f"read {table.source}: {', '.join(facts)}"]
    if layout.skipped:
        notes.append(f"left out the text above the data, on line {listed(layout.skipped, 5)}")
    return notes
