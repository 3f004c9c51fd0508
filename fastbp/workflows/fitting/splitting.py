"""Holding rows out: once for the test, and fold by fold for the choices that fitting makes."""

from typing import NamedTuple

import numpy as np

from fastbp.base import randomness
from fastbp.workflows.fitting.rows import Index, Rows

TEST_SHARE = 0.15
FEWEST_ROWS = randomness.FEWEST_ROWS_TO_SPLIT
_TEST, _VALIDATION, _FOLDS = range(3)  # each has a random stream of its own


class Split(NamedTuple):
    training: Index
    held_out: Index


def test_split(rows: Rows, seed: int) -> Split:
    return _hold_out(rows, TEST_SHARE, seed, _TEST)


def validation_split(rows: Rows, share: float, seed: int) -> Split:
    return _hold_out(rows, share, seed, _VALIDATION)


def can_hold_out_the_latest(rows: Rows) -> bool:
    """It cannot if all groups end at about the same time."""
    return len(rows) < FEWEST_ROWS or _latest(rows, TEST_SHARE) is not None


def folds(rows: Rows, count: int, seed: int) -> list[Split]:
    """Every row is held out once. There are fewer folds if there are fewer groups."""
    turns = _dealing_order(rows, seed, _FOLDS)
    count = min(count, turns.max() + 1)
    return [_split(turns % count == fold) for fold in range(count)]


def _hold_out(rows: Rows, share: float, seed: int, purpose: int) -> Split:
    """Of too few rows none can be spared, so then both sets have them all."""
    everything = np.arange(len(rows))
    if len(rows) < FEWEST_ROWS:
        return Split(everything, everything)
    if rows.times is not None and (held := _latest(rows, share)) is not None:
        return _split(held)
    turns = _dealing_order(rows, seed, purpose)
    if not (groups := turns.max() + 1) > 1:
        return Split(everything, everything)
    wanted = max(1, round(share * groups))
    return _split(np.isin(turns, ((np.arange(wanted) + 0.5) * groups / wanted).astype(int)))


def _latest(rows: Rows, share: float) -> np.ndarray | None:
    """The latest rows, or whole groups. None if the times do not tell them apart."""
    assert rows.times is not None
    known = ~np.isnan(rows.times)
    times = np.where(known, rows.times, rows.times[known].min(initial=np.inf))
    if rows.groups is not None:
        groups = np.unique(rows.groups, return_inverse=True)[1]
        latest = np.full(groups.max() + 1, -np.inf)
        np.maximum.at(latest, groups, times)
        times = latest[groups]
    distinct, counts = np.unique(times, return_counts=True)
    later = 1 - np.cumsum(counts[:-1]) / len(rows)  # the share of rows after each time
    if not len(later):
        return None
    cut = np.abs(np.log(later / share)).argmin()
    return times > distinct[cut] if share / 4 < later[cut] < 0.6 else None


def _dealing_order(rows: Rows, seed: int, purpose: int) -> np.ndarray:
    """For each row, its group's place in a random order.

    The order goes class by class, so that taking every n-th group gives each class its share.
    """
    first, groups = (np.arange(len(rows)),) * 2
    if rows.groups is not None:
        _, first, groups = np.unique(rows.groups, return_index=True, return_inverse=True)
    bits = randomness.stream(randomness.Purpose.SPLIT, seed, len(rows), purpose)
    order = randomness.permutation(bits, len(first))
    if rows.classes:
        order = order[np.argsort(rows.t[first[order], 0], kind="stable")]
    turns = np.empty(len(order), int)
    turns[order] = np.arange(len(order))
    return turns[groups]


def _split(held: np.ndarray) -> Split:
    return Split(np.flatnonzero(~held), np.flatnonzero(held))
