"""What a column holds. Each rule of one ordered list takes the column, or passes it on.

The rules are the same for every source. docs/tables.md has them as a table.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from fastbp.base.errors import Answer, Question, located
from fastbp.base.phrases import quoted
from fastbp.base.samples import Floats, spread_out
from fastbp.tables import dates
from fastbp.tables.cells import SAMPLE, Declared
from fastbp.tables.columns import ID_NAME, Column
from fastbp.tables.numbers import Look, is_bare_number, look_of, proven_marks
from fastbp.tables.table import FEW_WORDS, Table

FEW_VALUES = 12  # whole numbers that are as few as this lose little as categories
FEW_AMOUNTS = 50  # such as `3rd` or `16 GB`, that serve as categories
FEWEST_DATES = 5  # different numbers such as 20240131, that are not all dates by chance
DATES_COMPARED = 3000  # to find how they are written
EXACT_UP_TO = 2.0**53  # from here on, float64 does not hold every whole number

Rule = Callable[[Table, int], Column | None]


def column_of(table: Table, k: int) -> Column:
    """A faulty cell does not stop a rule. It is named when the column is read."""
    return next(column for rule in RULES if (column := rule(table, k)))


def named_as_dates(table: Table, k: int) -> Column | None:
    """By --date."""
    if (format := table.date_format(k)) is None or table.cells[k].declared is Declared.DATES:
        return None
    return _dates(table, k, format)


def declared_by_the_source(table: Table, k: int) -> Column | None:
    """Stored numbers pass on, since a source has no other type for an id or for 20240131."""
    cells, name = table.cells[k], table.names[k]
    if cells.declared is Declared.DATES:
        return Column(name, dates=dates.DateStyle(has_zone=cells.has_zone))
    if cells.declared is Declared.DURATIONS:
        return Column(name, is_duration=True)
    return text(table, k) if cells.declared in (Declared.CATEGORIES, Declared.NESTED) else None


def digits_stored_as_text(table: Table, k: int) -> Column | None:
    """Such as postcodes and versions. Any program would have stored a quantity as a number.

    Other text passes on, since `10%`, `1,5` or a date is all that a reader of CSV files leaves as
    text. So do fractions that are all different, which could be of no use as categories.
    """
    cells = table.cells[k]
    if cells.declared is not Declared.TEXT or not all(map(is_bare_number, cells.sample)):
        return None
    texts = list(filter(None, cells.distinct[0]))
    if not all(map(is_bare_number, texts)):
        return None
    are_measured = len({*map(float, texts)}) == len(texts) > max(FEW_VALUES, len(cells) / 2)
    return None if are_measured and any("." in each for each in texts) else text(table, k)


def dates_in_digits(table: Table, k: int) -> Column | None:
    """Whole numbers that are all dates of this century or the last, such as 20240131."""
    if (values := whole_numbers(table, k)) is None:
        return None
    ends = [str(int(end)) for end in (values.min(), values.max())]
    format = dates.DIGIT_FORMATS.get(len(ends[0]), "")
    if not (format and len(ends[1]) == len(ends[0]) and "1900" <= ends[0] <= ends[1] < "2100"):
        return None
    texts = [str(int(value)) for value in np.unique(values)]
    is_chance = len(texts) < FEWEST_DATES or (format == "%Y%m" and ends[0][:4] == ends[1][:4])
    with suppress(dates.NoDate):
        style = dates.DateStyle(format=format, has_zone=False)
        style.days(texts)
        return None if is_chance else Column(table.names[k], dates=style)
    return None


def codes(table: Table, k: int) -> Column | None:
    """Whole numbers that recur, and are written as `007`, named like an id, or too long to add."""
    if (values := whole_numbers(table, k)) is None:
        return None
    is_named, are_long = ID_NAME.fullmatch(table.names[k]), np.abs(values).max() >= EXACT_UP_TO
    cells = table.cells[k]
    are_padded = cells.values is None and any(re.fullmatch(r"0\d+", each) for each in cells.sample)
    if not (is_named or are_long or are_padded):
        return None
    texts, count = list(filter(None, table.filled_texts(k)[0])), len(np.unique(values))
    would_merge = are_long and count < len(texts) and all(t.lstrip("-").isdecimal() for t in texts)
    recur = count < len(values) if is_named else 1 < count <= len(values) / 2
    return Column.of_categories(table.names[k], texts) if would_merge or recur else None


def numbers(table: Table, k: int) -> Column | None:
    """Also with a few words among them, which are then asked about. Codes have many."""
    if table.plain_numbers(k) or table.cells[k].declared is Declared.NUMBERS:
        return Column(table.names[k])
    texts = _some_texts(table, k)
    looks = Counter(map(look_of, texts))
    values, words = looks[Look.NUMBER], len(texts) - looks[Look.NUMBER] - looks[Look.BOUND]
    if values == len(texts) > 0:
        are_numbers = True
    elif proven_marks(texts):  # measurements have fractions
        are_numbers = words <= max(FEW_WORDS, values) and not looks[Look.DATE] > values
    else:
        are_labels = len(texts) <= min(FEW_VALUES, len(table) / 2)  # such as 1, 2, 3 and U
        are_labels |= bool(ID_NAME.fullmatch(table.names[k]))
        are_numbers = max(1, words) <= values and words <= max(FEW_WORDS, values / 10)
        are_numbers &= not are_labels
    return Column(table.names[k]) if are_numbers else None


def durations(table: Table, k: int) -> Column | None:
    """Such as `36:00:00`. If none is a day long, they pass as times of day, of equal value."""
    days = [dates.duration_days(each) for each in _some_texts(table, k)]
    if not days or None in days or not any(":" in each for each in table.cells[k].sample):
        return None
    texts = list(filter(None, table.filled_texts(k)[0]))
    are_long = any("day" in each or (dates.duration_days(each) or 0) >= 1 for each in texts)
    return Column(table.names[k], is_duration=True) if are_long else None


def dates_in_words(table: Table, k: int) -> Column | None:
    """Also with a faulty cell among them, which is then named."""
    texts = _some_texts(table, k)[:SAMPLE]
    readable = [each for each in texts if dates.looks_like_a_date(each) and dates.is_a_date(each)]
    faults = len(texts) - len(readable)
    if not readable or faults > max(len(texts) / 10, 1 if len(readable) > 2 else 0):
        return None
    return _dates(table, k, "")


def amounts(table: Table, k: int) -> Column | None:
    """Such as `12 kg`. As categories they would lose their sizes, so they are asked about."""
    texts = _some_texts(table, k)
    units = Counter(re.sub(r"[-\d.,\s]", "", t) for t in texts if look_of(t) is Look.AMOUNT)
    are_amounts = 2 * max(units.values(), default=0) > len(texts) > min(FEW_AMOUNTS, len(table) / 2)
    return Column(table.names[k]) if are_amounts else None


def text(table: Table, k: int) -> Column:
    """Any other column holds categories. One with no value at all is a column of gaps."""
    return Column.of_categories(table.names[k], table.texts(k)[0])


RULES: Sequence[Rule] = (
    named_as_dates,
    declared_by_the_source,
    digits_stored_as_text,
    dates_in_digits,
    codes,
    numbers,
    durations,
    dates_in_words,
    amounts,
    text,
)


def whole_numbers(table: Table, k: int) -> Floats | None:
    """The column's values without its gaps, if they are all plain whole numbers."""
    if not (plain := table.plain_numbers(k)) or not np.isfinite(plain.values[:SAMPLE]).any():
        return None
    for values in (plain.values[:SAMPLE], plain.values):  # the first few rule most columns out
        values = values[~np.isnan(values)]
        if not (np.isfinite(values) & (values == np.floor(values))).all():
            return None
    return values


def _some_texts(table: Table, k: int) -> list[str]:
    """Different texts, gaps aside. So a placeholder counts once, however often it stands."""
    texts = table.cells[k].distinct[0]
    some = [texts[place] for place in spread_out(len(texts), 3 * SAMPLE).tolist()]
    marks = set(table.marks(k))
    return [each for each in some if each not in marks and look_of(each) is not Look.GAP]


def _dates(table: Table, k: int, format: str) -> Column:
    name, texts = table.names[k], table.filled_texts(k)[0]
    texts = list(filter(None, texts))
    some = [texts[place] for place in spread_out(len(texts), DATES_COMPARED).tolist()]
    some = [each for each in some if format or dates.looks_like_a_date(each)]
    try:
        style = dates.find_style(name, some, format) if some else dates.DateStyle(has_zone=False)
    except Question as question:
        question.answers = (*question.answers, Answer(["--categorical", name], "if it is no date"))
        raise located(question, f"{table.source}: in {quoted(name)}") from None
    return Column(name, dates=style)
