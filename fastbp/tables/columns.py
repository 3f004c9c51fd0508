"""A model's columns: what each one holds, and how names and categories are found again.

A model takes a table as one matrix, with a single number for each cell. A number stands for itself,
a date for its days since 1970, a duration for its days, and a category for its place in the
column's list. A gap is NaN, and a category that is not in the list is UNSEEN.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from fastbp.base import limits
from fastbp.base.blockwise import blocks
from fastbp.base.samples import Floats, by_column
from fastbp.tables.dates import DateStyle, duration_text

UNSEEN = -1.0
CACHED_ROWS = 4096  # few enough to stay in the cache while they are filled column by column

_CONTROLS = {*map(chr, [*range(0x20), *range(0x7F, 0xA0)]), "\u200b", "\ufeff"} - set("\t\n\r")
INVISIBLE = {ord(control): " " if control.isspace() else None for control in _CONTROLS}
# fastbp's CSV files have these apostrophes so that a spreadsheet keeps text as text.
_GUARDS = re.compile(r"(?:^|(?<=[;\t\r\n]))'+")
_TRUTH_VALUES = {"0": "false", "1": "true"}

# Names that suggest what a column is for.
ID_NAME = re.compile(r"(.+[ _.-])?(?i:id)|.*[a-z]I[Dd]")  # `id`, `customer_id`, `CustomerId`
DATE_NAME = re.compile(r"(.+[ _.-])?(date|datetime|timestamp)", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """A column of numbers, unless it has categories, dates or durations."""

    name: str
    categories: tuple[str, ...] = ()
    dates: DateStyle | None = None
    is_duration: bool = False

    @classmethod
    def of_categories(cls, name: str, texts: Iterable[str]) -> "Column":
        return cls(name, tuple(sorted({tidied(text) for text in texts} - {""})))

    def codes(self, texts: Sequence[str]) -> Floats:
        """The place of each text among the categories. An empty text is a gap."""
        known = Vocabulary(self.categories)
        if {category.lower() for category in self.categories} <= set(_TRUTH_VALUES.values()):
            texts = [_TRUTH_VALUES.get(text.removesuffix(".0"), text) for text in texts]
        found = (known.find(text) if text.strip() else np.nan for text in texts)
        return np.array([UNSEEN if code is None else code for code in found], float)

    def shown(self, value: float) -> str:
        if np.isnan(value):
            return ""
        if self.categories:
            return "(unseen)" if value == UNSEEN else self.categories[int(value)]
        if self.dates:
            return self.dates.shown(value)
        return duration_text(value) if self.is_duration else f"{value + 0.0:.10g}"


def numbered_columns(count: int) -> tuple[Column, ...]:
    """The homework's names, x1 to xI, for inputs that have none."""
    return tuple(Column(f"x{i + 1}") for i in range(count))


def input_names(columns: Sequence[Column]) -> list[str]:
    """A plain network has a 0/1 input for each category: `speed`, `fuel=diesel`, `fuel=petrol`."""
    names = []
    for column in columns:
        names += [f"{column.name}={category}" for category in column.categories] or [column.name]
    return names


def input_spans(columns: Sequence[Column]) -> list[slice]:
    """Which of a plain network's inputs each column makes."""
    ends = accumulate((len(column.categories) or 1 for column in columns), initial=0)
    return [slice(*pair) for pair in pairwise(ends)]


def one_hot_inputs(x: Floats, columns: Sequence[Column]) -> Floats:
    """The inputs of a plain network. Those of a gap or an unseen category are NaN."""
    if not any(column.categories for column in columns):
        return x
    spans = input_spans(columns)
    limits.require_memory("the categories, as inputs,", 8 * len(x) * spans[-1].stop)
    inputs = np.zeros((len(x), spans[-1].stop))
    for rows in blocks(len(x), CACHED_ROWS):
        part = inputs[rows]
        for values, column, span in zip(x[rows].T, columns, spans, strict=True):
            if column.categories:
                known = np.flatnonzero(values >= 0)
                part[known, span.start + values[known].astype(int)] = 1.0
                if len(known) < len(part):
                    part[~(values >= 0), span] = np.nan
            else:
                part[:, span.start] = values
    return inputs


def category_counts(column: Column, codes: Floats) -> np.ndarray:
    return np.bincount(codes[codes >= 0].astype(int), minlength=len(column.categories))


def with_seen_categories(columns: Sequence[Column], x: Floats) -> tuple[Column, ...]:
    """The columns with only those categories that x has."""
    narrowed = list(columns)
    for c, column in enumerate(columns):
        if column.categories and len(seen := np.flatnonzero(category_counts(column, x[:, c]))):
            narrowed[c] = replace(column, categories=tuple(column.categories[k] for k in seen))
    return tuple(narrowed)


def recoded(x: Floats, old: Sequence[Column], new: Sequence[Column]) -> Floats:
    """x, for the same columns with other lists of categories."""
    changed = [c for c, column in enumerate(new) if column.categories != old[c].categories]
    x = x.copy() if changed else x
    for c in changed:
        known = x[:, c] >= 0
        x[known, c] = new[c].codes(old[c].categories)[x[known, c].astype(int)]
    return x


def ranges_of(x: Floats) -> Floats:
    """Each column's least and greatest value, C×2. Both are 0 for a column of nothing but gaps."""
    return np.nan_to_num(np.stack([by_column(np.fmin, x), by_column(np.fmax, x)], axis=1))


def tidied(text: str) -> str:
    """Spacing and the way accents are stored never tell two names apart."""
    return " ".join(unicodedata.normalize("NFC", text.translate(INVISIBLE)).split())


def folded(text: str) -> str:
    return tidied(unicodedata.normalize("NFKC", text).casefold())


class Vocabulary:
    """Finds a text among known names or categories. The closest spelling wins."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._exact = {tidied(name): k for k, name in enumerate(names)}

    @cached_property
    def _loose(self) -> dict[object, int | None]:
        found: dict[object, int | None] = {}
        for k, key in enumerate(map(_loose_key, self._names)):
            found[key] = None if key in found else k
        return found

    def find_exact(self, text: str) -> int | None:
        found = self._exact.get(tidied(text))
        return self._exact.get(tidied(_GUARDS.sub("", text))) if found is None else found

    def find(self, text: str) -> int | None:
        exact = self.find_exact(text)
        return self._loose.get(_loose_key(text)) if exact is None else exact


def _loose_key(text: str) -> object:
    """What `Diesel` shares with `diesel`, `4` with `4.0`, and `# a` with `a`."""
    key = folded(text.replace("'", "").lstrip("#"))
    with suppress(ArithmeticError):
        if (number := Decimal(key)).is_finite():
            return number
    return key


def find_columns(wanted: Sequence[str], header: Sequence[str], owner: str) -> dict[int, int]:
    """For the index of each wanted name that `header` has, its position there.

    `owner` says whose header it is, for the error that a doubled name raises.
    """
    known = Vocabulary(wanted)
    found: dict[int, int] = {}
    for find in (known.find_exact, known.find):
        settled, used = set(found), set(found.values())
        for position, name in enumerate(header):
            k = None if position in used else find(name)
            if k is None or k in settled:
                continue
            if k in found:
                raise ValueError(
                    f"{owner}: columns {found[k] + 1} and {position + 1} "
                    f"are both named {wanted[k]!r}"
                )
            found[k] = position
    return found
