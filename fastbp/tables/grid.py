"""Text or a sheet as a grid of cells, before it is known where its table lies.

Arrow splits text, a piece at a time and on all cores. A piece whose lines are uneven, as titles and
remarks make them, goes to Python's csv module instead.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
from numpy.typing import NDArray

from fastbp.base import limits
from fastbp.base.blockwise import Blockwise
from fastbp.base.resources import usable_cores
from fastbp.tables import arrow

LINE_BYTES = 1 << 22
PIECE_BYTES = 1 << 22  # large enough that a thread spends its time in Arrow, and not in Python
END_LINES = 100  # at each end make a piece of their own, since titles and legends stand there
CELLS_AT_A_TIME = 200_000  # held as Python's strings, which take far more memory than Arrow's
COMMENT_MARKS = ("#", "%", "//")
NEWLINE, SPACE = b"\n "


class Dialect(NamedTuple):
    separator: str  # a space stands for any run of spaces and tabs
    quote: str = '"'


@dataclass(slots=True, eq=False)
class Row:
    """A row that is not blank."""

    line: int  # where it starts
    cells: list[str]
    text: str  # as it stands in the file, without the last line end
    index: int = -1  # in its grid
    after_blank: bool = False

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")

    @property
    def filled_width(self) -> int:
        """The number of cells, without the empty ones at the end."""
        return next((k for k in range(len(self.cells), 0, -1) if self.cells[k - 1]), 0)


class Block(NamedTuple):
    """Some rows, column by column. Those that are shorter than others end in empty cells."""

    columns: list[pa.Array]
    lines: NDArray[np.int64]
    last_lines: NDArray[np.int64]
    widths: NDArray[np.int64]

    def column(self, c: int) -> pa.Array:
        return self.columns[c] if c < len(self.columns) else arrow.strings([""] * len(self.lines))


class Grid:
    """The rows that are not blank. Most are only ever looked at a whole column at a time."""

    def __init__(
        self, blocks: list[Block], dialect: Dialect, row_at: Callable[[int, int], Row]
    ) -> None:
        """`row_at` gives the row that runs from one line to another."""
        self.blocks, self.dialect, self._row_at = blocks, dialect, row_at
        if not blocks:
            raise ValueError("there is no table")
        self.lines = np.concatenate([block.lines for block in blocks])
        self.last_lines = np.concatenate([block.last_lines for block in blocks])
        self.widths = np.concatenate([block.widths for block in blocks])

    def __len__(self) -> int:
        return len(self.lines)

    def rows(self, indices: Iterable[int]) -> list[Row]:
        found = []
        for k in map(int, indices):
            row = self._row_at(int(self.lines[k]), int(self.last_lines[k]))
            row.index, row.after_blank = k, k > 0 and row.line > self.last_lines[k - 1] + 1
            found.append(row)
        return found

    def index_of(self, line: int) -> int:
        """Of the first row that starts on this line or later."""
        return int(np.searchsorted(self.lines, line))

    def mask(self, test: Callable[[Block], NDArray[np.bool_]]) -> NDArray[np.bool_]:
        with Blockwise(usable_cores()) as pool:
            found = pool.each(lambda index: test(self.blocks[index.start]), len(self.blocks), 1)
        return np.concatenate(found)

    def starts_with(self, cells: Sequence[str]) -> NDArray[np.bool_]:
        def test(block: Block) -> NDArray[np.bool_]:
            return np.all([arrow.among(block.column(c), [x]) for c, x in enumerate(cells)], axis=0)

        return self.mask(test)

    def cells(self, width: int, keep: NDArray[np.bool_]) -> list[arrow.TextCells]:
        chunks, start = [], 0
        for block in self.blocks:
            own, start = keep[start : start + len(block.lines)], start + len(block.lines)
            columns = [block.column(c) for c in range(width)] if own.any() else []
            if columns:
                chunks.append(columns if own.all() else [arrow.filtered(c, own) for c in columns])
        return [arrow.TextCells(column) for column in zip(*chunks, strict=True)]


class Text:
    """UTF-8 in which every line ends with LF or CRLF. Lines are numbered from 1."""

    def __init__(self, data: bytes) -> None:
        self.data, array = data, np.frombuffer(data, np.uint8)

        def line_ends(piece: slice) -> NDArray[np.int64]:
            return np.flatnonzero(array[piece] == NEWLINE) + (piece.start + 1)

        with Blockwise(usable_cores()) as pool:
            self._ends = np.concatenate([[0], *pool.each(line_ends, len(data), PIECE_BYTES)])
        self.line_count = len(self._ends) - 1
        if np.diff(self._ends).max(initial=0) > LINE_BYTES:
            raise ValueError(f"a line is longer than the limit of {LINE_BYTES:,} bytes")

    def between(self, first: int, last: int) -> bytes:
        return self.data[self._ends[first - 1] : self._ends[min(last, self.line_count)]]

    def split(self, dialect: Dialect, first: int, last: int) -> Grid:
        """Lines 1 to `last`. A quote that opens above the line `first` does not reach into it."""
        cuts = np.searchsorted(self._ends, np.arange(0, self._ends[last], PIECE_BYTES)) + 1
        ends = [first + END_LINES, last - END_LINES] if len(cuts) > 1 else []
        starts = sorted({1, first, *(int(k) for k in [*cuts, *ends] if 1 < k <= last)})
        pieces = [(start, stop - 1) for start, stop in pairwise([*starts, last + 1])]

        def by_arrow(index: slice) -> Block | None:
            start, end = pieces[index.start]
            return _even_block(self.between(start, end), np.arange(start, end + 1), dialect)

        with Blockwise(usable_cores()) as pool:
            results = list(zip(pieces, pool.each(by_arrow, len(pieces), 1), strict=True))
        blocks: list[Block] = []
        # Uneven pieces that adjoin are read as one, since a cell may run from one into the next.
        for (is_uneven, _), group in groupby(results, lambda r: (r[1] is None, r[0][0] < first)):
            spans, even = zip(*group, strict=True)
            if is_uneven:
                start, end = spans[0][0], spans[-1][1]
                blocks += blocks_of(rows_of(self.between(start, end), start, dialect))
            else:
                blocks += [block for block in even if len(block.lines)]

        def row_at(start: int, end: int) -> Row:
            return next(rows_of(self.between(start, end), start, dialect), Row(start, [""], ""))

        return Grid(blocks, dialect, row_at)


def _even_block(data: bytes, lines: NDArray[np.int64], dialect: Dialect) -> Block | None:
    """None unless each line is one row, all have the same width, and their quotes are plain."""
    separator, quote = (mark.encode() for mark in dialect)
    if separator == b" ":
        data = _single_spaced(data, ord(quote))
    if quote in data:  # Arrow takes a quote that follows a space for text
        padded = rb"(?:^|\n|%b) +%b" % (re.escape(separator), quote)
        may_be_padded = separator != b" " and b" " + quote in data
        if data.count(quote) % 2 or (may_be_padded and re.search(padded, data)):
            return None
    first = next(rows_of(data, 1, dialect), None)
    if first is None or len(first.cells) > limits.COLUMNS:
        return None
    names = list(map(str, range(len(first.cells))))
    at_once = arrow_csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=names)
    marks = {"delimiter": dialect.separator, "quote_char": dialect.quote}
    every_line = arrow_csv.ParseOptions(ignore_empty_lines=False, **marks)
    types = dict.fromkeys(names, pa.string())
    as_text = arrow_csv.ConvertOptions(check_utf8=False, column_types=types)
    try:
        table = arrow_csv.read_csv(pa.BufferReader(data), at_once, every_line, as_text)
    except pa.ArrowInvalid:
        return None
    if len(table) != len(lines):
        return None
    columns = [column.chunk(0) for column in table.combine_chunks().columns]
    if b" " in data or (separator != b"\t" and b"\t" in data) or not data.isascii():
        columns = list(map(pc.utf8_trim_whitespace, columns))
    is_blank = np.ones(len(lines), bool)
    for column in columns:
        is_blank &= arrow.first_bytes(column) == 0
        if not is_blank.any():
            break
    else:
        columns, lines = [arrow.filtered(c, ~is_blank) for c in columns], lines[~is_blank]
    return Block(columns, lines, lines, np.full(len(lines), len(columns)))


def _single_spaced(data: bytes, quote: int) -> bytes:
    """With one space between cells, and none at the ends of lines."""
    text = np.frombuffer(data.replace(b"\t", b" ").replace(b"\r", b""), np.uint8)
    is_space = text == SPACE
    if quote in data:
        is_space &= ~np.logical_xor.accumulate(text == quote)
    text = text[~(is_space & np.roll(is_space | (text == NEWLINE), 1))]
    return text.tobytes().replace(b" \n", b"\n")


def rows_of(data: bytes, first_line: int, dialect: Dialect) -> Iterator[Row]:
    """The rows that are not blank. A row spans lines where a quoted cell does."""
    separator, quote = dialect
    row_lines: list[str] = []

    def lines() -> Iterator[str]:
        for line in map(bytes.decode, io.BytesIO(data)):
            row_lines.append(line)
            if len(row_lines) == 1 and line.startswith(COMMENT_MARKS) and line.count(quote) % 2:
                line = line.replace(quote, "")  # a quote in a comment must not open a cell
            yield line.replace("\t", " ").strip() + "\n" if separator == " " else line

    line = first_line
    for cells in csv.reader(lines(), delimiter=separator, quotechar=quote, skipinitialspace=True):
        if any(cells := list(map(str.strip, cells))):
            yield Row(line, cells, "".join(row_lines).rstrip("\r\n"))
        line += len(row_lines)
        row_lines.clear()


def blocks_of(rows: Iterable[Row]) -> list[Block]:
    def block(batch: Sequence[Row]) -> Block:
        columns = zip_longest(*(row.cells for row in batch), fillvalue="")
        numbers = np.array([(row.line, row.last_line, len(row.cells)) for row in batch])
        return Block(list(map(arrow.strings, columns)), *numbers.T)

    blocks, batch, widest = [], list[Row](), 0
    for row in rows:
        limits.require_at_most("columns", len(row.cells), limits.COLUMNS)
        if batch and len(batch) * (widest := max(widest, len(row.cells))) > CELLS_AT_A_TIME:
            blocks.append(block(batch))
            batch, widest = [], 0
        batch.append(row)
    return [*blocks, block(batch)] if batch else blocks
