"""Where a table's data starts and ends, among the units, totals and legends that adjoin it."""

from collections.abc import Sequence
from itertools import dropwhile

from fastbp.tables import header as headers
from fastbp.tables.block import Block
from fastbp.tables.lines import Row
from fastbp.tables.runs import Run
from fastbp.tables.totals import summary_rows

LAST_ROWS = 20  # the most that may be totals and statistics below the data


def start_without_header(block: Block, run: Run) -> int:
    """The first line of data. Rows that are all gaps, or that lack a cell, are data too."""
    start = run.data[0].line
    for row in reversed([row for row in run.above if row.line < start]):
        if row.last_line + 1 < start or not block.might_be_data(row):
            break
        start = row.line
    return start


def start_below(
    block: Block, header: Row, known_units: Sequence[Sequence[str]], every_row: bool
) -> int:
    """The first line of data, past the rules, units and other details below the header."""
    under = [row for row in block.rows if row.line > header.last_line]
    totals = [] if every_row else summary_rows(under[:3], block.rows)
    for row in under:
        values = block.fit(row).values
        is_rule = row.line == header.last_line + 1 and ("---" in row.text or "===" in row.text)
        if block.is_comment(row) or row in totals or (is_rule and not values):
            continue
        if values:
            is_detail = block.has_label(row) or _numbers_the_columns(block, row)
        else:
            is_detail = not block.might_be_data(row)
        if every_row and len(row.cells) == block.width:  # then a guess is not enough
            is_remembered = row.cells in known_units and (is_detail or not values)
            is_detail = is_remembered or (not values and headers.is_units(block, row))
        if not is_detail:
            return row.line
    return (under or [header])[-1].last_line + 1


def _numbers_the_columns(block: Block, row: Row) -> bool:
    """Agencies put 1, 2, 3, … below the names. As data, that would be a number among text."""
    has_text = len(block.value_columns) < block.filled_width
    return has_text and block.width > 2 and row.cells == [str(k + 1) for k in range(block.width)]


def text_below(block: Block, rows: list[Row], run: Run) -> list[Row]:
    """What follows the last row of data: totals, sources, legends and lesser tables."""
    totals = summary_rows(rows[-LAST_ROWS:], block.rows)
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


def sure_text_below(block: Block, rows: list[Row], run: Run) -> list[Row]:
    """As `text_below`, but only rows that cannot be data, so that every row gets its output."""
    totals = summary_rows(rows[-LAST_ROWS:], block.rows)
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
            is_text = len(words) > values and (is_set_apart or is_sentence or row in totals)
        if is_set_apart and headers.as_names(block, row):
            break  # a lesser table follows
        if not is_text and not block.is_comment(row):
            end = k + 1
    return rows[end:]
