"""What a column holds, judged by its cells. A name counts only where the cells leave a doubt."""

import re
from collections import Counter
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from fastbp.model.columns import DATE_NAME, ID_NAME, ROW_NAME, tidied
from fastbp.tables.notation import Look, look_of, proven_marks
from fastbp.tables.table import Table, default_name

MOST_PLAIN = 50  # a text column with more has many
SPARSE = 0.2  # the share of its cells that a column with many gaps must fill to be of use
PLACEHOLDERS = 5  # the most different words that are expected among numbers

_COUNTER_NAME = re.compile(r"no|nr|obs", re.IGNORECASE)  # but NO is also nitric oxide


class Kind(Enum):
    """Each value is how a note describes such a column."""

    NUMBERS = "numbers"
    CATEGORIES = "categories"
    MANY_CATEGORIES = f"more than {MOST_PLAIN} categories"
    DATES = "dates or times"
    REPEATED_IDS = "ids that several rows share"
    IDS = "ids"
    FREE_TEXT = "names or ids (text with too many different values)"
    CONSTANT_TEXT = "the same text in every row"
    MANY_GAPS = "mostly empty, though not wholly"
    MOSTLY_EMPTY = "mostly empty"
    EMPTY = "empty"


def kind_of(table: Table, column: int) -> Kind:
    """Numbers are converted to judge them, so a faulty cell among them raises its error here."""
    is_numeric = holds_numbers(table, column)
    sample = [] if is_numeric else table.cells[column].sample
    looks = Counter(look for look in map(look_of, sample) if look is not Look.GAP)
    half = max(1, looks.total()) / 2
    are_dates, are_amounts = looks[Look.DATE] >= half, looks[Look.AMOUNT] >= half
    is_named_date = DATE_NAME.fullmatch(table.names[column])
    if are_dates or (is_named_date and is_numeric):
        return Kind.DATES
    filled = len(table) - np.count_nonzero(gaps_in(table, column, is_numeric, strict=False))
    if is_numeric and 2 * filled >= len(table):
        return _kind_of_numbers(table, column)
    count = 0 if is_numeric else _count_of_texts(table, column)
    if 2 * filled < len(table):
        is_named = table.names[column] != default_name(column) or not table.has_header
        is_of_use = is_named and filled >= max(10, SPARSE * len(table)) and count != 1
        if is_of_use and 3 * count <= filled:
            return Kind.MANY_GAPS
        return Kind.MOSTLY_EMPTY if filled else Kind.EMPTY
    if count == 1:
        return Kind.CONSTANT_TEXT
    if count <= MOST_PLAIN and 3 * count <= 2 * filled:
        return Kind.CATEGORIES
    if are_amounts and not is_named_date:
        table.numbers(column)  # raises an error, since leaving out `12 kg` would lose data
    if ID_NAME.fullmatch(table.names[column]):
        return Kind.REPEATED_IDS if count < filled else Kind.IDS
    if is_named_date:
        return Kind.DATES
    return Kind.MANY_CATEGORIES if 2 * count <= filled else Kind.FREE_TEXT


def _count_of_texts(table: Table, column: int) -> int:
    texts = set(table.texts(column)[0]) - {""}
    return len(texts if len(texts) > 1000 else set(map(tidied, texts)))


def holds_numbers(table: Table, column: int) -> bool:
    """Whether any word in the column is a placeholder or a fault, rather than a category.

    Different texts are counted, not cells: a placeholder is one text, however often it stands.
    """
    if plain := table.plain_numbers(column):
        return not (np.isnan(plain.values[0]) and np.isnan(plain.values).all())
    texts = set(table.cells[column].sample)
    if len(texts) <= MOST_PLAIN:  # rare numbers among placeholders may have escaped the sample
        texts |= set(table.cells[column].distinct[0][:1000])
    looks = Counter(map(look_of, texts - set(table.missing.marks)))
    numbers, words = looks[Look.NUMBER], looks[Look.WORD] + looks[Look.AMOUNT] + looks[Look.DATE]
    # Codes, such as ticket numbers, mix whole numbers with many words. Measurements have fractions.
    if proven_marks(texts):
        return words <= max(PLACEHOLDERS, numbers)
    return max(1, words) <= numbers and words <= max(PLACEHOLDERS, numbers / 10)


def gaps_in(table: Table, column: int, is_numeric: bool, strict: bool = True) -> NDArray[np.bool_]:
    """Which rows have no value. Unless `strict`, a faulty cell among numbers counts as a value."""
    if is_numeric and (strict or table.plain_numbers(column)):
        return np.isnan(table.numbers(column).values)
    texts, codes = table.texts(column)
    is_gap = np.array([look_of(text) is Look.GAP if is_numeric else not text for text in texts])
    return is_gap[codes] if is_gap.any() else np.zeros(len(table), bool)


def _kind_of_numbers(table: Table, column: int) -> Kind:
    name = table.names[column]
    is_unnamed_index = (
        table.has_header
        and name == default_name(column)
        and all(cells.empty.all() for cells in table.cells[:column])
    )
    names_rows = is_unnamed_index or ROW_NAME.fullmatch(name)
    names_things = ID_NAME.fullmatch(name)
    if not (names_rows or names_things or _COUNTER_NAME.fullmatch(name)):
        return Kind.NUMBERS
    plain = table.plain_numbers(column)
    if plain is None:  # such as 17, 18, 18b
        has_fractions = any(re.search(r"[.,]\d", cell) for cell in table.cells[column].sample)
        if has_fractions or not (names_rows or names_things):
            return Kind.NUMBERS
    else:
        values = plain.values[~np.isnan(plain.values)]
        steps = np.diff(np.sort(values))
        counts_rows = 0 <= values.min() <= 1 and np.sum(steps == 1) >= 0.8 * len(steps)
        are_ids = names_things or (steps.all() and (names_rows or counts_rows))
        if (values != np.floor(values)).any() or not are_ids:
            return Kind.NUMBERS
        if steps.all() and np.abs(values).max() < 2.0**53:
            return Kind.IDS
    filled = len(table) - np.count_nonzero(gaps_in(table, column, is_numeric=False))
    is_repeated = names_things and _count_of_texts(table, column) < filled
    return Kind.REPEATED_IDS if is_repeated else Kind.IDS
