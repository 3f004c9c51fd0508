"""Which rows are related, and so must not stand on both sides of a split.

A network that has seen a row's twin, the same patient or the next day merely remembers. Its error
on that row says little about new ones.
"""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fastbp.base.phrases import quoted
from fastbp.base.samples import Floats
from fastbp.tables.columns import DATE_NAME, UNSEEN, Column
from fastbp.workflows.fitting import groups, splitting
from fastbp.workflows.fitting.groups import numbered
from fastbp.workflows.fitting.rows import Rows

FEWEST_TIMES = 5
NO_END = 47_117  # 2099-01-01. A date from then on, such as 9999-12-31, stands for "not yet".
MOSTLY_KNOWN = 0.5  # the share of the latest rows that must be of known values, to measure those
_BIRTH = re.compile(r"birth|\bborn|(?<![a-z])dob(?![a-z])", re.IGNORECASE)
# A date that is spread over columns: the name of each, and its least and greatest value.
_PARTS_OF_A_DATE = (
    (r"(.+[ _.-])?(year|yr|yyyy|jahr)", 1000, 2200),
    (r"(.+[ _.-])?(month|mon|mo|mm|mnth|monat)", 1, 12),
    (r"(.+[ _.-])?(day|dy|dd|tag)", 1, 31),
)


class Key(NamedTuple):
    """A column to split by, as numbers with NaN for gaps."""

    name: str
    values: Floats
    are_dates: bool = False


@dataclass(frozen=True)
class Relation:
    rows: Rows  # with their groups and times
    method: str  # "random", "group" or "time"
    description: str
    notes: list[str]
    group: str | None = None  # the names of the columns that the rows are related by
    time: str | None = None
    # Where the error differs between known and new values of the column `individuals`, the
    # relation above is for known values, and this one for new values.
    for_new: "Relation | None" = None
    individuals: int | None = None


def relate(
    rows: Rows, group: Key | None = None, time: Key | None = None, random: bool = False,
    test_seed: int | None = None,
) -> Relation:  # fmt: skip
    """Unless `random`, what is not given is found. The test rows of `test_seed` have no say."""
    if random:
        if group or time:
            raise ValueError("a random split cannot also go by a group or a time; choose one")
        return Relation(rows, "random", "at random", [])
    if group:
        return _by(rows, group, time)
    known = _by(rows, None, time := time or _find_time(rows))
    measured = known.rows
    if test_seed is not None:
        measured = measured.take(splitting.test_split(measured, test_seed).training)
    if (c := groups.find(measured)) is None:
        return known
    rows = _with_categories(rows, c)
    group = Key(rows.columns[c].name, rows.x[:, c])
    for_new = _by(rows, group, time if known.time else None)
    for_new = replace(for_new, rows=_as_if_new(for_new.rows, c))
    if known.time and splitting.known_share(for_new.rows) < MOSTLY_KNOWN:
        return replace(for_new, individuals=c)  # they follow one another, so later ones are all new
    both = replace(known.rows, columns=rows.columns, x=rows.x)
    return replace(known, rows=both, for_new=for_new, individuals=c)


def _by(rows: Rows, group: Key | None, time: Key | None) -> Relation:
    if time and _count(time.values[~np.isnan(time.values)]) < 3:
        raise ValueError(f"{quoted(time.name)} needs at least 3 different times to split by")
    rows = replace(rows, groups=groups_of(rows, group), times=time.values if time else None)
    rows = replace(rows, are_dated=bool(time and time.are_dates))
    clauses, notes = [], []
    if group:
        if rows.groups is None or (count := _count(rows.groups)) < 3:
            raise ValueError(f"{quoted(group.name)} needs at least 3 different values to split by")
        clauses.append(f"by {quoted(group.name)}, so that each of its {count:,} groups stays whole")
    if time and not splitting.can_hold_out_the_latest(rows):
        notes.append(f"too many rows have the same {quoted(time.name)} to split by that")
        rows, time = replace(rows, times=None), None
    if time:
        clauses.append(f"in time, holding out the latest by {quoted(time.name)}")
    at_random = "at random" if rows.groups is None else "at random, with equal rows kept together"
    names = group.name if group else None, time.name if time else None
    method = "time" if time else "group" if group else "random"
    return Relation(rows, method, ", and ".join(clauses) or at_random, notes, *names)


def _find_time(rows: Rows) -> Key | None:
    """Of several columns of dates, the one that reaches latest: a visit's, and never a birth's."""
    found = []
    for c, column in enumerate(rows.columns):
        are_dates = column.dates or (DATE_NAME.fullmatch(column.name) and not column.categories)
        if not are_dates or _BIRTH.search(column.name):
            continue
        known = rows.x[:, c][~np.isnan(rows.x[:, c])]
        if 2 * len(known) <= len(rows) or (column.dates and known.max() >= NO_END):
            continue
        if _count(known) >= FEWEST_TIMES and np.abs(known).max() > 1:  # so not a time of day alone
            found.append((np.median(known), -c))
    if not found:
        return _year_and_month(rows)
    c = -max(found)[1]
    return Key(rows.columns[c].name, rows.x[:, c], bool(rows.columns[c].dates))


def _year_and_month(rows: Rows) -> Key | None:
    """As days since 1970, with the day too if there is a column for it."""
    parts: list[Key] = []
    for pattern, least, greatest in _PARTS_OF_A_DATE:
        named = [c for c, each in enumerate(rows.columns) if re.fullmatch(pattern, each.name, re.I)]
        keys = [_as_numbers(rows.columns[c], rows.x[:, c]) for c in named]
        keys = [k for k in keys if np.mean((least <= k.values) & (k.values <= greatest)) > 0.9]
        if not (keys := [key for key in keys if not _BIRTH.search(key.name)]):
            break
        parts.append(keys[0])
    if len(parts) < 2:
        return None
    months = 12 * (parts[0].values - 1970) + parts[1].values - 1
    starts = np.nan_to_num(months).astype(int).astype("datetime64[M]").astype("datetime64[D]")
    days = np.where(np.isnan(months), np.nan, starts.astype(float))
    days += np.nan_to_num(parts[2].values - 1) if len(parts) > 2 else 0
    name = " and ".join(key.name for key in parts)
    return Key(name, days, True) if _count(days) >= FEWEST_TIMES else None


def _as_numbers(column: Column, values: Floats) -> Key:
    """Categories such as `03` and `March` become 3."""
    if not column.categories:
        return Key(column.name, values)
    months = {name: k for k, name in enumerate(groups.MONTHS, 1)}
    texts = map(str.lower, column.categories)
    numbers = [int(text) if text.isdecimal() else months.get(text[:3], np.nan) for text in texts]
    return Key(column.name, np.array([*numbers, np.nan])[np.nan_to_num(values, nan=-1).astype(int)])


def _with_categories(rows: Rows, c: int) -> Rows:
    """With the numbers in column c as categories."""
    column, values = rows.columns[c], rows.x[:, c]
    if column.categories:
        return rows
    distinct, x, columns = np.unique(values[~np.isnan(values)]), rows.x.copy(), list(rows.columns)
    x[:, c] = np.where(np.isnan(values), np.nan, np.searchsorted(distinct, values))
    columns[c] = Column(column.name, tuple(str(int(value)) for value in distinct))
    return replace(rows, columns=tuple(columns), x=x)


def _as_if_new(rows: Rows, c: int) -> Rows:
    """Each value of column c is unseen. So are the categories that belong to one value alone."""
    x, own = rows.x.copy(), numbered(rows.x[:, c])
    for k, column in enumerate(rows.columns):
        if column.categories and len(column.categories) >= len(rows.columns[c].categories):
            codes = numbered(x[:, k])
            if _count(codes * (own.max() + 1) + own) == codes.max() + 1:
                x[:, k] = UNSEEN
    return replace(rows, x=x)


def _count(values: Floats) -> int:
    return len(np.unique(values))


def groups_of(rows: Rows, group: Key | None) -> np.ndarray | None:
    """A number for each row, which it shares with equal rows and those of its `group`."""
    equal = equal_rows(rows)
    return _joined(numbered(group.values), equal) if group else equal


def equal_rows(rows: Rows) -> np.ndarray | None:
    """A number for each row that equal rows share; or None if no two are equal.

    Rows with the same measured inputs are equal whatever their targets. Categories and coarse
    numbers coincide by chance, so among those the targets must agree too.
    """
    inputs = _fingerprints(rows.x)
    if (distinct := _count(inputs)) == len(rows):
        return None
    finest = max(
        (_count(rows.x[:, c]) for c, column in enumerate(rows.columns) if not column.categories),
        default=0,
    )
    are_measured = len(rows.columns) > 1 and 2 * finest > max(distinct, 60)
    groups = numbered(inputs if are_measured else _fingerprints(rows.t, inputs))
    sizes = np.bincount(groups)
    # A row that makes up much of the table is a common case, which new data will hold as well.
    common = (sizes > max(10, len(rows) / 50)) | (len(sizes) < 10)
    if common[sizes > 1].all():
        return None
    return numbered(np.where(common[groups], len(sizes) + np.arange(len(rows)), groups))


def count_repeats(rows: Rows, others: Rows) -> int:
    """How many of `others` equal one of `rows`."""
    groups = equal_rows(rows.followed_by(others.recoded(rows.columns)))
    return 0 if groups is None else int(np.isin(groups[len(rows) :], groups[: len(rows)]).sum())


def _fingerprints(x: Floats, start: np.ndarray | None = None) -> np.ndarray:
    """64 bits for each row, which differ between unequal rows but for a remote chance."""
    found = np.zeros(len(x), np.uint64) if start is None else start.copy()
    for values in x.T:
        found ^= np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)
        for _ in range(2):
            found ^= found >> np.uint64(32)
            found *= np.uint64(0x9E3779B97F4A7C15)
    return found


def _joined(groups: np.ndarray, equal: np.ndarray | None) -> np.ndarray:
    """`groups`, but those that have a row in common become one, unless that joins too many."""
    joined = groups
    for links in (equal, groups) * 5 if equal is not None else ():
        least = np.full(links.max() + 1, len(groups))
        np.minimum.at(least, links, joined)
        joined = least[links]
    return joined if np.bincount(joined).max() <= len(groups) / 5 else groups
