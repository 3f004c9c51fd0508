"""Numbers such as -999 that stand for a gap, and would be fitted as if they were measurements."""

import re

import numpy as np

from fastbp.base.phrases import on_lines, quoted
from fastbp.tables.inputs import Rows

_NINES = re.compile(r"-?99+(\.9+)?")
FEWEST_ROWS = 10
FAR = 2  # times the range of the column's other values


def refuse_sentinels(rows: Rows) -> None:
    """Whoever passes --missing has looked at the gaps, and is not asked."""
    table = rows.table
    for k in () if table.missing.marks or len(table) < FEWEST_ROWS else rows.numeric:
        values = table.numbers(k).values
        for extreme in (np.fmin.reduce(values), np.fmax.reduce(values)):
            if _NINES.fullmatch(mark := f"{extreme:.12g}") and _stands_apart(extreme, values):
                raise ValueError(
                    f"{table.source}: {quoted(table.names[k])} is {mark} "
                    f"{on_lines(table.lines[values == extreme])}, far from its other values. If "
                    f"that marks a gap, pass --missing={mark}; if it is real, pass --missing=NA"
                )


def _stands_apart(extreme: float, values: np.ndarray) -> bool:
    others = values[(values != extreme) & ~np.isnan(values)]
    if not len(others) or (low := others.min()) == (high := others.max()):
        return False
    return extreme < 0 <= low or max(low - extreme, extreme - high) > FAR * (high - low)
