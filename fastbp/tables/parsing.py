"""Splitting a table's lines into columns, row by row, so that any fault is located."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastbp.base.phrases import counted
from fastbp.tables.cells import Cells, strings
from fastbp.tables.layout import Layout
from fastbp.tables.lines import COMMENT_MARKS, Row, Text, rows_of

CELLS_AT_A_TIME = 200_000  # held as Python strings, which take far more memory than Arrow's


class Columns(NamedTuple):
    cells: list[Cells]
    lines: NDArray[np.int64]  # of each row
    left_out: list[int]  # the lines of comments and repeated headers among the rows


def parse(text: Text, layout: Layout) -> Columns:
    left_out: list[int] = []
    rows = _even_rows(text, layout, left_out)
    chunks, lines = [], []
    while batch := list(islice(rows, CELLS_AT_A_TIME // layout.width + 1)):
        lines.append(np.array([row.line for row in batch]))
        chunks.append([strings(cells) for cells in zip(*(row.cells for row in batch), strict=True)])
    if not chunks:
        raise ValueError("there is no table")
    cells = [Cells.of(list(column)) for column in zip(*chunks, strict=True)]
    return Columns(cells, np.concatenate(lines), left_out)


def _even_rows(text: Text, layout: Layout, left_out: list[int]) -> Iterator[Row]:
    """The rows of data, each with as many cells as the table has columns."""
    block, width, next_line = layout.block, layout.width, layout.first_line
    repeats = layout.repeatable_lines
    data = text.between(layout.first_line, layout.last_line)
    for row in rows_of(data, layout.first_line, block.dialect):
        if width == 1:  # there, a blank line between values is a missing cell
            yield from (Row(line, [""], "") for line in range(next_line, row.line))
            next_line = row.last_line + 1
        if "\n" in row.text:
            block.refuse_swallowed_rows(row)
        if row.text in repeats or (row.text.startswith(COMMENT_MARKS) and block.is_comment(row)):
            left_out.append(row.line)
            continue
        if len(row.cells) != width:
            if len(row.cells) < block.least_width or row.filled_width > width:
                raise ValueError(
                    f"line {row.line}, column {min(len(row.cells), width) + 1}: the table has "
                    f"{counted(width, 'column')}, but this row has {len(row.cells)}; "
                    "mend it, or choose the table's lines with --lines FIRST:LAST"
                )
            row.cells = (row.cells + [""] * width)[:width]
        yield row
