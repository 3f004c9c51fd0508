"""What a column holds, judged by its cells. A name counts only where the cells leave a doubt."""

import re
from collections import Counter
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from fastbp.base.samples import Floats
from fastbp.model.columns import tidied
from fastbp.tables.names import default_name
from fastbp.tables.notation import Look, look_of, proven_marks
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
    name, is_numeric = table.names[column], holds_numbers(table, column)
    filled = len(table) - np.count_nonzero(gaps_in(table, column, is_numeric, strict=False))
    if 2 * filled < len(table):
        return Kind.MOSTLY_EMPTY if filled else Kind.EMPTY
    if _DATE_NAME.fullmatch(name):
        return Kind.DATES
    if is_numeric:
        return Kind.IDS if _holds_ids(table, column) else Kind.NUMBERS
    looks = Counter(map(look_of, table.cells[column].sample))
    del looks[Look.GAP]
    if looks and 2 * looks[Look.DATE] >= looks.total():
        return Kind.DATES
    count = len({tidied(text) for text in table.texts(column)[0] if text})
    if count == 1:
        return Kind.CONSTANT_TEXT
    if count <= CATEGORIES and 3 * count <= 2 * filled:
        return Kind.CATEGORIES
    if looks and 2 * looks[Look.AMOUNT] >= looks.total():  # leaving out `12 kg` would lose data
        table.numbers(column)
    return Kind.FREE_TEXT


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
    if not (names_rows or _ID_NAME.fullmatch(name) or _COUNTER_NAME.fullmatch(name)):
        return False
    plain = table.plain_numbers(column)
    if plain is None:  # such as 17, 18, 18b
        return not any(re.search(r"[.,]\d", cell) for cell in table.cells[column].sample) and (
            not _COUNTER_NAME.fullmatch(name)
        )
    values = plain.values[~np.isnan(plain.values)]
    if (values % 1).any():
        return False
    if _ID_NAME.fullmatch(name):
        return True
    return _counts_rows(values) if not names_rows else len(np.unique(values)) == len(values)


def _counts_rows(values: Floats) -> bool:
    """Whether these are 1, 2, 3, … in any order, with few left out."""
    steps = np.diff(np.sort(values))
    return bool(0 <= values.min() <= 1 and steps.all() and np.sum(steps == 1) >= 0.8 * len(steps))
