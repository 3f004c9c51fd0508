"""Rows that sum up other rows, and would be far-out samples if they were taken for data."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fastbp.base.samples import Floats
from fastbp.tables.cells import Cells

if TYPE_CHECKING:
    from fastbp.tables.grid import Row

_TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|totale|totaal|sum|summe|suma|somme|(ins)?gesamt|合计|合計|итого"
    r"|mean|average|avg|median|mittelwert|durchschnitt|moyenne|promedio|variance"
    r"|std|(st|std|standard)\.? ?(dev|deviation|err|error))\.?( ?\(.*\)| \d{4})? ?:?",
    re.IGNORECASE,
)
# Alone, one of these is as likely to be somebody's name or a place's code.
_STATISTIC = re.compile(r"(min|max|minimum|maximum|count|n|sd|se|sem|range)\.?:?", re.IGNORECASE)
_MENTIONS_TOTAL = re.compile(r"total|\bsum|\ball\b|gesamt|ergebnis", re.IGNORECASE)
TOLERANCE = 2e-3  # a total may be that of unrounded numbers


def is_label(cell: str) -> bool:
    return bool(_TOTAL.fullmatch(cell))


def labelled(ends: Sequence["Row"], sample: Sequence["Row"]) -> set[int]:
    """The lines at a table's ends that are labelled as a total. A label that recurs is data."""
    labels = {row.line: next(filter(None, row.cells), "") for row in ends}
    found = {line for line, label in labels.items() if is_label(label)}
    statistics = {line for line, label in labels.items() if _STATISTIC.fullmatch(label)}
    if found or len(statistics) > 1:
        found |= statistics
    rows = {row.line: row for row in [*sample, *ends]}.values() if found else ()
    uses = Counter(cell for row in rows for cell in set(row.cells))
    return {line for line in found if uses[labels[line]] == 1}


def proven(amounts: Sequence[Floats], texts: Sequence[Cells]) -> NDArray[np.bool_]:
    """The rows that are the sums of others. One sum may agree by chance, so it takes two signs.

    Those are a label and the last of `amounts`, or two amounts in the first or the last row.
    """
    found = np.zeros(len(amounts[0]), bool)
    for row in (0, len(found) - 1) if len(found) > 4 else ():
        found[row] = sum(_is_sum_of_the_others(values, row) for values in amounts) > 1
    for cells in texts:
        ends = cells.texts(slice(1)) + cells.texts(slice(len(found) - 1, None))
        if _MENTIONS_TOTAL.search(" ".join(cells.sample + ends)):
            labels, codes = cells.distinct
            has_label = np.array([bool(_MENTIONS_TOTAL.search(label)) for label in labels])[codes]
            for values in (amounts[0], amounts[-1]):
                found[_subtotal_rows(values, has_label)] = True
    return found


def _subtotal_rows(values: Floats, has_label: NDArray[np.bool_]) -> list[int]:
    """The labelled rows that are the sum of those before them, of those after them, or of all."""
    edges = [-1, *np.flatnonzero(has_label).tolist(), len(values)]
    groups = [values[start + 1 : end] for start, end in pairwise(edges)]
    sums = [np.nansum(group) if len(group) > 1 else np.nan for group in groups]
    everything = np.nansum(values[~has_label]) if len(values) > 2 else np.nan
    found = [
        row
        for k, row in enumerate(edges[1:-1])
        if values[row]
        and any(_agree(values[row], total) for total in (*sums[k : k + 2], everything))
    ]
    return found if 2 * len(found) > len(edges) - 2 else []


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
