"""From a file to a Table. Its format is known from its first bytes, whatever its name."""

import codecs
import csv
import gzip
import io
import json
import os
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from fastbp.base import limits
from fastbp.base.errors import Question, located
from fastbp.base.files import StrPath
from fastbp.base.phrases import counted, listed_in_quotes, on_lines, quoted
from fastbp.tables import arff
from fastbp.tables.cells import Cells, Declared, of_texts
from fastbp.tables.columns import tidied
from fastbp.tables.numbers import Look, Notation, proven_marks
from fastbp.tables.options import SEPARATORS, Memory, Options
from fastbp.tables.table import Table, default_name

if TYPE_CHECKING:
    from fastbp.tables.grid import Grid
    from fastbp.tables.layout import Layout

MEMORY_PER_BYTE = 6  # the bytes, their cells and the columns, with some to spare
GZIP, PARQUET, WORKBOOKS = b"\x1f\x8b", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    source: StrPath,
    *,
    missing: Sequence[str] | None = None,
    dates: Sequence[str] | None = None,
    like: dict[str, Any] | None = None,
    **given: Any,
) -> Table:
    """Read a file, or standard input for "-". The keywords are the fields of `Options`.

    `like` is a model's memory of its training table.
    """
    marks = [missing] if isinstance(missing, str) else list(map(str, missing or ()))
    formats = [dates] if isinstance(dates, str) else list(dates or ())
    options = Options(missing=marks, dates=formats, like=Memory.from_dict(like or {}), **given)
    name = "standard input" if source == "-" else os.fspath(source)
    try:
        data = _read_file(source)
        if options.sheet is not None and data[:4] not in WORKBOOKS:
            raise ValueError("--sheet applies only to a workbook")
        read = _workbook if data[:4] in WORKBOOKS else _parquet if data[:4] == PARQUET else _text
        with _cells_of_any_length():
            table = read(name, data, options)
    except ValueError as error:
        raise located(error if isinstance(error, Question) else ValueError(error), name) from None
    table.take_marks()
    return table


def _text(name: str, data: bytes, options: Options) -> Table:
    from fastbp.tables.grid import Text
    from fastbp.tables.layout import find_layout
    from fastbp.tables.shape import find_dialect

    data, encoding = _as_utf8(data, options.encoding)
    text = Text(data := _with_line_ends(data))
    lines = options.line_range(text.line_count)
    if arff.START.match(data):
        return _arff(name, data.decode(), lines, options)
    below = range(max(lines.start, options.header or 0), lines.stop)
    dialect = find_dialect(
        text, below, options.separator, options.decimal, options.all_marks, options.expected
    )
    grid = text.split(dialect, min(lines.start, options.header or lines.start), lines[-1])
    layout = find_layout(grid, options, lines)
    columns: list[Cells] = [*grid.cells(layout.width, layout.keep)]
    rows = grid.lines[layout.keep]
    if layout.width == 1:  # there, a blank line between values is a gap
        found = dict(zip(rows.tolist(), columns[0].texts(slice(None)), strict=True))
        blank = set(range(rows[0], rows[-1])) - set(grid.lines.tolist())
        rows = np.array(sorted({*found, *blank}))
        columns = [of_texts(found.get(line, "") for line in rows.tolist())]
    if b'"NA"' in data[: 1 << 20]:  # R quotes its text, and never its mark for a gap
        for cells in (cells for cells in columns if "NA" in cells.sample):
            cells.na_is_a_name = True
    notation = _notation(layout, options)
    words = {mark: f"separated by {word}s" for word, mark in SEPARATORS.items()}
    facts = [words.get(dialect.separator, f"separated by {dialect.separator!r}")]
    facts = [*facts[: layout.width - 1], *["decimal commas"] * (notation.decimal == ","), encoding]
    table = _found_table(name, grid, layout, columns, rows, options, facts)
    table.notation, table.written.separator = notation, dialect.separator
    return table


def _workbook(name: str, data: bytes, options: Options) -> Table:
    from fastbp.tables.layout import find_layout
    from fastbp.tables.workbooks import open_sheet

    sheet = open_sheet(data, options.sheet, options.like.sheet)
    lines = options.line_range(len(sheet.rows))
    grid = sheet.grid(lines[-1])
    layout = find_layout(grid, options, lines)
    rows, decimal = grid.lines[layout.keep], options.decimal
    columns = [sheet.cells(c, rows.tolist(), decimal or ".") for c in range(layout.width)]
    table = _found_table(name, grid, layout, columns, rows, options, [sheet.description])
    table.notation, table.written.sheet = _given_notation(options), sheet.name
    table.hidden = [c for c in range(len(table.names)) if c in sheet.hidden]
    if table.hidden:
        table.notes.append(
            f"the sheet hides {listed_in_quotes([table.names[c] for c in table.hidden])}"
        )
    return table


def _parquet(name: str, data: bytes, options: Options) -> Table:
    from fastbp.tables import arrow

    header, stored, metadata = arrow.read_parquet(data)
    lines = options.line_range(1 + max(map(len, stored), default=0))
    rows = np.arange(max(2, lines.start), lines.stop)  # as in a CSV file, the names take line 1
    if not len(rows):
        raise ValueError("there is a header, but no rows below it")
    chosen = (column[rows[0] - 2 : rows[-1] - 1] for column in stored)
    return _table(
        name, header, [*map(arrow.cells_of, chosen, metadata)], rows, options, ["Parquet"]
    )


def _arff(name: str, text: str, lines: range, options: Options) -> Table:
    attributes, columns, rows = arff.read(text, lines)
    dates = [
        f"{k + 1}={each.date_format}"
        for k, each in enumerate(attributes)
        if each.declared is Declared.DATES
    ]
    options = replace(options, dates=[*options.dates, *dates], decimal=".")
    return _table(name, [each.name for each in attributes], columns, rows, options, ["ARFF"])


def _found_table(
    name: str, grid: "Grid", layout: "Layout", columns: list[Cells], lines: np.ndarray,
    options: Options, facts: list[str],
) -> Table:  # fmt: skip
    """With a note on each stretch of text that is no part of it."""
    header, first, last = layout.header, *np.flatnonzero(layout.keep)[[0, -1]]
    given = ((header.cells if header else []) + [""] * layout.width)[: layout.width]
    while len(columns) > 1 and not given[len(columns) - 1] and columns[-1].empty.all():
        columns.pop()  # what a separator at the end of each line makes
    facts = [f"header on line {header.line}" if header else "no header", *facts]
    table = _table(name, given[: len(columns)] if header else None, columns, lines, options, facts)
    # The model remembers the rows of text that `predict` could not tell from faulty data.
    shape, rows_of_text = layout.shape, [*layout.units, *layout.footer]
    table.written.units = [
        r.cells for r in rows_of_text if shape.fit(r).words and not shape.is_remark(r)
    ]
    places = {
        "above the data": np.arange(min(first, header.index) if header else first),
        "below the header": [row.index for row in layout.units],
        "among the data": first + np.flatnonzero(~layout.keep[first:last]),
        "below the data": np.arange(last + 1, len(grid)),
    }
    for place, rows in places.items():
        if len(rows):
            text = quoted(grid.rows(rows[:1])[0].text.strip())
            lines_of = f"{counted(len(rows), 'line')} {place}, {on_lines(grid.lines[rows])}"
            table.notes.append(f"set aside {lines_of}: {text}")
    if layout.beside:
        remarks = counted(len(layout.beside), "remark")
        table.notes.append(f"set aside {remarks} beside the data, {on_lines(layout.beside)}")
    blank = grid.lines[first + 1 : last + 1] - grid.last_lines[first:last] > 1
    if options.every_row and layout.width > 1 and blank.any():  # someone may count the outputs
        table.notes.append(
            f"set aside empty rows {on_lines(grid.last_lines[first:last][blank] + 1)}"
        )
    return table


def _table(
    name: str, header: list[str] | None, columns: list[Cells], lines: np.ndarray, options: Options,
    facts: list[str],
) -> Table:  # fmt: skip
    from fastbp.tables.grid import COLUMNS

    limits.require_at_most("columns", len(columns), COLUMNS)
    limits.require_at_most("rows", len(lines), limits.ROWS)
    given = header or [""] * len(columns)
    names = _told_apart([tidied(each) or default_name(k) for k, each in enumerate(given)])
    size = f"{counted(len(lines), 'row')} of {counted(len(names), 'column')}"
    notes = [f"read {name}: {', '.join(filter(None, [size, *facts]))}"]
    notation = _given_notation(options)
    return Table(name, names, columns, lines, header, options, notation, Memory(names), notes=notes)


def _told_apart(names: list[str]) -> list[str]:
    """Names that recur are numbered, as `error #1` and `error #2`."""
    uses, seen, distinct = Counter(names), Counter[str](), []
    for name in names:
        numbered = name
        while uses[name] > 1 and numbered in uses:
            seen[name] += 1
            numbered = f"{name} #{seen[name]}"
        distinct.append(numbered)
    return distinct


def _given_notation(options: Options) -> Notation:
    if options.decimal:
        return Notation(options.decimal, thousands=True, is_given=True)
    return Notation(options.like.decimal, True) if options.like.thousands else Notation()


def _notation(layout: "Layout", options: Options) -> Notation:
    """What a column has if its own cells do not show it. The surest evidence comes first."""
    if options.decimal:
        return _given_notation(options)
    shape, memory, separator = layout.shape, options.like, layout.shape.dialect.separator
    numeric = [k for k, look in shape.value_columns.items() if look is Look.NUMBER]
    cells = [row.cells[k] for row in shape.typical if shape.is_clean(row) for k in numeric]
    marks = set(proven_marks(cells))
    if len(marks) == 1:
        (decimal,) = marks
        if memory.thousands and memory.decimal != decimal and separator != ",":
            return Notation(point_is_usual=False)  # this file and the training table disagree
        has_groups = proven_marks(cell for cell in cells if "." in cell and "," in cell)
        # Among decimal points, a comma-separated file has no other use for "1,200".
        is_usual = decimal == "." and separator == ","
        is_remembered = memory.thousands and memory.decimal == decimal
        return Notation(decimal, bool(has_groups) or is_usual or is_remembered)
    is_written_alike = layout.width == 1 or separator == memory.separator or memory.thousands
    if memory.decimal and is_written_alike and not marks:
        return Notation(memory.decimal, memory.thousands)
    return Notation(point_is_usual=not marks and separator != ";" and memory.decimal != ",")


@contextmanager
def _cells_of_any_length() -> Iterator[None]:
    """The csv module's limit belongs to the whole process, so it is put back."""
    usual = csv.field_size_limit(max(limits.TABLE_BYTES, csv.field_size_limit()))
    try:
        yield
    finally:
        csv.field_size_limit(usual)


def _read_file(path: StrPath) -> bytes:
    if path == "-":
        data = _read_stream(sys.stdin.buffer)
    else:
        with open(path, "rb") as file:
            _require_room(size := os.fstat(file.fileno()).st_size)
            data = file.read() if size else _read_stream(file)  # a pipe does not tell its size
    try:
        return _read_stream(gzip.open(io.BytesIO(data))) if data[:2] == GZIP else data  # type: ignore[arg-type]
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"the gzip file is damaged: {error}") from None


def _read_stream(stream: IO[bytes]) -> bytes:
    blocks, size = [], 0
    while block := stream.read(1 << 24):
        blocks.append(block)
        size += len(block)
        _require_room(size)
    return b"".join(blocks)


def _require_room(size: int) -> None:
    limits.require_at_most("bytes in a table", size, limits.TABLE_BYTES)
    limits.require_memory("reading it", MEMORY_PER_BYTE * size)


def _read_as_cp1252(error: Any) -> tuple[str, int]:
    """For bytes that are not UTF-8. It serves for a whole Windows file and for one stray byte."""
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("fastbp.cp1252", _read_as_cp1252)


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text, and what to say about its encoding."""
    if data.isascii() and b"\0" not in data[:1000] and not encoding:
        return data, ""
    codec = encoding or json.detect_encoding(data[:4])  # UTF-8, 16 or 32, from the first bytes
    try:
        text = str(data, codec, "strict" if encoding else "fastbp.cp1252")
    except LookupError:
        raise ValueError(f"--encoding: there is no text encoding {encoding!r}") from None
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise ValueError(f"line {line}: the byte {data[error.start]:#x} is not {codec}") from None
    if len(re.findall(r"[\0-\x08\x0e-\x19]", text[:1000])) > len(text[:1000]) / 20:
        raise ValueError("this is not text in a usual encoding; save it as CSV, or pass --encoding")
    utf8 = text.encode(errors="replace")
    if not encoding and codec.startswith("utf-8"):
        codec = "" if data.endswith(utf8) else "cp1252 where it is not UTF-8 (see --encoding)"
    return utf8.removeprefix(codecs.BOM_UTF8), codec and f"encoded as {codec}"


def _with_line_ends(data: bytes) -> bytes:
    if b"\r" in data and re.search(rb"\r[^\n]|\r\Z", data):
        data = re.sub(rb"\r\r\n|\r\n?", b"\n", data)
    return data if data.endswith(b"\n") else data + b"\n"
