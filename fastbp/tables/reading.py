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
from dataclasses import replace
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from fastbp.base import limits
from fastbp.base.errors import Question, located
from fastbp.base.files import StrPath
from fastbp.base.phrases import counted, listed_in_quotes, on_lines, quoted
from fastbp.tables import arff
from fastbp.tables.cells import Cells, of_texts
from fastbp.tables.columns import tidied
from fastbp.tables.numbers import Look, Notation, proven_marks
from fastbp.tables.options import SEPARATORS, Memory, Options
from fastbp.tables.table import NO_ROWS, Table

if TYPE_CHECKING:
    from fastbp.tables.layout import Layout

MEMORY_PER_BYTE = 6  # the bytes, their cells and the columns, with some to spare
PEEK_BYTES, REMEMBERED_ROWS = 1 << 20, 20
GZIP, PARQUET, WORKBOOKS = b"\x1f\x8b", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(source: StrPath, *, like: dict[str, Any] | None = None, **given: Any) -> Table:
    """Read a file, or standard input for "-". The keywords are the fields of `Options`.

    `like` is a model's memory of its training table.
    """
    for key in ("missing", "dates"):
        texts = given.get(key) or ()
        given[key] = [texts] if isinstance(texts, str) else list(map(str, texts))
    options = Options(like=Memory.from_dict(like or {}), **given)
    name = "standard input" if source == "-" else os.fspath(source)
    usual_limit = csv.field_size_limit(limits.TABLE_BYTES)
    try:
        data = _read_file(source)
        if options.sheet is not None and data[:4] not in WORKBOOKS:
            raise ValueError("--sheet applies only to a workbook")
        read = _workbook if data[:4] in WORKBOOKS else _parquet if data[:4] == PARQUET else _text
        table = read(name, data, options)
    except ValueError as error:
        raise located(error if isinstance(error, Question) else ValueError(error), name) from None
    finally:
        csv.field_size_limit(usual_limit)  # which belongs to the whole process
    table.take_marks()
    return table


def _text(name: str, data: bytes, options: Options) -> Table:
    from fastbp.tables import grid, layout, shape

    data, encoding = _as_utf8(data, options.encoding)
    if b"\r" in data and re.search(rb"\r[^\n]|\r\Z", data):
        data = re.sub(rb"\r\r\n|\r\n?", b"\n", data)
    text = grid.Text(data if data.endswith(b"\n") else data + b"\n")
    lines = options.line_range(text.line_count)
    if arff.START.match(data):
        header, columns, rows, formats = arff.read(data.decode(), lines)
        options = replace(options, dates=[*options.dates, *formats], decimal=".")
        return _table(name, header, columns, rows, options, ["ARFF"])
    first = options.header or lines.start
    dialect = shape.find_dialect(text, range(max(first, lines.start), lines.stop), options)
    found = layout.Layout(text.split(dialect, min(first, lines.start), lines[-1]), options, lines)
    columns, rows = [*found.grid.cells(found.width, found.keep)], found.grid.lines[found.keep]
    if found.width == 1:  # there, a blank line between values is a gap
        texts = dict.fromkeys(set(range(rows[0], rows[-1])) - set(found.grid.lines.tolist()), "")
        texts |= zip(rows.tolist(), columns[0].texts(slice(None)), strict=True)
        rows, columns = np.array(sorted(texts)), [of_texts(texts[k] for k in sorted(texts))]
    for cells in columns if b'"NA"' in data[:PEEK_BYTES] else ():
        cells.na_is_a_name = True  # R quotes its text, and never its mark for a gap
    words = {mark: f"{word}s" for word, mark in SEPARATORS.items()}
    separated = f"separated by {words.get(dialect.separator, repr(dialect.separator))}"
    notation = _notation(found, options)
    decimal = "decimal commas" if notation.decimal == "," else ""
    facts = [separated if found.width > 1 else "", decimal, encoding]
    table = _found_table(name, found, columns, rows, facts)
    table.notation, table.written.separator = notation, dialect.separator
    return table


def _workbook(name: str, data: bytes, options: Options) -> Table:
    from fastbp.tables import layout, workbooks

    sheet = workbooks.open_sheet(data, options.sheet, options.like.sheet)
    lines = options.line_range(len(sheet.rows))
    found = layout.Layout(sheet.grid(lines[-1]), options, lines)
    rows = found.grid.lines[found.keep]
    columns = [sheet.cells(c, rows.tolist(), options.decimal) for c in range(found.width)]
    table = _found_table(name, found, columns, rows, [sheet.description])
    table.written.sheet, table.hidden = sheet.name, sheet.hidden
    if hidden := [each for c, each in enumerate(table.names) if c in sheet.hidden]:
        table.notes.append(f"the sheet hides {listed_in_quotes(hidden)}")
    return table


def _parquet(name: str, data: bytes, options: Options) -> Table:
    from fastbp.tables import arrow

    header, stored, metadata = arrow.read_parquet(data)
    lines = options.line_range(1 + max(map(len, stored), default=0))
    rows = np.arange(max(2, lines.start), lines.stop)  # as in a CSV file, the names take line 1
    chosen = (column[max(0, lines.start - 2) : lines[-1] - 1] for column in stored)
    columns = list(map(arrow.cells_of, chosen, metadata))
    return _table(name, header, columns, rows, options, ["Parquet"])


def _found_table(
    name: str, found: "Layout", columns: list[Cells], lines: np.ndarray, facts: list[str]
) -> Table:
    """With a note on each stretch of text that is no part of it."""
    grid, header, (first, last) = found.grid, found.header, np.flatnonzero(found.keep)[[0, -1]]
    given = (header.cells if header else []) + [""] * found.width
    while len(columns) > 1 and not given[len(columns) - 1] and columns[-1].empty.all():
        columns.pop()  # what a separator at the end of each line makes
    facts = [f"header on line {header.line}" if header else "no header", *facts]
    names = given[: len(columns)] if header else None
    table = _table(name, names, columns, lines, found.options, facts)
    top, aside = header.index if header else first, np.flatnonzero(~found.keep)
    places = {
        "above the data": aside[aside < top],
        "below the header": aside[(top < aside) & (aside < first)],
        "among the data": aside[(first < aside) & (aside < last)],
        "below the data": aside[last < aside],
    }
    for place, rows in ((place, rows) for place, rows in places.items() if len(rows)):
        some, where = grid.rows(rows[:REMEMBERED_ROWS]), on_lines(grid.lines[rows])
        text = quoted(some[0].text.strip())
        table.notes.append(f"set aside {counted(len(rows), 'line')} {place}, {where}: {text}")
        if place.startswith("below"):  # `predict` could not tell these from faulty data
            table.written.units += [row.cells for row in some if found.might_be_a_row(row)]
    ends = grid.last_lines[first:last] + 1
    blank = ends[ends < grid.lines[first + 1 : last + 1]]
    if found.options.every_row and found.width > 1 and len(blank):  # someone may count the outputs
        table.notes.append(f"set aside empty rows {on_lines(blank)}")
    table.notes += found.notes
    return table


def _table(
    name: str, header: list[str] | None, columns: list[Cells], lines: np.ndarray, options: Options,
    facts: list[str],
) -> Table:  # fmt: skip
    limits.require_at_most("columns", len(columns), limits.COLUMNS)
    limits.require_at_most("rows", len(lines), limits.ROWS)
    if not (columns and len(lines)):
        raise ValueError(NO_ROWS)
    given = header or [""] * len(columns)
    names = _told_apart([tidied(each) or f"column {k + 1}" for k, each in enumerate(given)])
    size = f"{counted(len(lines), 'row')} of {counted(len(names), 'column')}"
    notes = [f"read {name}: {', '.join(filter(None, [size, *facts]))}"]
    table = Table(name, names, columns, lines, header, options, written=Memory(names), notes=notes)
    if decimal := options.decimal or (options.like.decimal if options.like.thousands else ""):
        table.notation = Notation(decimal, thousands=True, is_given=bool(options.decimal))
    return table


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


def _notation(layout: "Layout", options: Options) -> Notation:
    """What a column has if its own cells do not show it. The surest evidence comes first."""
    if options.decimal:
        return Notation(options.decimal, thousands=True, is_given=True)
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
