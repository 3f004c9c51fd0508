"""Which rows are related, and so must not stand on both sides of a split.

A network that has seen a row's twin, the same patient or the next day merely remembers. Its error
on that row says little about new ones.
"""

import re
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from fastbp.base.phrases import quoted
from fastbp.base.samples import Floats
from fastbp.model.columns import DATE_NAME, ID_NAME, ROW_NAME
from fastbp.model.ensemble.fields import Field
from fastbp.workflows.fitting import drift, splitting
from fastbp.workflows.fitting.rows import Rows

# Names that mean an individual, of whom the next one will be new.
_INDIVIDUAL = re.compile(
    r"(patient|subject|subj|participant|person|individual|customer|client|user|student|household"
    r"|respondent|employee|player|donor|animal|specimen|speaker|session|serial|batch|lot)"
    r"[ _.-]?(id|no\.?|nr\.?|num|number|code|key|name|#)?",
    re.IGNORECASE,
)
_BIRTH = re.compile(r"birth|\bborn|(?<![a-z])dob(?![a-z])", re.IGNORECASE)
FEWEST_IDS, FEWEST_INDIVIDUALS = 20, 8  # with fewer different values, they are categories
ROWS_A_CATEGORY = 3  # on average; an id with fewer cannot be learned
NEARLY_EQUAL = 0.1  # the share of an input's variance that may lie within the groups
COMPARED_COLUMNS, COMPARED_ROWS = 20, 10_000
FEWEST_TIMES = 5
LONG_SERIES = 30  # rows an id. Such series, as of shops, are there to be continued in time.
MOSTLY_KNOWN = 0.8  # the share of the latest rows that must continue an earlier series


class Key(NamedTuple):
    """A column that the user chose to split by, as numbers with NaN for gaps."""

    name: str
    values: Floats


@dataclass(frozen=True)
class Relation:
    rows: Rows  # with their groups and times, and without the columns that only name them
    columns: list[int]  # which of the original columns remain
    method: str  # "random", "group" or "time"
    description: str
    notes: list[str]
    group: str | None  # the names of the columns that the rows are related by
    time: str | None


def relate(
    rows: Rows, group: Key | None = None, time: Key | None = None, random: bool = False,
    inputs: frozenset[str] = frozenset(),
) -> Relation:  # fmt: skip
    """Without a `group`, a `time` or `random`, they are found. `inputs` are never taken for ids."""
    if random and (group or time):
        raise ValueError("a random split cannot also go by a group or a time; choose one")
    ids = [c for c, field in enumerate(rows.fields) if field.name not in inputs and _is_id(rows, c)]
    are_chosen, series = bool(random or group or time), None
    if not are_chosen:
        group, time = _find_group(rows, ids), _find_time(rows)
        if group and time and _are_series(rows, group, time):
            series, group = group, None
    rows, columns, notes = _without_ids(rows, ids, group, inputs)

    if time and len(np.unique(time.values[~np.isnan(time.values)])) < 3:
        raise ValueError(f"{quoted(time.name)} needs at least 3 different times to split by")
    groups = None if random else groups_of(rows, group)
    clauses = []
    if group:
        if groups is None or (count := _count(groups)) < 3:
            raise ValueError(f"{quoted(group.name)} needs at least 3 different values to split by")
        clauses.append(f"by {quoted(group.name)}, so that each of its {count:,} groups stays whole")
    rows = replace(rows, groups=groups, times=time.values if time else None)
    if time and not splitting.can_hold_out_the_latest(rows):
        notes.append(f"too many rows have the same {quoted(time.name)} to split by that")
        rows, time = replace(rows, times=None), None
    if time and group and splitting.loses_rows(rows):
        if are_chosen or drift.is_shared(rows):
            clauses = [f"by {quoted(group.name)}, so that no group is in both sets"]
        else:
            clauses.append(
                f"not in time, since the target shows no change with {quoted(time.name)}"
            )
            rows, time = replace(rows, times=None), None
    if time:
        clauses.append(f"in time, holding out the latest by {quoted(time.name)}")
    if time and series:
        clauses.append(f"not by {quoted(series.name)}, so the error is not that of a new one")
    at_random = "at random" + ", with equal rows kept together" * (groups is not None)
    names = group.name if group else None, time.name if time else None
    method = "time" if time else "group" if group else "random"
    return Relation(rows, columns, method, ", and ".join(clauses) or at_random, notes, *names)


def _is_id(rows: Rows, c: int) -> bool:
    field, values = rows.fields[c], rows.x[:, c]
    if field.date_order or (values[:COMPARED_ROWS] % 1 > 0).any():
        return False
    if ID_NAME.fullmatch(field.name) or _INDIVIDUAL.fullmatch(field.name):
        return not (values % 1 > 0).any()
    if ROW_NAME.fullmatch(field.name) and _count(values) == len(rows):
        return True
    if len(field.categories) > max(FEWEST_IDS, 0.9 * len(rows)):
        return True
    if field.categories:
        return _names_nearly_equal_rows(rows, c)
    # Whole numbers may be ids if they count, with few left out. The first rows show that quickly.
    first = rows.take(slice(COMPARED_ROWS))
    span = np.fmax.reduce(first.x[:, c]) - np.fmin.reduce(first.x[:, c])
    return FEWEST_IDS <= span + 1 <= 1.5 * _count(first.x[:, c]) and _names_nearly_equal_rows(
        first, c
    )


def _names_nearly_equal_rows(rows: Rows, c: int) -> bool:
    """Whether the rows of each value are repeats of one measurement, whatever it is called."""
    groups = _numbered(rows.x[:, c])
    if not FEWEST_IDS <= groups.max() + 1 <= len(rows) / 2:
        return False
    numeric = (k for k, field in enumerate(rows.fields) if k != c and not field.categories)
    others = [rows.x[:, k] for k in islice(numeric, COMPARED_COLUMNS)]
    within, steps = [], []
    for values in others:
        known = ~np.isnan(values)
        if known.sum() < len(rows) / 2 or not (spread := values[known].var()):
            continue
        sizes = np.bincount(groups[known])
        means = np.bincount(groups[known], values[known]) / np.maximum(sizes, 1)
        within.append(np.square(values[known] - means[groups[known]]).mean() / spread)
        steps.append(np.square(np.diff(means[sizes > 0])).mean() / spread)
        if sum(share >= NEARLY_EQUAL for share in within) > len(others) / 4:
            return False
    if len(within) < 2 or np.quantile(within, 0.75) >= NEARLY_EQUAL:
        return False
    # From one value of a measurement to the next, what follows from it changes little. From one id
    # to the next it jumps, by about twice the variance.
    return bool(rows.fields[c].categories or np.median(steps) > 1)


def _find_group(rows: Rows, ids: list[int]) -> Key | None:
    candidates = []
    for c in ids:
        name, count = rows.fields[c].name, _numbered(rows.x[:, c]).max() + 1
        is_individual = bool(_INDIVIDUAL.fullmatch(name))
        if (FEWEST_INDIVIDUALS if is_individual else FEWEST_IDS) <= count < len(rows):
            is_rarely_repeated = count > 0.9 * len(rows)
            candidates.append((is_rarely_repeated, not is_individual, count, c))
    if not candidates:
        return None
    c = min(candidates)[-1]
    return Key(rows.fields[c].name, rows.x[:, c])


def _are_series(rows: Rows, group: Key, time: Key) -> bool:
    """Whether the groups are long series that go on into the latest rows, as shops' sales do."""
    if _INDIVIDUAL.fullmatch(group.name) or len(rows) < LONG_SERIES * _count(group.values):
        return False
    related = replace(rows, groups=_numbered(group.values), times=time.values)
    return splitting.known_share(related) >= MOSTLY_KNOWN


def _find_time(rows: Rows) -> Key | None:
    """Of several columns of dates, the one that reaches latest: a visit's, and never a birth's."""
    found = []
    for c, field in enumerate(rows.fields):
        are_dates = field.date_order or (DATE_NAME.fullmatch(field.name) and not field.categories)
        if not are_dates or _BIRTH.search(field.name):
            continue
        known = rows.x[:, c][~np.isnan(rows.x[:, c])]
        is_filled = 2 * len(known) > len(rows) and len(np.unique(known)) >= FEWEST_TIMES
        if is_filled and np.abs(known).max() > 1:  # a time of day alone says nothing of order
            found.append((np.median(known), -c))
    if not found:
        return None
    c = -max(found)[1]
    return Key(rows.fields[c].name, rows.x[:, c])


def _without_ids(
    rows: Rows, ids: list[int], group: Key | None, inputs: frozenset[str]
) -> tuple[Rows, list[int], list[str]]:
    """An id is a category if each value has several rows. Otherwise it is left out."""
    names = [field.name for field in rows.fields]
    why = {c: "ids" for c in ids if ROWS_A_CATEGORY * _count(rows.x[:, c]) > len(rows)}
    if group and group.name in names and group.name not in inputs:
        why[names.index(group.name)] = "it groups the rows, and new groups will have new values"
    if len(why) == len(names):
        why = {}
    if numbered := [c for c in ids if c not in why and not rows.fields[c].categories]:
        fields, x = list(rows.fields), rows.x.copy()
        for c in numbered:
            fields[c], x[:, c] = _as_categories(names[c], x[:, c])
        rows = replace(rows, fields=tuple(fields), x=x)
    columns = [c for c in range(len(names)) if c not in why]
    notes = [f"left out {quoted(names[c])}: {reason}" for c, reason in why.items()]
    return rows.with_columns(columns), columns, notes


def _as_categories(name: str, values: Floats) -> tuple[Field, Floats]:
    distinct = np.unique(values[~np.isnan(values)])
    codes = np.where(np.isnan(values), np.nan, np.searchsorted(distinct, values))
    return Field(name, tuple(str(int(value)) for value in distinct)), codes


def _count(values: Floats) -> int:
    return len(np.unique(values))


def _numbered(values: Floats) -> np.ndarray:
    """0, 1, 2, … for the different values. Each gap gets a number of its own."""
    return np.unique(values, return_inverse=True, equal_nan=False)[1]


def groups_of(rows: Rows, group: Key | None) -> np.ndarray | None:
    """A number for each row, which it shares with equal rows and those of its `group`."""
    equal = equal_rows(rows)
    return _joined(_numbered(group.values), equal) if group else equal


def equal_rows(rows: Rows) -> np.ndarray | None:
    """A number for each row that equal rows share; or None if no two are equal.

    Rows with the same measured inputs are equal whatever their targets. Categories and coarse
    numbers coincide by chance, so among those the targets must agree too.
    """
    inputs = _fingerprints(rows.x)
    if (distinct := _count(inputs)) == len(rows):
        return None
    finest = max(
        (_count(rows.x[:, c]) for c, field in enumerate(rows.fields) if not field.categories),
        default=0,
    )
    are_measured = len(rows.fields) > 1 and 2 * finest > max(distinct, 60)
    groups = _numbered(inputs if are_measured else _fingerprints(rows.t, inputs))
    sizes = np.bincount(groups)
    # A row that makes up much of the table is a common case, which new data will hold as well.
    common = (sizes > max(10, len(rows) / 50)) | (len(sizes) < 10)
    if common[sizes > 1].all():
        return None
    return _numbered(np.where(common[groups], len(sizes) + np.arange(len(rows)), groups))


def count_repeats(rows: Rows, others: Rows) -> int:
    """How many of `others` equal one of `rows`."""
    groups = equal_rows(rows.followed_by(others.recoded(rows.fields)))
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
