"""Rows that sum up other rows, and would be far-out samples if they were taken for data."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fastbp.base.samples import Floats
from fastbp.tables.lines import Row

TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|totale|totaal|sum|summe|suma|somme|(ins)?gesamt|合计|合計|итого"
    r"|mean|average|avg|median|mittelwert|moyenne|std\.? ?(dev)?|stdev)\.?( ?\(.*\)| \d{4})? ?:?",
    re.IGNORECASE,
)
# Alone, one of these is as likely to be somebody's name or a place's code.
_STATISTIC = re.compile(r"(min|max|minimum|maximum|count|n|sd|se|sem|range)\.?:?", re.IGNORECASE)
MENTIONS_TOTAL = re.compile(r"total|\bsum|gesamt|ergebnis", re.IGNORECASE)
TOLERANCE = 2e-3  # a total may be that of unrounded numbers


def summary_rows(rows: list[Row], all_rows: list[Row]) -> list[Row]:
    """Those that are labelled as a total or a statistic. A label that recurs is a category."""
    labels = {row: next(cell for cell in row.cells if cell) for row in rows}
    found = [row for row in rows if TOTAL.fullmatch(labels[row])]
    statistics = [row for row in rows if _STATISTIC.fullmatch(labels[row])]
    if found or len(statistics) > 1:
        found += statistics
    uses = Counter(cell for row in all_rows for cell in set(row.cells)) if found else Counter()
    in_header = set(all_rows[0].cells)
    return [row for row in found if uses[labels[row]] - (labels[row] in in_header) <= 1]


def subtotal_rows(t: Floats, labelled: NDArray[np.bool_]) -> list[int]:
    """The labelled rows whose target is the sum of the unlabelled rows before or after them."""
    edges = [-1, *np.flatnonzero(labelled).tolist(), len(t)]
    groups = [t[start + 1 : end] for start, end in zip(edges, edges[1:], strict=False)]
    sums = [np.nansum(group) if len(group) > 1 else np.nan for group in groups]
    everything = np.nansum(t[~labelled])
    found = [
        row
        for k, row in enumerate(edges[1:-1])
        if t[row] and any(_agree(t[row], total) for total in (sums[k], sums[k + 1], everything))
    ]
    return found if 2 * len(found) > len(edges) - 2 else []  # a few may agree by chance


def grand_total_rows(inputs: Iterable[Floats], t: Floats) -> list[int]:
    """The row, whatever its label, whose target and some input are the sums of all the others'."""

    def sums_the_others(values: Floats, row: int) -> bool:
        others = np.nan_to_num(np.delete(values, row))
        # In a series that doubles, the last value is such a sum too, but only twice the next.
        return _agree(values[row], others.sum()) and abs(values[row]) > 2.5 * np.abs(others).max()

    with np.errstate(all="ignore"):
        total = np.nansum(t)
        for row in (0, len(t) - 1) if len(t) > 4 else ():
            is_total = _agree(2 * t[row], total) and sums_the_others(t, row)
            if is_total and any(sums_the_others(column, row) for column in inputs):
                return [row]
    return []


def _agree(value: float, total: float) -> bool:
    return bool(abs(value - total) <= TOLERANCE * abs(value))
