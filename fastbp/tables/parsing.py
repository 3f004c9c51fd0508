"""Splitting a text into columns with Arrow, and keeping track of each row's line."""

import csv
import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from fastbp.tables.cells import Cells
from fastbp.tables.layout import Layout
from fastbp.tables.lines import (
    LINE_BYTES,
    LINE_TOO_LONG,
    head_of,
    line_start,
    records,
    single_spaced,
)
from fastbp.tables.names import counted
from fastbp.tables.notation import MISSING

Lines = NDArray[np.int64]


def parse(data: bytes, layout: Layout) -> tuple[list[Cells], Lines]:
    """The columns of the rows that are not blank, and the line of each such row."""
    separator, width, first_line = layout.separator, layout.width, layout.rows[0].line
    data = _without_padding(data, separator, first_line)
    start = line_start(data, first_line)
    body, has_quotes = pa.py_buffer(data)[start:], data.find(b'"', start) >= 0
    threads = len(body) > LINE_BYTES
    table, odd_rows = _split(body, layout, has_quotes, threads)
    if threads and odd_rows:  # Arrow tells where they are only on one thread
        table, odd_rows = _split(body, layout, has_quotes, threads=False)
    count = 0 if table is None else len(table) + len(odd_rows)
    if has_quotes and count != len(_line_ends(data)) - (first_line - 1):
        lines = _record_lines(data[start:].decode(), layout)
    else:
        lines = np.arange(first_line, first_line + (count or data.count(b"\n")))
    if table is None and (not odd_rows or _is_blank(odd_rows[-1].text, separator)):
        raise ValueError(LINE_TOO_LONG)
    if table is None:
        found = odd_rows[-1].actual_columns
        raise ValueError(
            f"line {lines[odd_rows[-1].number - 1]}, column {min(found, width) + 1}: "
            f"the table has {counted(width, 'column')}, but this row has {found}"
        )
    if odd_rows:
        lines = np.delete(lines, [row.number - 1 for row in odd_rows])
    columns = [Cells(column).trimmed() for column in table.columns]
    filled = _filled_rows(data, separator, columns, lines)
    if filled.all():
        return columns, lines
    return [column.where(filled) for column in columns], lines[filled]


def _without_padding(data: bytes, separator: str, first_line: int) -> bytes:
    """Arrow knows neither runs of spaces nor a space before an opening quote."""
    if separator == " ":
        return single_spaced(data)
    # Every quoted cell matches as a whole, so what is inside it stays as it is.
    pattern = rb'(?:^|(?<=%b)) *("[^"]*(?:""[^"]*)*")' % re.escape(separator.encode())
    cell = re.compile(pattern, re.MULTILINE)
    if any(found[0] != found[1] for found in cell.finditer(head_of(data, first_line))):
        return cell.sub(lambda found: found[1], data)
    return data


def _split(
    body: pa.Buffer, layout: Layout, has_quotes: bool, threads: bool
) -> tuple[pa.Table | None, list[pa.csv.InvalidRow]]:
    """The text of each cell, or None at a fault; and the rows that have another width."""
    odd_rows = []

    def on_odd_row(row: pa.csv.InvalidRow) -> str:
        odd_rows.append(row)
        return "skip" if _is_blank(row.text, layout.separator) else "error"

    names = [str(k) for k in range(layout.width)]
    with suppress(pa.ArrowInvalid):
        table = pa.csv.read_csv(
            body,
            pa.csv.ReadOptions(column_names=names, use_threads=threads, block_size=LINE_BYTES),
            pa.csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
                invalid_row_handler=on_odd_row,
            ),
            pa.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=MISSING,
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        return table, odd_rows
    return None, odd_rows


def _record_lines(text: str, layout: Layout) -> Lines:
    """The line of each record, where some span lines. Arrow would let a stray quote eat rows."""
    first_line = layout.rows[0].line
    try:
        rows = records(text, layout.separator, strict=True)
        return np.fromiter((row.line for row in rows), np.int64) + (first_line - 1)
    except csv.Error as error:
        line = first_line - 1 + error.args[0]
        raise ValueError(f"line {line}: a quote opens a cell, and none ends that cell") from None


def _filled_rows(
    data: bytes, separator: str, columns: list[Cells], lines: Lines
) -> NDArray[np.bool_]:
    """A row such as `?,?` is filled, although all its cells are missing."""
    filled = np.zeros(len(lines), bool)
    for column in columns:
        filled |= ~column.missing
        if filled.all():
            return filled
    starts = np.concatenate([[0], _line_ends(data) + 1])
    for row in np.flatnonzero(~filled):
        text = data[starts[lines[row] - 1] : starts[lines[row]]].decode()
        filled[row] = not _is_blank(text, separator)
    if len(columns) == 1:  # there, a blank line between values is a missing cell
        return np.logical_or.accumulate(filled[::-1])[::-1]
    return filled


def _line_ends(data: bytes) -> Lines:
    return np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))


def _is_blank(line: str, separator: str) -> bool:
    return not line.strip(separator + ' \t\r\n"')
