"""A text as numbered lines and as rows of cells, before it is known where its table is."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from mmap import mmap
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastbp.base.samples import spread_out

T = TypeVar("T")
LINE_BYTES = 1 << 22
PIECE_BYTES = 1 << 20  # a piece of this size stays in a core's cache while it is worked on
COMMENT_MARKS = ("#", "%", "//")


class Dialect(NamedTuple):
    separator: str  # a space stands for any run of spaces and tabs
    quote: str = '"'


@dataclass(slots=True, eq=False)
class Row:
    line: int  # where it starts
    cells: list[str]
    text: str  # as it stands in the file, without the last line end
    after_blank: bool = False

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")

    @property
    def filled_width(self) -> int:
        """The number of cells, without the empty ones at the end."""
        return next((k for k in range(len(self.cells), 0, -1) if self.cells[k - 1]), 0)


class Piece(NamedTuple):
    """Whole lines of a text."""

    start: int
    end: int
    line: int  # the number of the first
    line_count: int


class Text:
    """UTF-8 in which every line ends with LF or CRLF. Lines are numbered from 1."""

    def __init__(self, data: bytes | mmap) -> None:
        self.data = data
        ends = [0]
        while ends[-1] < len(data):
            piece_end = min(ends[-1] + PIECE_BYTES, len(data))
            ends.append(data.find(b"\n", piece_end - 1) + 1)
            if ends[-1] - piece_end > LINE_BYTES:
                raise ValueError(f"a line is longer than the limit of {LINE_BYTES:,} bytes")
        array = np.frombuffer(data, np.uint8)
        spans = list(zip(ends, ends[1:], strict=False))
        counts = [int(np.count_nonzero(array[start:end] == ord("\n"))) for start, end in spans]
        lines = accumulate(counts, initial=1)
        self._pieces = [Piece(*s, k, n) for s, k, n in zip(spans, lines, counts, strict=False)]
        self.line_count = sum(counts)

    def offset(self, line: int) -> int:
        """Where a line starts."""
        for piece in self._pieces:
            if line < piece.line + piece.line_count:
                start = piece.start
                for _ in range(line - piece.line):
                    start = self.data.find(b"\n", start) + 1
                return start
        return len(self.data)

    def between(self, first: int, last: int) -> bytes:
        return self.data[self.offset(first) : self.offset(last + 1)]

    def last_filled_line(self, last: int) -> int:
        """The last up to this one that has more than separators. Excel may add a million such."""
        for piece in reversed(self.pieces(1, last)):
            if filled := self.data[piece.start : piece.end].rstrip(b",;\t \r\n"):
                return piece.line + filled.count(b"\n")
        return 0

    def pieces(self, first: int, last: int) -> list[Piece]:
        """Lines `first` to `last`, in pieces that can be read side by side."""
        start, end, found = self.offset(first), self.offset(last + 1), []
        for piece in self._pieces:
            line, stop = max(piece.line, first), min(piece.line + piece.line_count, last + 1)
            if line < stop:
                found.append(Piece(max(piece.start, start), min(piece.end, end), line, stop - line))
        return found


def spread(rows: Sequence[T] | NDArray, most: int) -> list[T]:
    """At most that many, in order, at uneven steps that no pattern in the rows can match."""
    return [rows[k] for k in spread_out(len(rows), most).tolist()]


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

    reader = csv.reader(lines(), delimiter=separator, quotechar=quote, skipinitialspace=True)
    line, after_blank = first_line, False
    usual_limit = csv.field_size_limit(max(len(data), csv.field_size_limit()))
    try:
        for cells in reader:
            cells = list(map(str.strip, cells))
            if filled := any(cells):
                yield Row(line, cells, "".join(row_lines).rstrip("\r\n"), after_blank)
            line, after_blank = line + len(row_lines), not filled
            row_lines.clear()
    finally:
        csv.field_size_limit(usual_limit)  # the limit belongs to the whole process
