"""A text as lines and records, before it is known to be a table."""

import csv
import io
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

HEAD_BYTES, HEAD_LINES = 10_000, 20  # the layout is found from at least this much text
LINE_BYTES = 1 << 22
LINE_TOO_LONG = f"a line is longer than the limit of {LINE_BYTES:,} bytes"


class Row(NamedTuple):
    line: int
    cells: list[str]


def records(text: str, separator: str, **dialect: bool) -> Iterator[Row]:
    """Each record and the line it starts on. Raises csv.Error, with that line as its argument."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, **dialect)  # type: ignore[arg-type]
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise csv.Error(line) from None


def single_spaced(data: bytes) -> bytes:
    """Columns that are aligned with spaces and tabs, as a table with one space between cells."""
    text = np.frombuffer(data.translate(bytes.maketrans(b"\t", b" "), b"\r"), np.uint8)
    keep = text != ord(" ")
    keep[1:] |= keep[:-1] & (text[:-1] != ord("\n"))  # the first space after a cell
    return text[keep].tobytes().replace(b" \n", b"\n")


def line_start(data: bytes, line: int) -> int:
    start = 0
    while line > 1 and start < len(data):
        start, line = data.index(b"\n", start) + 1, line - 1
    return start


def head_of(data: bytes, first_line: int) -> bytes:
    """Whole lines, from the start of the text to well past `first_line`."""
    start = line_start(data, first_line)
    end = min(
        max(start + HEAD_BYTES, line_start(data, first_line + HEAD_LINES)), start + LINE_BYTES
    )
    line_end = data.find(b"\n", min(end, len(data)) - 1, end + LINE_BYTES)
    if line_end < 0:
        raise ValueError(LINE_TOO_LONG)
    return data[: line_end + 1]
