"""What a column holds, judged by its cells. A name counts only where the cells leave a doubt."""

import re
from collections import Counter
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from fastbp.model.columns import tidied
from fastbp.tables.names import default_name
from fastbp.tables.notation import MISSING, Look, look_of, proven_marks
from fastbp.tables.table import Table

CATEGORIES = 50  # the most that a text column may have, unless it is asked for
PLACEHOLDERS = 5  # the most different words that are expected among numbers

_ID_NAME = re.compile(r".+[ _.-](?i:id)|.*[a-z]I[Dd]")  # `customer_id`, `CustomerId`
_ROW_NAME = re.compile(r"(id|index|idx|row|row[ ._]?names?|record|#|unnamed: 0)\.?|n[or]\.", re.I)
_COUNTER_NAME = re.compile(r"no|nr|obs", re.IGNORECASE)  # but NO is also nitric oxide
_DATE_NAME = re.compile(r"(.+[ _.-])?(date|datetime|timestamp)", re.IGNORECASE)


class Kind(Enum):
    """Each value is how a note describes such a column."""

    NUMBERS = "numbers"
    CATEGORIES = "categories"
    DATES = "dates or times"
    IDS = "ids"
    FREE_TEXT = "names or ids (text with too many different values)"
    CONSTANT_TEXT = "the same text in every row"
    MOSTLY_EMPTY = "mostly empty"
    EMPTY = "empty"


def kind_of(table: Table, column: int) -> Kind:
    """Numbers are converted to judge them, so a faulty cell among them raises its error here."""
    is_numeric = holds_numbers(table, column)
    sample = [] if is_numeric else table.cells[column].sample
    looks = Counter(look for look in map(look_of, sample) if look is not Look.GAP)
    half = max(1, looks.total()) / 2
    are_dates, are_amounts = looks[Look.DATE] >= half, looks[Look.AMOUNT] >= half
    is_named_date = _DATE_NAME.fullmatch(table.names[column])
    free_text = Kind.DATES if is_named_date else Kind.FREE_TEXT
    # The sample settles these two, which spares sorting through a million different texts.
    if are_dates or (is_named_date and is_numeric):
        return Kind.DATES
    if len(set(map(tidied, sample)) - set(MISSING)) > CATEGORIES and not are_amounts:
        return free_text
    filled = len(table) - np.count_nonzero(gaps_in(table, column, is_numeric, strict=False))
    if 2 * filled < len(table):
        return Kind.MOSTLY_EMPTY if filled else Kind.EMPTY
    if is_numeric:
        return Kind.IDS if _holds_ids(table, column) else Kind.NUMBERS
    count = len({tidied(text) for text in table.texts(column)[0] if text})
    if count == 1:
        return Kind.CONSTANT_TEXT
    if count <= CATEGORIES and 3 * count <= 2 * filled:
        return Kind.CATEGORIES
    if are_amounts and not is_named_date:
        table.numbers(column)  # raises an error, since leaving out `12 kg` would lose data
    return free_text


def holds_numbers(table: Table, column: int) -> bool:
    """Whether any word in the column is a placeholder or a fault, rather than a category.

    Different texts are counted, not cells: a placeholder is one text, however often it stands.
    """
    if plain := table.plain_numbers(column):
        return not (np.isnan(plain.values[0]) and np.isnan(plain.values).all())
    texts = set(table.cells[column].sample)
    if len(texts) <= CATEGORIES:  # rare numbers among placeholders may have escaped the sample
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


def _holds_ids(table: Table, column: int) -> bool:
    name = table.names[column]
    is_unnamed_index = (
        table.has_header
        and name == default_name(column)
        and all(cells.empty.all() for cells in table.cells[:column])
    )
    names_rows = is_unnamed_index or _ROW_NAME.fullmatch(name)
    names_things = _ID_NAME.fullmatch(name)
    if not (names_rows or names_things or _COUNTER_NAME.fullmatch(name)):
        return False
    plain = table.plain_numbers(column)
    if plain is None:  # such as 17, 18, 18b
        has_fractions = any(re.search(r"[.,]\d", cell) for cell in table.cells[column].sample)
        return bool(names_rows or names_things) and not has_fractions
    values = plain.values[~np.isnan(plain.values)]
    if (values != np.floor(values)).any():
        return False
    if names_things:
        return True
    steps = np.diff(np.sort(values))
    counts_rows = 0 <= values.min() <= 1 and np.sum(steps == 1) >= 0.8 * len(steps)
    return bool(steps.all() and (names_rows or counts_rows))
