"""Where a text's table is: the main block of like rows, and the header above it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count

from fastbp.base.phrases import quoted
from fastbp.tables import edges
from fastbp.tables import header as headers
from fastbp.tables.block import Block
from fastbp.tables.dialects import could_be_one_column, find_block, sample_lines
from fastbp.tables.lines import Row, Text, rows_of
from fastbp.tables.notation import Look, Missing
from fastbp.tables.runs import main_run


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

    run = main_run(block, rows, header, request.every_row)
    if header is None and request.header is None:
        header = headers.choose_header(block, run.above, run.data[0], request.hints)
        header = header or _header_before(text, first, block)
    if header:
        start = edges.start_below(block, header, request.units, request.every_row)
    else:
        start = edges.start_without_header(block, run)
    rows = [row for row in rows if row.line >= start]
    if not rows:
        raise ValueError("there is a header, but no rows below it")
    if request.last_line is not None and request.last_line <= text.line_count:
        below = []  # the user has said where the data ends
    elif request.every_row:
        below = edges.sure_text_below(block, rows, run)
    else:
        below = edges.text_below(block, rows, run)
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
    ends = head[-2:-1] + rows[len(head) : len(head) + 1]
    return len(ends) == 2 and all(block.is_data(row) or block.might_be_data(row) for row in ends)


def _header_before(text: Text, first: int, block: Block) -> Row | None:
    """With --lines, the header may stand above the chosen lines."""
    rows = rows_of(text.between(1, min(first - 1, 1000)), 1, block.dialect)
    names = [found for row in rows if (found := headers.as_names(block, row))]
    names = [row for row in names if row.filled_width <= block.width]
    return next((row for row in reversed(names) if not headers.is_units(block, row)), None)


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
