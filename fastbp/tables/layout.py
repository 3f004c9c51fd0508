"""Where a text's table is: the main block of like rows, and the header above it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count, dropwhile

from fastbp.tables import header as headers
from fastbp.tables.block import Block
from fastbp.tables.dialects import could_be_one_column, find_block, sample_lines
from fastbp.tables.lines import Row, Text, rows_of
from fastbp.tables.names import quoted
from fastbp.tables.notation import Look, Missing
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
    last = max(text.last_filled_line(last), first, request.header or 0)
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
    if header and request.header is None:
        _refuse_unnamed_values(block, header)
    return Layout(block, header, start, last, above, below)


def _block_and_known_header(
    text: Text, request: Request, first: int, last: int
) -> tuple[Block, Row | None]:
    """The header is known if the user gives its line, or if it declares or has expected names."""
    start = max(first, request.header or 1)
    declared = headers.weka_header(text, first, last) if request.header is None else None
    if declared:
        start = declared.line + 1
        if start > last:
            raise ValueError("there is a header, but no rows below it")
    expected = request.expected if request.header != 0 else ()
    for scale in (4**k for k in count()):
        sample = sample_lines(text, start, last, scale)
        block = find_block(sample, request.separator, request.decimal, request.missing, expected)
        if len(sample) == 1 or _skips_only_data(block, tail_start=sample[1][0]):
            break
    if not request.header:
        return block, declared or headers.named_header(block, expected)
    head = text.between(request.header, request.header + 100)
    row = next(rows_of(head, request.header, block.dialect), None)
    if row is None:
        raise ValueError(f"--header: line {request.header} is blank")
    return block, headers.as_header(block, row) or row


def _skips_only_data(block: Block, tail_start: int) -> bool:
    """Whether the table runs on from the sample's head to its tail. If not, it needs more lines."""
    rows = [row for row in block.rows if not block.is_comment(row)]
    head = [row for row in rows if row.line < tail_start]
    # The head's last row may be cut short, within a cell that spans lines.
    edges = head[-2:-1] + rows[len(head) : len(head) + 1]
    return len(edges) == 2 and all(block.is_data(row) or block.might_be_data(row) for row in edges)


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
            if row.last_line + 1 < start or not block.might_be_data(row):
                break
            start = row.line
        return start
    under = [row for row in rows if row.line > header.last_line]
    totals = [] if request.every_row else summary_rows(under[:3], block.rows)
    for row in under:
        values = block.fit(row).values
        is_rule = row.line == header.last_line + 1 and ("---" in row.text or "===" in row.text)
        if block.is_comment(row) or row in totals or (is_rule and not values):
            continue
        if values:
            is_detail = block.has_label(row) or _numbers_the_columns(block, row)
        else:
            is_detail = not block.might_be_data(row)
        if request.every_row and len(row.cells) == block.width:  # then a guess is not enough
            is_remembered = row.cells in request.units and (is_detail or not values)
            is_detail = is_remembered or (not values and headers.is_units(block, row))
        if not is_detail:
            return row.line
    return (under or [header])[-1].last_line + 1


def _numbers_the_columns(block: Block, row: Row) -> bool:
    """Agencies put 1, 2, 3, … below the names. As data, that would be a number among text."""
    has_text = len(block.value_columns) < block.filled_width
    return has_text and block.width > 2 and row.cells == [str(k + 1) for k in range(block.width)]


def _below(block: Block, rows: list[Row], run: _Run) -> list[Row]:
    """What follows the last row of data: totals, sources, legends and lesser tables."""
    totals = summary_rows(rows[-20:], block.rows)
    typical = [row for row in run.data if block.is_typical(row) and row not in totals]
    below = [row for row in rows[1:] if not typical or row.line > typical[-1].line]

    def is_faulty_data(row: Row) -> bool:
        if row.after_blank or row in totals or block.is_comment(row) or block.has_label(row):
            return False
        if len(row.cells) != block.width or block.is_spaced:
            return block.is_data(row)
        values, words = block.fit(row)
        has_only_gaps = not words and row.filled_width > 1
        return has_only_gaps or (values > 0 and row.filled_width > block.filled_width / 2)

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


def _refuse_unnamed_values(block: Block, header: Row) -> None:
    """A row that is longer than its header may be one in which `1,200` fell apart."""
    for row in block.typical:
        if any(block.look(cell) is Look.NUMBER for cell in row.cells[len(header.cells) :]):
            raise ValueError(
                f"line {row.line} has {len(row.cells)} cells, but the header on line {header.line} "
                f"has {len(header.cells)}; mend it, or pass --header {header.line} if it is right"
            )


def _refuse_cut_numbers(first: Row, above: list[Row], request: Request) -> None:
    """`1,5` is two cells, unless a single column would do as well."""
    has_one_name = above and len(above[-1].text.split()) == 1 and not first.after_blank
    if len(request.expected) == 2 or (has_one_name and not above[-1].text.startswith("#")):
        raise ValueError(
            f"line {first.line}: is {quoted(first.text)} one number or two? "
            "Pass --decimal comma if it is one, or --separator comma if it is two"
        )
