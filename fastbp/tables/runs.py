"""Choosing among the tables of one text. Details above the data often form a small one."""

import math
from dataclasses import dataclass, field
from itertools import dropwhile

from fastbp.tables import header as headers
from fastbp.tables.block import Block
from fastbp.tables.lines import Row

LEAST_RIVAL_ROWS = 5  # a smaller table beside the main one is taken for details about it


@dataclass
class Run:
    """Rows of data with no other table's header among them, and the text that leads up to them."""

    above: list[Row]
    data: list[Row] = field(default_factory=list)


def main_run(block: Block, rows: list[Row], header: Row | None, every_row: bool) -> Run:
    """The run below a known header, or else the largest. Two large ones are a question."""
    runs = _runs(block, rows, header)
    if header and every_row and rows:
        # Only a blank line then sets another table apart. All rows before that are this one's.
        others = list(dropwhile(lambda run: not any(r.after_blank for r in run.above), runs[1:]))
        end = others[0].above[0].line if others else math.inf
        runs = [Run([header], [row for row in rows if row.line < end]), *others]
    if not runs:
        if not rows or not (header or block.typical):
            raise ValueError("there is a header, but no rows below it")
        return Run([], rows)

    def size(run: Run) -> int:
        typical = list(filter(block.is_typical, run.data))
        return typical[-1].line - typical[0].line + 1 if typical else 0

    main = runs[0] if header else max(reversed(runs), key=size)
    has_names = any(headers.as_names(block, row) for row in main.above)
    # Without a header to show where the table starts, any other row might be one to predict.
    least_rival = 1 if every_row and not has_names else max(LEAST_RIVAL_ROWS, size(main) / 3)
    for run in runs:
        if run is not main and size(run) >= least_rival:
            one, other = sorted((r.data[0].line, r.data[-1].last_line) for r in (run, main))
            raise ValueError(
                f"there seem to be two tables; choose one with --lines {one[0]}:{one[1]} "
                f"or --lines {other[0]}:{other[1]}"
            )
    return main


def _runs(block: Block, rows: list[Row], header: Row | None) -> list[Run]:
    runs = [Run([header] if header else [])]
    between: list[Row] = []  # what has come since the last row of data
    for row in rows:
        if not block.is_data(row):
            between.append(row)
            continue
        if runs[-1].data and between and _starts_another_table(block, runs[-1], between):
            runs.append(Run([]))
        if not runs[-1].data:
            runs[-1].above += between
        runs[-1].data.append(row)
        between = []
    return [run for run in runs if run.data]


def _starts_another_table(block: Block, run: Run, between: list[Row]) -> bool:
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
