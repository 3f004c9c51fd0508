"""Splitting a large, regular table with Arrow, on all cores.

This only saves time. It gives up on whatever is irregular, and parsing.py then reads the table.
"""

import re
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fastbp.base.blockwise import Blockwise
from fastbp.base.resources import usable_cores
from fastbp.base.samples import Floats
from fastbp.tables.cells import Cells
from fastbp.tables.layout import Layout
from fastbp.tables.lines import COMMENT_MARKS, Piece, Text
from fastbp.tables.notation import MISSING, Look, readings
from fastbp.tables.parsing import Columns

LEAST_LINES = 5_000  # fewer are read as quickly row by row


class _Irregular(Exception):
    pass


def parse_in_bulk(text: Text, layout: Layout, decimal: str | None, as_text: bool) -> Columns | None:
    """Unless `as_text`, columns that start with plain numbers are converted in the same pass."""
    lines = np.arange(layout.first_line, layout.last_line + 1)
    if len(lines) < LEAST_LINES or layout.width == 1:
        return None
    reader = _Reader(text, layout, decimal)
    numeric = [] if as_text else _plain_columns(layout, decimal)
    for attempt in [numeric, []] if numeric else [[]]:
        try:
            cells = reader.read(attempt)
        except (pa.ArrowInvalid, _Irregular):
            continue
        blank = cells[0].empty
        for column in cells[1:]:
            if blank.any():
                blank &= column.empty
        if blank.any():
            cells, lines = [column.where(~blank) for column in cells], lines[~blank]
        return Columns(cells, lines, [])
    return None


def _plain_columns(layout: Layout, decimal: str | None) -> list[int]:
    def is_plain(cell: str) -> bool:
        if decimal is None:
            return cell.lstrip("-").isdecimal()
        return decimal in readings(cell) and not cell.strip("+-0123456789eE" + decimal)

    block = layout.block
    return [
        k
        for k, look in block.value_columns.items()
        if look is Look.NUMBER
        and all(row.cells[k] in MISSING or is_plain(row.cells[k]) for row in block.data_sample)
    ]


class _Reader:
    def __init__(self, text: Text, layout: Layout, decimal: str | None) -> None:
        self.text, self.layout, self.decimal = text, layout, decimal
        self.pieces = text.pieces(layout.first_line, layout.last_line)
        self.names = [str(k) for k in range(layout.width)]

    def read(self, numeric: list[int]) -> list[Cells]:
        first_line = self.layout.first_line
        values = np.empty((len(numeric), self.layout.last_line - first_line + 1))
        places = dict(zip(numeric, values, strict=True))
        textual = [k for k in range(self.layout.width) if k not in places]

        def read_piece(index: slice) -> list[pa.Array]:
            (piece,) = self.pieces[index]
            columns = self._split(piece, numeric)
            rows = slice(piece.line - first_line, piece.line - first_line + piece.line_count)
            for k in numeric:
                _copy_numbers(columns[k], places[k][rows])
            return [pc.utf8_trim_whitespace(columns[k]) for k in textual]

        with Blockwise(usable_cores()) as pool:
            chunks = zip(*pool.each(read_piece, len(self.pieces), 1), strict=True)
            cells = {k: Cells.of(list(column)) for k, column in zip(textual, chunks, strict=True)}
        all_as_text = cache(lambda: self.read([]))
        for k in numeric:
            cells[k] = Cells(partial(lambda k: all_as_text()[k].text, k), places[k])
        return [cells[k] for k in range(self.layout.width)]

    def _split(self, piece: Piece, numeric: list[int]) -> list[pa.Array]:
        separator, quote = self.layout.block.dialect
        data = pa.py_buffer(self.text.data)[piece.start : piece.end]
        has_quotes = self._contains(piece, quote)
        # A comment or a repeated header fails as a number. Without that check, look for them.
        if 0 not in numeric or not numeric[1:]:
            marks = [mark for mark in COMMENT_MARKS if self._contains(piece, mark[0])]
            starts = marks + ([] if numeric else list(self.layout.repeatable_lines))
            if any(self._contains(piece, "\n" + start) for start in starts):
                raise _Irregular
        if separator == " ":
            data = pa.py_buffer(_single_spaced(data.to_pybytes()))
        elif has_quotes and self._contains(piece, " " + quote):
            padded_quote = re.compile(f"(?m)(^|{re.escape(separator)}) +{quote}".encode())
            if padded_quote.search(data):
                raise _Irregular  # Arrow would take it for part of the cell
        number = pa.float64() if self.decimal else pa.int64()
        types = dict.fromkeys(self.names, pa.string()) | {str(k): number for k in numeric}
        table = pa.csv.read_csv(
            data,
            pa.csv.ReadOptions(
                column_names=self.names, use_threads=False, block_size=len(data) + 1
            ),
            pa.csv.ParseOptions(
                delimiter=separator, quote_char=has_quotes and quote, ignore_empty_lines=False
            ),
            pa.csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                null_values=MISSING,
                decimal_point=self.decimal or ".",
            ),
        )
        if len(table) != piece.line_count:  # a quoted cell spans lines
            raise _Irregular
        return [column.chunk(0) for column in table.columns]

    def _contains(self, piece: Piece, wanted: str) -> bool:
        """The search starts at the line end before the piece."""
        return self.text.data.find(wanted.encode(), max(0, piece.start - 1), piece.end) >= 0


def _copy_numbers(column: pa.Array, out: Floats) -> None:
    valid, numbers = column.buffers()
    out[:] = np.frombuffer(numbers, float if column.type == pa.float64() else np.int64, len(out))
    if column.null_count:
        bits = np.unpackbits(np.frombuffer(valid, np.uint8), count=len(out), bitorder="little")
        out[bits == 0] = np.nan
    if np.isinf(out).any():
        raise _Irregular


def _single_spaced(data: bytes) -> bytes:
    """Columns that are aligned with spaces and tabs, as a table with one space between cells."""
    text = np.frombuffer(data.translate(bytes.maketrans(b"\t", b" "), b"\r"), np.uint8)
    keep = text != ord(" ")
    keep[1:] |= keep[:-1] & (text[:-1] != ord("\n"))  # the first space after a cell
    return text[keep].tobytes().replace(b" \n", b"\n")
