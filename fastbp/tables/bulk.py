"""Splitting a large, regular table in pieces, on all cores.

This only saves time. It gives up on whatever is irregular, and parsing.py then reads the table.
"""

from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fastbp.base.blockwise import Blockwise
from fastbp.base.resources import usable_cores
from fastbp.base.samples import Floats
from fastbp.tables.cells import Cells, floats_of
from fastbp.tables.layout import Layout
from fastbp.tables.lines import COMMENT_MARKS, Piece, Text
from fastbp.tables.notation import Look, readings
from fastbp.tables.parsing import Columns
from fastbp.tables.scanner import AS_TEXT, NO_MARK, scan

MOST_CELLS_PER_BYTE = 4  # only a piece that is mostly blank lines has more


class _Irregular(Exception):
    pass


def parse_in_bulk(text: Text, layout: Layout, decimal: str | None, as_text: bool) -> Columns | None:
    """Unless `as_text`, columns that start with plain numbers are converted in the same pass."""
    reader = _Reader(text, layout, decimal)
    if layout.block.dialect.separator in "+-0123456789eE":  # the scanner would read across it
        as_text = True
    numeric = [] if as_text else _plain_columns(layout, decimal)
    for attempt in [numeric, []] if numeric else [[]]:
        try:
            return reader.read(attempt)
        except _Irregular:
            continue
    return None


def _plain_columns(layout: Layout, decimal: str | None) -> list[int]:
    block = layout.block
    characters = "+-0123456789eE" + (decimal or "")

    def is_plain(cell: str) -> bool:
        return block.look(cell) is Look.GAP or (not cell.strip(characters) and bool(readings(cell)))

    rows = block.data_sample
    return [
        k
        for k, look in block.value_columns.items()
        if look is Look.NUMBER and all(is_plain(row.cells[k]) for row in rows)
    ]


class _Reader:
    def __init__(self, text: Text, layout: Layout, decimal: str | None) -> None:
        self.text, self.layout, self.decimal = text, layout, decimal
        self.pieces = text.pieces(layout.first_line, layout.last_line)

    def read(self, numeric: list[int]) -> Columns:
        layout = self.layout
        lines = np.arange(layout.first_line, layout.last_line + 1)
        values = np.empty((len(numeric), len(lines)))
        widths = np.empty(len(lines), np.int32)
        slots = np.full(layout.width, AS_TEXT, np.int32)
        slots[numeric] = range(len(numeric))

        def read_piece(index: slice) -> list[pa.Array]:
            return self._read_piece(self.pieces[index.start], slots, values, widths)

        with Blockwise(usable_cores()) as pool:
            chunks = zip(*pool.each(read_piece, len(self.pieces), 1), strict=True)
        textual = np.flatnonzero(slots == AS_TEXT).tolist()
        cells = {k: Cells.of(list(column)) for k, column in zip(textual, chunks, strict=True)}
        is_filled = widths > 0
        if (is_filled & (widths < layout.block.least_width)).any():
            raise _Irregular
        if not is_filled.all():
            cells = {k: column.where(is_filled) for k, column in cells.items()}
            values, lines = values.compress(is_filled, axis=1), lines[is_filled]
        all_as_text = cache(lambda: self.read([]).cells)
        for k, numbers in zip(numeric, values, strict=True):
            cells[k] = Cells(partial(lambda k: all_as_text()[k].text, k), numbers)
        return Columns([cells[k] for k in range(layout.width)], lines, [])

    def _read_piece(
        self, piece: Piece, slots: NDArray[np.int32], values: Floats, widths: NDArray[np.int32]
    ) -> list[pa.Array]:
        """Fills in the piece's part of `values` and `widths`, and returns the other columns."""
        width, first_row = len(slots), piece.line - self.layout.first_line
        rows = slice(first_row, first_row + piece.line_count)
        data = np.frombuffer(memoryview(self.text.data).toreadonly(), np.uint8)
        data = data[piece.start : piece.end]
        if piece.line_count * width > MOST_CELLS_PER_BYTE * len(data):
            raise _Irregular
        self._refuse_lines_to_leave_out(piece, has_numbers=len(values) > 0)
        text = np.empty(len(data), np.uint8)
        offsets = np.zeros(piece.line_count * width + 1, np.int32)
        separator, quote = map(ord, self.layout.block.dialect)
        decimal = ord(self.decimal) if self.decimal else NO_MARK
        if decimal == separator:  # then a number with decimals stands in quotes
            decimal = NO_MARK
        outputs = (values, first_row, widths[rows], text, offsets[1:])
        if not scan(data, separator, quote, decimal, slots, *outputs):
            raise _Irregular
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text)]
        all_cells = pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)

        def cells_at(places: NDArray[np.int64]) -> pa.Array:
            indices = pa.Array.from_buffers(pa.int64(), len(places), [None, pa.py_buffer(places)])
            return pc.utf8_trim_whitespace(all_cells.take(indices))

        if offsets[-1] and np.isnan(values[:, rows]).any():  # the scanner left these to Arrow
            slot, row = np.divmod(np.flatnonzero(np.isnan(values[:, rows])), piece.line_count)
            left = cells_at(row * width + np.flatnonzero(slots != AS_TEXT)[slot])
            marks = self.layout.block.missing.marks
            if (found := floats_of(pa.chunked_array([left]), self.decimal, marks)) is None:
                raise _Irregular
            values[slot, first_row + row] = found
        return [
            cells_at(np.arange(k, len(all_cells), width)) for k in np.flatnonzero(slots == AS_TEXT)
        ]

    def _refuse_lines_to_leave_out(self, piece: Piece, has_numbers: bool) -> None:
        """Comments and repeated headers. Among numbers, a header shows by failing to convert."""

        def contains(wanted: str) -> bool:  # the search starts at the line end before the piece
            return self.text.data.find(wanted.encode(), max(0, piece.start - 1), piece.end) >= 0

        starts = [mark for mark in COMMENT_MARKS if contains(mark[0])]
        if not has_numbers:
            starts += self.layout.repeatable_lines
        if any(contains("\n" + start) for start in starts):
            raise _Irregular
