"""Holding rows out: once for the test, and fold by fold for the choices that fitting makes."""

from typing import NamedTuple

import numpy as np

from fastbp.base import randomness
from fastbp.workflows.fitting.rows import Index, Rows

TEST_SHARE = 0.15
FEWEST_ROWS = randomness.FEWEST_ROWS_TO_SPLIT
# Where groups run through the whole time, those that are held out take this share of the earlier
# rows with them.
SHARE_OF_GROUPS = 0.25
ENOUGH_GROUPS = 20
_TEST, _VALIDATION, _FOLDS = range(3)  # each has a random stream of its own


class Split(NamedTuple):
    """A row is in neither set if it shares its group with one, and its time with the other."""

    training: Index
    held_out: Index


def test_split(rows: Rows, seed: int) -> Split:
    return _hold_out(rows, TEST_SHARE, seed, _TEST)


def split_for_new_values(rows: Rows, seed: int) -> Split:
    """Each group says little more than one row, so of few groups a larger share is held out."""
    assert rows.groups is not None
    share = np.clip(ENOUGH_GROUPS / len(np.unique(rows.groups)), TEST_SHARE, SHARE_OF_GROUPS)
    return _hold_out(rows, TEST_SHARE if rows.times is not None else share, seed, _TEST)


def validation_split(rows: Rows, share: float, seed: int) -> Split:
    return _hold_out(rows, share, seed, _VALIDATION)


def can_hold_out_the_latest(rows: Rows) -> bool:
    return len(rows) < FEWEST_ROWS or _in_time(rows, TEST_SHARE, 0, _TEST) is not None


def known_share(rows: Rows) -> float:
    """The share of the latest rows whose group has earlier rows too."""
    late = _latest(rows, TEST_SHARE)
    if late is None or rows.groups is None:
        return 0.0
    return float(np.isin(rows.groups[late], rows.groups[~late]).mean())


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
    if rows.times is not None and (split := _in_time(rows, share, seed, purpose)):
        return split
    turns = _dealing_order(rows, seed, purpose)
    if not (groups := turns.max() + 1) > 1:
        return Split(everything, everything)
    wanted = max(1, round(share * groups))
    return _split(np.isin(turns, ((np.arange(wanted) + 0.5) * groups / wanted).astype(int)))


def _in_time(rows: Rows, share: float, seed: int, purpose: int) -> Split | None:
    """Training ends before the latest rows begin, and no group is on both sides."""
    late = _latest(rows, share)
    if late is None or rows.groups is None:
        return None if late is None else _split(late)
    groups = np.unique(rows.groups, return_inverse=True)[1]
    if (reaches_late := np.isin(groups, groups[late])).sum() <= 1.25 * late.sum():
        return _split(reaches_late)  # the groups follow one another, so few of these rows are early
    earlier_rows = np.bincount(groups, ~late) / (~late).sum()  # each group's share of them
    candidates = np.unique(groups[late & (earlier_rows[groups] <= 0.5)])
    if not len(candidates):
        return None
    candidates = candidates[_random_order(len(candidates), rows, seed, purpose)]
    count = 1 + np.abs(np.cumsum(earlier_rows[candidates]) - SHARE_OF_GROUPS).argmin()
    held = np.isin(groups, candidates[:count])
    return Split(np.flatnonzero(~held & ~late), np.flatnonzero(held & late))


def _latest(rows: Rows, share: float) -> np.ndarray | None:
    """Which rows are the latest. None if the times do not tell them apart."""
    assert rows.times is not None
    known = ~np.isnan(rows.times)
    times = np.where(known, rows.times, rows.times[known].min(initial=np.inf))
    distinct, counts = np.unique(times, return_counts=True)
    later = 1 - np.cumsum(counts[:-1]) / len(rows)  # the share of rows after each time
    if not len(later):
        return None
    cut = np.abs(np.log(later / share)).argmin()
    return times > distinct[cut] if share / 4 < later[cut] < 0.6 else None


def _dealing_order(rows: Rows, seed: int, purpose: int) -> np.ndarray:
    """For each row, its group's place in a random order.

    The order goes class by class, so that taking every n-th group gives each class its share. A
    group counts as the rarest class that it has.
    """
    groups = np.arange(len(rows))
    if rows.groups is not None:
        groups = np.unique(rows.groups, return_inverse=True)[1]
    order = _random_order(groups.max() + 1, rows, seed, purpose)
    if rows.classes:
        codes = np.unique(rows.t[:, 0], return_inverse=True)[1]
        by_rarity = np.argsort(np.bincount(codes)[codes], kind="stable")
        classes = codes[by_rarity[np.unique(groups[by_rarity], return_index=True)[1]]]
        order = order[np.argsort(classes[order], kind="stable")]
    turns = np.empty(len(order), int)
    turns[order] = np.arange(len(order))
    return turns[groups]


def _random_order(count: int, rows: Rows, seed: int, purpose: int) -> np.ndarray:
    bits = randomness.stream(randomness.Purpose.SPLIT, seed, len(rows), purpose)
    return randomness.permutation(bits, count)


def _split(held: np.ndarray) -> Split:
    return Split(np.flatnonzero(~held), np.flatnonzero(held))
