"""Rows that sum up other rows, and would be far-out samples if they were taken for data."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastbp.base.samples import Floats
from fastbp.tables.lines import Row
from fastbp.tables.table import Table

TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|totale|totaal|sum|summe|suma|somme|(ins)?gesamt|合计|合計|итого"
    r"|mean|average|avg|median|mittelwert|durchschnitt|moyenne|promedio|variance"
    r"|std|(st|std|standard)\.? ?(dev|deviation|err|error))\.?( ?\(.*\)| \d{4})? ?:?",
    re.IGNORECASE,
)
# Alone, one of these is as likely to be somebody's name or a place's code.
_STATISTIC = re.compile(r"(min|max|minimum|maximum|count|n|sd|se|sem|range)\.?:?", re.IGNORECASE)
_MENTIONS_TOTAL = re.compile(r"total|\bsum|\ball\b|gesamt|ergebnis", re.IGNORECASE)
TOLERANCE = 2e-3  # a total may be that of unrounded numbers
CHANCE = 1e-3  # that a row of data lies as near all the means as a row that is taken for them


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


def total_rows(table: Table, inputs: Sequence[Floats], t: Floats) -> NDArray[np.bool_]:
    """The rows whose numbers show them to be totals, subtotals or means."""
    found = np.zeros(len(t), bool)
    found[_grand_total_rows(table, [*inputs, t])] = True
    found[-1] |= _ends_with_means([*inputs, t])
    for cells in table.cells:
        if cells.values is None and _MENTIONS_TOTAL.search(" ".join(cells.sample)):
            texts, codes = cells.distinct
            labelled = np.array([bool(_MENTIONS_TOTAL.search(text)) for text in texts])[codes]
            found[_subtotal_rows(t, labelled)] = True
    return found


def _subtotal_rows(t: Floats, labelled: NDArray[np.bool_]) -> list[int]:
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


def _grand_total_rows(table: Table, columns: list[Floats]) -> list[int]:
    """The first or the last row, if it has the sum of all the others.

    One large row can match a sum by chance, so that takes two columns, or a label such as `All`.
    """
    for row in (0, len(table) - 1) if len(table) > 4 else ():
        sums = sum(_is_sum_of_the_others(values, row) for values in columns)
        labels = (cells[row] for cells in table.cells if cells.values is None)
        if sums > 1 or (sums and any(map(_MENTIONS_TOTAL.search, labels))):
            return [row]
    return []


def _ends_with_means(columns: list[Floats]) -> bool:
    """Whether each number in the last row is the mean of those above it, to its last digit."""
    chance = 1.0
    for values in columns:
        last, others = float(values[-1]), values[:-1][~np.isnan(values[:-1])]
        if np.isnan(last) or len(others) < 4:
            continue
        step = 10.0 ** -next((digits for digits in range(9) if round(last, digits) == last), 9)
        with np.errstate(all="ignore"):
            if not abs(last - others.mean()) <= 0.501 * step + 1e-12 * abs(last):
                return False
            # Where values crowd round their mean, or repeat it, the rows above show that.
            near = np.mean(np.abs(others - last) <= step / 2)
            chance *= min(1.0, max(near, step / (2.5 * others.std())))
    return chance < CHANCE


def _is_sum_of_the_others(values: Floats, row: int) -> bool:
    # In a series that doubles, the last value is such a sum too, but only twice the next.
    largest_term = abs(values[row]) / 2.5
    if not largest_term > 0 or (np.abs(values[1:-1][:100]) >= largest_term).any():
        return False  # as nearly all columns show at once
    others = np.nan_to_num(np.delete(values, row))
    with np.errstate(all="ignore"):
        return _agree(values[row], others.sum()) and bool(np.abs(others).max() < largest_term)


def _agree(value: float, total: float) -> bool:
    return bool(abs(value - total) <= TOLERANCE * abs(value))
