"""What may be amiss with a table that has been read. Nothing here changes or drops a row.

Where the answer would change the result, there is a Question. `run` puts it, and an estimator warns
of it. The other findings are only named.
"""

import re
from collections.abc import Collection, Iterator

import numpy as np

from fastbp.base import randomness
from fastbp.base.errors import Answer, Question
from fastbp.base.phrases import on_lines, quoted
from fastbp.base.samples import Floats
from fastbp.tables import dates
from fastbp.tables.columns import DATE_NAME, Column
from fastbp.tables.dataset import Dataset
from fastbp.tables.roles import ALL_DIFFERENT, Roles
from fastbp.tables.table import Table
from fastbp.workflows.fitting import target_scales
from fastbp.workflows.fitting.rows import Rows

FEWEST_ROWS, COMPARED_ROWS = 20, 3000
_NINES = re.compile(r"-?99+(\.9+)?")
FEWEST_ROWS_FOR_NINES = 10
NINES_APART = 2  # times the range of the column's other values
MOST_FAR_OFF = 0.02  # as a share of the rows
GAP, GAP_IN_A_LONG_TAIL = 4, 10  # how many times further out such targets lie than the next
GIVEN_AWAY = 0.05  # the share of the target's variance that one column leaves unexplained
IN_BLOCKS = 0.2  # how often the class changes from row to row, as a share of what chance gives


def marks_for_gaps(data: Dataset) -> Iterator[Question]:
    """Numbers such as -999, which would be fitted as if they were measurements."""
    table = data.table
    for k in data.numeric if len(table) >= FEWEST_ROWS_FOR_NINES else ():
        name, values = table.names[k], table.numbers(k).values
        for extreme in (np.fmin.reduce(values), np.fmax.reduce(values)):
            is_nines = _NINES.fullmatch(mark := f"{extreme:.12g}")
            if is_nines and "NA" not in table.marks(k) and _stands_apart(extreme, values):
                lines = table.lines[values == extreme]
                where = on_lines(lines) if table.is_typed_in else f"in {len(lines):,} rows"
                yield Question(
                    f"{quoted(name)} is {mark} {where}, far from its other values. Is that a gap?",
                    Answer(["--missing", f"{name}={mark}"], "if so"),
                    Answer(["--missing", f"{name}=NA"], "if it is real"),
                )


def _stands_apart(extreme: float, values: Floats) -> bool:
    others = values[(values != extreme) & ~np.isnan(values)]
    if not len(others) or (low := others.min()) == (high := others.max()):
        return False
    return extreme < 0 <= low or max(low - extreme, extreme - high) > NINES_APART * (high - low)


def unread_dates(table: Table, roles: Roles, settled: Collection[int] = ()) -> Iterator[Question]:
    """Text that seems to be dates. Without them, the test rows would not be the latest ones."""
    for k, name in enumerate(table.names):
        is_text = k in roles.inputs and roles.inputs[k].categories
        if k in settled or not (is_text or roles.ignored.get(k) == ALL_DIFFERENT):
            continue
        sample = table.cells[k].sample
        are_times = 2 * sum(map(dates.looks_like_a_date, sample)) > len(sample) and ":" in sample[0]
        are_named = DATE_NAME.fullmatch(name) and re.search(r"\d", sample[0])
        if (are_times or are_named) and len(set(sample)) > FEWEST_ROWS:
            yield Question(
                f"{quoted(name)} seems to hold dates, but {quoted(sample[0])} cannot be read, so "
                f"the latest rows cannot be held out. --date {name}=FORMAT gives their format, "
                "such as %d.%m.%y.",
                Answer(["--split", "random"], "if the order of the rows means nothing"),
            )


def row_numbers(rows: Rows, wanted: Collection[str]) -> Iterator[Question]:
    """If the rows were sorted by their target and then numbered, the numbers give it away."""
    if len(rows.columns) < 2 or len(rows) < FEWEST_ROWS:
        return
    names = [column.name for column in rows.columns]
    for c, column in enumerate(rows.columns):
        values = rows.x[:, c]
        is_asked = column == Column(column.name) and column.name not in wanted
        if is_asked and _counts_rows(values) and _is_sorted(rows.take(np.argsort(values))):
            yield Question(
                f"{quoted(column.name)} counts the rows, and they are sorted by their target, so "
                "it gives the target away. Is it only a row number?",
                Answer(["--ignore", column.name], "if so"),
                Answer(["--inputs", ",".join(names)], "if new rows will have such a number too"),
            )


def _counts_rows(values: Floats) -> bool:
    """Whole numbers that differ, and either rise down the table or leave few numbers out."""
    if not (values[:COMPARED_ROWS] % 1 == 0).all() or len(np.unique(values)) < len(values):
        return False
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all() or np.ptp(values) < 2 * len(values))


def _is_sorted(rows: Rows) -> bool:
    steps = np.diff(rows.t[:, 0])
    if rows.classes:
        shares = np.bincount(rows.t[:, 0].astype(int)) / len(rows)
        return bool(np.mean(steps != 0) < IN_BLOCKS * (1 - shares @ shares))
    # A function of the number rises evenly. Sorted values rise by steps of any size.
    is_uneven = np.abs(np.diff(steps)).mean() > np.abs(steps).mean() / 2
    return bool(is_uneven and ((steps >= 0).all() or (steps <= 0).all()))


def giveaways(rows: Rows) -> list[str]:
    """The columns that each explain the target alone, as one that was filled in afterwards would.

    In the order of such a column, a row's target is nearly that of the row before it.
    """
    if len(rows.columns) < 2 or len(rows) < FEWEST_ROWS or rows.t.shape[1] > 1:
        return []
    rows, bits = rows.thinned(COMPARED_ROWS), randomness.stream(randomness.Purpose.ORDER, 0)
    rows = rows.take(randomness.permutation(bits, len(rows)))
    t = rows.t[:, 0] / (np.abs(rows.t).max() or 1)
    steps = np.diff(t[np.argsort(rows.x, axis=0, kind="stable")], axis=0)
    if rows.classes:
        shares = np.unique(t, return_counts=True)[1] / len(t)
        changes = np.count_nonzero(steps, axis=0) - (len(shares) - 1)
        by_chance = len(t) * (1 - shares @ shares)
    else:
        changes, by_chance = np.square(steps).sum(axis=0), 2 * len(t) * t.var()
    found = np.flatnonzero((changes < GIVEN_AWAY * by_chance) & (np.ptp(t) > 0))
    return [rows.columns[c].name for c in found]


def far_off(rows: Rows) -> np.ndarray:
    """The places of targets that lie far from all others: rare events, or slips of the pen."""
    found, most = np.zeros(len(rows), bool), int(np.ceil(MOST_FAR_OFF * len(rows)))
    for t in rows.t.T if not rows.classes and len(rows) >= FEWEST_ROWS else ():
        distances = np.abs(t - np.median(t))
        far = _beyond_a_gap(distances, GAP, most)
        if far.any() and target_scales.has_long_tail(t[~far]):
            far = _beyond_a_gap(distances, GAP_IN_A_LONG_TAIL, most)
        found |= far
    return rows.places[found]


def _beyond_a_gap(distances: Floats, ratio: float, most: int) -> np.ndarray:
    """Up to `most` rows that lie `ratio` times further out than all the others."""
    largest = np.sort(np.partition(distances, -most - 1)[-most - 1 :])
    gaps = np.flatnonzero(largest[1:] > ratio * largest[:-1])
    return distances > (largest[gaps[0]] if len(gaps) else np.inf)
