"""Where a text's table is: the main block of like rows, and the header above it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import dropwhile

from fastbp.tables import header as headers
from fastbp.tables.block import Block
from fastbp.tables.dialects import could_be_one_column, find_block, sample_lines
from fastbp.tables.lines import Row, Text, rows_of
from fastbp.tables.names import quoted
from fastbp.tables.notation import Missing
from fastbp.tables.totals import summary_rows

LEAST_RIVAL_ROWS = 5  # a smaller table beside the main one is taken for details about it


@dataclass
class Request:
    """What the caller knows of the table, and wants of it. None is for what must be found."""

    separator: str | None = None
    decimal: str | None = None
    header: int | None = None  # 0 if there is none
    first_line: int | None = None
    last_line: int | None = None
    missing: Missing = field(default_factory=Missing)
    expected: Sequence[str] = ()  # a row with these names is the header
    hints: Sequence[str] = ()  # names that settle a choice between headers
    units: Sequence[Sequence[str]] = ()  # rows that are known to belong to the header
    every_row: bool = False  # whether to keep whatever might be a row


@dataclass
class Layout:
    block: Block
    header: Row | None
    first_line: int  # of the data
    last_line: int
    above: list[Row]  # all that stands above the data, the header included
    below: list[Row]

    @property
    def width(self) -> int:
        return max(self.block.width, self.header.filled_width if self.header else 0)

    @property
    def units(self) -> list[Row]:
        """What stands between the header and the data."""
        return [row for row in self.above if self.header and row.line > self.header.line]

    @property
    def repeatable_lines(self) -> set[str]:
        """What a logger writes again when it restarts, and what joined files repeat."""
        return {row.text for row in self.above if not self.block.is_typical(row)}


@dataclass
class _Run:
    """Rows of data with no other table's header among them, and the text that leads up to them."""

    above: list[Row]
    data: list[Row] = field(default_factory=list)


def find_layout(text: Text, request: Request) -> Layout:
    first = request.first_line or 1
    last = min(request.last_line or text.line_count, text.line_count)
    for option, line in (("--header", request.header or 0), ("--lines", first)):
        if line > last:
            raise ValueError(f"{option}: there is no table from line {line} on")
    block, header = _block_and_known_header(text, request, first, last)
    rows = [row for row in block.rows if not header or row.line > header.last_line]
    for row in rows:
        if "\n" in row.text:
            block.refuse_swallowed_rows(row)

    run = _main_run(block, rows, header, request.every_row)
    if header is None and request.header is None:
        header = headers.choose_header(block, run.above, run.data[0], request.hints)
        header = header or _header_before(text, first, block)
    start = _start(block, rows, run, header, request)
    rows = [row for row in rows if row.line >= start]
    if not rows:
        raise ValueError("there is a header, but no rows below it")
    if request.last_line is not None and request.last_line <= text.line_count:
        below = []  # the user has said where the data ends
    else:
        below = (_trailing_text if request.every_row else _below)(block, rows, run)
    if below:
        last = below[0].line - 1
    above = [row for row in block.rows if row.line < start]
    if not header and not request.separator and could_be_one_column(block):
        _refuse_cut_numbers(rows[0], above, request)
    return Layout(block, header, start, last, above, below)


def _block_and_known_header(
    text: Text, request: Request, first: int, last: int
) -> tuple[Block, Row | None]:
    """The header is known if the user gives its line, or if it declares or has expected names."""
    sample = sample_lines(text, max(first, request.header or 1), last)
    separator, declared = request.separator, None
    if request.header is None and (declared := headers.weka_header(sample[0][1])):
        declared.line += first - 1
        if declared.line >= last:
            raise ValueError("there is a header, but no rows below it")
        sample = sample_lines(text, declared.line + 1, last)
    expected = request.expected if request.header != 0 else ()
    block = find_block(sample, separator, request.decimal, request.missing, expected)
    if not request.header:
        return block, declared or headers.named_header(block, expected)
    head = text.between(request.header, request.header + 100)
    row = next(rows_of(head, request.header, block.dialect), None)
    if row is None:
        raise ValueError(f"--header: line {request.header} is blank")
    return block, headers.as_header(block, row) or row


def _header_before(text: Text, first: int, block: Block) -> Row | None:
    """With --lines, the header may stand above the chosen lines."""
    rows = rows_of(text.between(1, min(first - 1, 1000)), 1, block.dialect)
    names = [found for row in rows if (found := headers.as_names(block, row))]
    names = [row for row in names if row.filled_width <= block.width]
    return next((row for row in reversed(names) if not headers.is_units(block, row)), None)


def _main_run(block: Block, rows: list[Row], header: Row | None, every_row: bool) -> _Run:
    runs = _runs(block, rows, header)
    if header and every_row:  # then only a blank line can set another table apart
        runs[1:] = list(
            dropwhile(lambda run: not any(row.after_blank for row in run.above), runs[1:])
        )
        end = runs[1].above[0].line if runs[1:] else math.inf
        runs[:1] = [_Run([header], [row for row in rows if row.line < end])] if rows else []
    if not runs:
        if not rows or not (header or block.typical):
            raise ValueError("there is a header, but no rows below it")
        return _Run([], rows)

    def size(run: _Run) -> int:
        typical = list(filter(block.is_typical, run.data))
        return typical[-1].line - typical[0].line + 1 if typical else 0

    main = runs[0] if header else max(reversed(runs), key=size)
    for run in runs:
        is_rival = size(run) >= max(LEAST_RIVAL_ROWS, size(main) / 3)
        loses_rows = every_row and size(run) and not any(
            headers.as_names(block, row) for row in main.above
        )  # fmt: skip
        if run is not main and (is_rival or loses_rows):
            one, other = sorted((r.data[0].line, r.data[-1].last_line) for r in (run, main))
            raise ValueError(
                f"there seem to be two tables; choose one with --lines {one[0]}:{one[1]} "
                f"or --lines {other[0]}:{other[1]}"
            )
    return main


def _runs(block: Block, rows: list[Row], header: Row | None) -> list[_Run]:
    runs = [_Run([header] if header else [])]
    between: list[Row] = []  # what has come since the last row of data
    for row in rows:
        if not block.is_data(row):
            between.append(row)
            continue
        if runs[-1].data and between and _starts_another_table(block, runs[-1], between):
            runs.append(_Run([]))
        if not runs[-1].data:
            runs[-1].above += between
        runs[-1].data.append(row)
        between = []
    return [run for run in runs if run.data]


def _starts_another_table(block: Block, run: _Run, between: list[Row]) -> bool:
    """Whether these rows are more than comments, a repeated header or a faulty row or two."""
    seen = {row.text for row in run.above}
    if any(row.text in seen and headers.as_names(block, row) for row in between):
        return False
    new = [row for row in between if not block.is_comment(row) and row.text not in seen]
    names = [found for row in new if (found := headers.as_names(block, row))]
    if any(row.after_blank or len(set(block.fit(row).words)) > 1 for row in names):
        return True
    prose = [row for row in new if len(row.cells) != block.width and not block.fit(row).values]
    has_header = any(headers.as_names(block, row) for row in run.above)
    return len(prose) >= 3 or (bool(names or prose) and not has_header)


def _start(block: Block, rows: list[Row], run: _Run, header: Row | None, request: Request) -> int:
    """The line of the first row of data."""
    if header is None:
        start = run.data[0].line
        # Directly above may stand rows that are all gaps, or that lack a cell. They are data too.
        for row in reversed([row for row in run.above if row.line < start]):
            if row.last_line + 1 < start or not _might_be_data(block, row):
                break
            start = row.line
        return start
    under = [row for row in rows if row.line > header.last_line]
    totals = [] if request.every_row else summary_rows(under[:3], block.rows)
    for row in under:
        values, words = block.fit(row)
        is_rule = row.line == header.last_line + 1 and ("---" in row.text or "===" in row.text)
        if block.is_comment(row) or row in totals or (is_rule and not values):
            continue
        if values or _might_be_data(block, row):
            return row.line
        is_known = row.cells in request.units or headers.is_units(block, row)
        if request.every_row and len(row.cells) == block.width and not is_known:
            return row.line
    return (under or [header])[-1].last_line + 1


def _might_be_data(block: Block, row: Row) -> bool:
    values, words = block.fit(row)
    if words or block.is_comment(row):
        return False
    if len(row.cells) == block.width:  # unless it is a title with separators after it
        return block.width == 1 or row.filled_width > 1 or " " not in row.cells[0]
    return bool(values) and 2 * len(row.cells) > block.width


def _below(block: Block, rows: list[Row], run: _Run) -> list[Row]:
    """What follows the last row of data: totals, sources, legends and lesser tables."""
    totals = summary_rows(rows[-20:], block.rows)
    typical = [row for row in run.data if block.is_typical(row) and row not in totals]
    below = [row for row in rows[1:] if not typical or row.line > typical[-1].line]

    def is_faulty_data(row: Row) -> bool:
        has_value = len(row.cells) == block.width and block.fit(row).values and not block.is_spaced
        is_apart = row.after_blank or row in totals or block.is_comment(row)
        return bool(has_value or block.is_data(row)) and not is_apart

    return list(dropwhile(is_faulty_data, below))  # such a row is reported, not left out


def _trailing_text(block: Block, rows: list[Row], run: _Run) -> list[Row]:
    """The rows at the end that cannot be data."""
    totals = summary_rows(rows[-20:], block.rows)
    last_typical = max((row.line for row in run.data if block.is_typical(row)), default=0)
    end = max(1, sum(row.line <= last_typical for row in rows))
    is_set_apart = False
    for k in range(end, len(rows)):
        row = rows[k]
        values, words = block.fit(row)
        is_set_apart |= row.after_blank and block.width > 1
        if len(row.cells) != block.width:
            is_text = bool(words) or not values
        else:
            is_sentence = block.width > 1 and row.filled_width == 1 and " " in row.cells[0]
            is_text = bool(words) and (is_set_apart or is_sentence or row in totals)
        if is_set_apart and headers.as_names(block, row):
            break  # a lesser table follows
        if not is_text and not block.is_comment(row):
            end = k + 1
    return rows[end:]


def _refuse_cut_numbers(first: Row, above: list[Row], request: Request) -> None:
    """`1,5` is two cells, unless a single column would do as well."""
    has_one_name = above and len(above[-1].text.split()) == 1 and not first.after_blank
    if len(request.expected) == 2 or (has_one_name and not above[-1].text.startswith("#")):
        raise ValueError(
            f"line {first.line}: is {quoted(first.text)} one number or two? "
            "Pass --decimal comma if it is one, or --separator comma if it is two"
        )
