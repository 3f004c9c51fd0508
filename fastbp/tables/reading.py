"""Reading a table: from a file to named columns of cells, with notes on what was done."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from fastbp.base import limits
from fastbp.base.files import StrPath
from fastbp.base.phrases import counted, on_lines, quoted
from fastbp.model.columns import tidied
from fastbp.tables.dialects import SEPARATORS
from fastbp.tables.layout import Layout, Request, find_layout
from fastbp.tables.lines import Row, Text
from fastbp.tables.memory import Memory
from fastbp.tables.notation import MARKS, Look, Missing, proven_marks
from fastbp.tables.numbers import Notation
from fastbp.tables.source import Source, open_source
from fastbp.tables.table import Table, default_name

if TYPE_CHECKING:
    from fastbp.tables.parsing import Columns

COLUMNS = 2 * limits.INPUTS
LINES_FOR_BULK = 5_000  # fewer are read as quickly row by row


def read_table(
    source: StrPath,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    encoding: str | None = None,
    lines: tuple[int | None, int | None] | None = None,
    missing: Sequence[str] | None = None,
    sheet: str | None = None,
    expected: Sequence[str] = (),
    hints: Sequence[str] = (),
    like: dict[str, Any] | None = None,
    every_row: bool = False,
) -> Table:
    """Read a file, or standard input for "-". What is not given is found from the text.

    `separator` and `decimal` are one character each. `header` is the header's line, or 0 if there
    is none. `lines` are the first and last to read, and `missing` are further marks for a gap.

    A row that holds a model's `expected` names is known to be the header, and `hints` are names
    that settle a choice between headers. `like` is the model's memory of its training table.
    With `every_row`, whatever might be a row is kept, even one labelled `Total`.
    """
    first_line, last_line = lines or (None, None)
    _check_options(separator, decimal, header, first_line, last_line)
    memory = Memory.from_dict(like or {})
    marks = [missing] if isinstance(missing, str) else list(map(str, missing or ()))
    name = "standard input" if source == "-" else os.fspath(source)
    try:
        opened = open_source(source, encoding, decimal, sheet, memory.sheet)
        request = Request(
            opened.separator or separator,
            opened.decimal or decimal,
            opened.header or header,
            first_line,
            last_line,
            Missing(memory.missing + marks),
            expected,
            hints,
            memory.units,
            every_row,
        )
        layout = find_layout(opened.text, request)
        limits.require_at_most("columns", layout.width, COLUMNS)
        limits.require_at_most("rows", layout.last_line - layout.first_line + 1, limits.ROWS)
        notation = _notation(layout, opened.decimal, decimal, memory)
        return _table(name, opened, layout, request, notation, memory)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _check_options(
    separator: str | None,
    decimal: str | None,
    header: int | None,
    first_line: int | None,
    last_line: int | None,
) -> None:
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n\0'):
        raise ValueError(f"the separator must be one character, such as ';', not {separator!r}")
    if decimal not in (None, *MARKS):
        raise ValueError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    if header is not None and header < 0:
        raise ValueError(f"the header must be a line number, not {header}")
    first = 1 if first_line is None else first_line
    if first < 1 or (last_line is not None and last_line < first):
        raise ValueError(f"--lines counts from 1, first to last, so not {first}:{last_line or ''}")


def _notation(layout: Layout, stored: str | None, given: str | None, memory: Memory) -> Notation:
    """What a column has if its own cells do not show it. The surest evidence comes first."""
    if given and stored in (None, given):
        return Notation(given, thousands=True, is_given=True)
    block, separator = layout.block, layout.block.dialect.separator
    numeric = [k for k, look in block.value_columns.items() if look is Look.NUMBER]
    cells = [row.cells[k] for row in block.data_sample for k in numeric]
    marks = {stored} if stored else set(proven_marks(cells))
    if len(marks) == 1:
        (decimal,) = marks
        if memory.thousands and memory.decimal != decimal and separator != ",":
            return Notation(point_is_usual=False)  # this file and the training table disagree
        has_groups = proven_marks(cell for cell in cells if "." in cell and "," in cell)
        # Among decimal points, a comma-separated file has no other use for "1,200".
        is_usual = decimal == "." and separator == "," and not stored
        is_remembered = memory.thousands and memory.decimal == decimal
        return Notation(decimal, bool(has_groups) or is_usual or is_remembered)
    is_written_alike = layout.width == 1 or separator == memory.separator or memory.thousands
    if memory.decimal and is_written_alike and not marks:
        return Notation(memory.decimal, memory.thousands)
    return Notation(point_is_usual=not marks and separator != ";" and memory.decimal != ",")


def _table(
    name: str, source: Source, layout: Layout, request: Request, notation: Notation, like: Memory
) -> Table:
    cells, lines, left_out = _split(source.text, layout, notation.decimal, request.every_row)
    given = (layout.header.cells if layout.header else []) + [""] * layout.width
    while len(cells) > 1 and not given[len(cells) - 1] and cells[-1].empty.all():
        cells.pop()  # what a separator at the end of each line makes
    names = _told_apart([tidied(given[k]) or default_name(k) for k in range(len(cells))])
    written = Memory(
        names,
        [row.cells for row in layout.units if len(row.cells) == layout.block.width],
        layout.block.dialect.separator,
        missing=list(request.missing.marks),
        sheet=source.sheet or "",
    )
    header = given[: len(cells)] if layout.header else None
    table = Table(
        name, names, header, cells, lines, notation, request.missing, source.text, written, like
    )
    table.notes = [_describe(table, source, layout), *_describe_left_out(layout, left_out)]
    if request.every_row and (empty := _empty_rows(source.text, layout, len(table))):
        table.notes.append(f"left out rows in which every cell is empty, {on_lines(empty)}")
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


def _split(text: Text, layout: Layout, decimal: str | None, as_text: bool) -> "Columns":
    from fastbp.tables.parsing import parse

    if layout.last_line - layout.first_line >= LINES_FOR_BULK and layout.width > 1:
        from fastbp.tables.bulk import parse_in_bulk

        if columns := parse_in_bulk(text, layout, decimal, as_text):
            return columns
    return parse(text, layout)


def _empty_rows(text: Text, layout: Layout, rows: int) -> list[int]:
    """Lines such as `,,` count as blank, but someone who counts the outputs must be told."""
    separator = layout.block.dialect.separator.encode()
    if separator == b" " or rows == layout.last_line - layout.first_line + 1:
        return []
    lines = text.between(layout.first_line, layout.last_line).splitlines()
    numbered = enumerate(lines, layout.first_line)
    return [k for k, line in numbered if line and not line.strip(separator + b'"')]


def _describe(table: Table, source: Source, layout: Layout) -> str:
    words = {mark: f"{word}s" for word, mark in SEPARATORS.items()}
    separator = layout.block.dialect.separator
    facts = [f"{counted(len(table), 'row')} of {counted(len(table.names), 'column')}"]
    if layout.width > 1 and not source.separator:
        facts.append(f"separated by {words.get(separator, repr(separator))}")
    facts.append(f"header on line {layout.header.line}" if layout.header else "no header")
    if table.notation.decimal == ",":
        facts.append("decimal commas")
    return f"read {table.source}: {', '.join(filter(None, [*facts, source.description]))}"


def _describe_left_out(layout: Layout, among: list[int]) -> list[str]:
    def text_of(rows: list[Row], place: str) -> str:
        first, last = rows[0].line, rows[-1].last_line
        lines = f"line {first}" if first == last else f"lines {first} to {last}"
        return f"left out the text {place}, on {lines}: {quoted(rows[0].text.strip())}"

    header_line = layout.header.line if layout.header else layout.first_line
    places = {
        "above the data": [row for row in layout.above if row.line < header_line],
        "below the header": layout.units,
        "below the data": layout.below,
    }
    notes = [text_of(rows, place) for place, rows in places.items() if rows]
    if among:
        notes.append(f"left out comments and repeated headers {on_lines(among)}")
    return notes
