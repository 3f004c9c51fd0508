"""Whole columns of cells, parsed and converted by Arrow. No other file imports it."""

import csv
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from fastbp.samples import Floats
from fastbp.tables.layout import records
from fastbp.tables.notation import MISSING, Notation

SAMPLE = 500  # a column is typed from this many cells, spread over its length
# Arrow reads only decimal points. A point that must not count as one becomes a comma, and so fails.
_TO_POINTS = {",": bytes.maketrans(b",.", b".,"), None: bytes.maketrans(b".", b",")}


class Cells:
    """One column's text, without the spaces round it."""

    def __init__(self, text: pa.ChunkedArray) -> None:
        self._text = text

    def __getitem__(self, row: int) -> str:
        return self._text[row].as_py()

    @cached_property
    def missing(self) -> NDArray[np.bool_]:
        return _flags(pc.is_in(self._text, value_set=_strings(MISSING)))

    @cached_property
    def sample(self) -> list[str]:
        """Cells that are not missing."""
        rows = np.flatnonzero(~self.missing)
        if len(rows) > SAMPLE:  # at uneven steps, which no pattern in the rows can match
            rows = rows[(np.arange(SAMPLE) * 0.6180339887 % 1 * len(rows)).astype(int)]
        return [self[row] for row in np.sort(rows).tolist()]

    @cached_property
    def distinct(self) -> tuple[list[str], NDArray[np.int32]]:
        """The different texts, and each row's index into them."""
        encoded = pc.dictionary_encode(self._text)
        codes = [np.from_dlpack(chunk.indices) for chunk in encoded.chunks]
        return encoded.chunks[-1].dictionary.to_pylist(), np.concatenate(codes)

    def numbers(self, notation: Notation, locate: Callable[[int], str]) -> Floats:
        """Correctly rounded values; NaN where missing. `locate` names a row in an error."""
        values = np.full(len(self._text), np.nan)
        start = 0
        for chunk in self._text.chunks:
            present = ~self.missing[start : start + len(chunk)]
            block = values[start : start + len(chunk)]
            plain = _plain_numbers(chunk if present.all() else _filter(chunk, present), notation)
            if plain is not None:
                block[present] = plain
            else:  # there is a rarer notation in this block, or a fault to name
                cells = chunk.to_pylist()
                for k in np.flatnonzero(present).tolist():
                    try:
                        block[k] = (
                            np.nan if cells[k].strip() in MISSING else notation.read(cells[k])
                        )
                    except ValueError as error:
                        raise ValueError(f"{locate(start + k)}: {error}") from None
            start += len(chunk)
        return values

    def holds_once(self, text: str) -> bool:
        return _flags(pc.is_in(self._text, value_set=_strings([text]))).sum() == 1

    def head(self, rows: int) -> "Cells":
        return Cells(self._text[:rows])


def parse(
    data: bytes, separator: str, width: int, first_line: int
) -> tuple[list[Cells], NDArray[np.int64]]:
    """The columns of `data`, which ends in a line end, and each row's line. Blank rows go."""
    odd_rows = []  # those of another width

    def on_odd_row(row: pa.csv.InvalidRow) -> str:
        odd_rows.append(row)
        return "error" if row.text.replace(separator, "").strip() else "skip"

    names = [str(k) for k in range(width)]
    table = None
    with suppress(pa.ArrowInvalid):
        table = pa.csv.read_csv(
            pa.py_buffer(data),
            # Arrow numbers the odd rows only on one thread.
            pa.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 22),
            pa.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=b'"' in data,
                ignore_empty_lines=False,
                invalid_row_handler=on_odd_row,
            ),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    count = None if table is None else len(table) + len(odd_rows)
    lines = _record_lines(data, separator, first_line, count)
    if table is None and not odd_rows:
        raise ValueError("a row is too long to read")
    if table is None:
        found = odd_rows[-1].actual_columns
        raise ValueError(
            f"line {lines[odd_rows[-1].number - 1]}, column {min(found, width) + 1}: "
            f"this row has {found} cells, and the table has {width} columns"
        )
    lines = np.delete(lines, [row.number - 1 for row in odd_rows])
    columns = table.columns
    if any(blank in data for blank in (b" ", b"\t", b'"') if blank != separator.encode()):
        columns = [pc.ascii_trim_whitespace(column) for column in columns]
    filled = _filled_rows(columns)
    if not filled.all():
        columns, lines = [_filter(column, filled) for column in columns], lines[filled]
    return [Cells(column) for column in columns], lines


def _record_lines(
    data: bytes, separator: str, first_line: int, count: int | None
) -> NDArray[np.int64]:
    """The line of each record. If some span lines, their quotes are checked, as Arrow does not."""
    line_count = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    if count == line_count or b'"' not in data:
        return np.arange(line_count) + first_line
    try:
        rows = records(data.decode(), separator, strict=True)
        return np.fromiter((row.line for row in rows), np.int64) + (first_line - 1)
    except csv.Error as error:
        line = first_line - 1 + error.args[0]
        raise ValueError(f"line {line}: a quote opens a cell, and none ends that cell") from None


def _filled_rows(columns: list[pa.ChunkedArray]) -> NDArray[np.bool_]:
    filled = np.zeros(len(columns[0]), bool)
    for column in columns:
        if not filled.all():
            filled |= _flags(pc.binary_length(column).cast(pa.bool_()))
    if len(columns) == 1:  # there, a blank line between values is a missing cell
        return np.logical_or.accumulate(filled[::-1])[::-1]
    return filled


def _plain_numbers(text: pa.Array, notation: Notation) -> Floats | None:
    if not len(text):
        return np.empty(0)
    if notation.decimal != ".":
        valid, offsets, characters = text.buffers()
        characters = pa.py_buffer(characters.to_pybytes().translate(_TO_POINTS[notation.decimal]))
        buffers = [valid, offsets, characters]
        text = pa.Array.from_buffers(pa.string(), len(text), buffers, offset=text.offset)
    try:
        values = np.asarray(np.from_dlpack(text.cast(pa.float64())), np.float64)
    except pa.ArrowInvalid:
        return None
    return values if np.isfinite(values).all() else None


# pa.array and to_numpy import pandas wherever it is installed, which would double the start-up
# time. So arrays cross between NumPy and Arrow as bare buffers.


def _flags(flags: pa.ChunkedArray) -> NDArray[np.bool_]:
    chunks = [np.from_dlpack(chunk) for chunk in flags.cast(pa.uint8()).chunks]
    return np.concatenate([np.empty(0, np.uint8), *chunks]).view(bool)


def _filter(text: pa.Array | pa.ChunkedArray, keep: NDArray[np.bool_]) -> pa.Array:
    bits = pa.py_buffer(np.packbits(keep, bitorder="little"))
    return pc.filter(text, pa.Array.from_buffers(pa.bool_(), len(keep), [None, bits]))


def _strings(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)
