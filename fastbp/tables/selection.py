"""Choosing a training table's target and inputs, and how each input is encoded."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from fastbp.model.columns import Column
from fastbp.tables.inputs import TableData, encode
from fastbp.tables.names import Vocabulary, counted, folded, listed, tidied
from fastbp.tables.notation import is_number, quoted
from fastbp.tables.reading import Table, default_name

CATEGORIES = 50  # the most that a text column may have, unless it is asked for

_ID_NAME = re.compile(r".+[ _.-](?i:id)|.*[a-z]I[Dd]")  # `customer_id`, `CustomerId`
_COUNTER_NAME = re.compile(r"(id|index|idx|row|no|nr|#|unnamed: 0)\.?", re.IGNORECASE)
_DATE_NAME = re.compile(r"(.+[ _.-])?(date|datetime|timestamp)", re.IGNORECASE)
_DATE = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}([ T].*)?|\d{4}-\d\d|\d\d?:\d\d(:[\d.]+)?( ?[AaPp][Mm])?"
    r"|\d\d?\.?[ -][^\W\d]{3,}\.?[ -]\d{2,4}( .*)?|[^\W\d]{3,}\.? \d\d?,? \d{4}( .*)?"
)
_QUANTITY = re.compile(r"-?[$€£¥(]? ?-?\d[\d.,\s]*(\)|-|[%$€£¥]|°?[^\W\d]{1,5}(/[^\W\d]+)?)?")


def training_data(
    table: Table,
    target: str | None = None,
    inputs: Sequence[str] | None = None,
    categorical: Sequence[str] | None = None,
) -> TableData:
    """The complete rows as samples. Columns are given by name, or by number from 1.

    The target defaults to the last column, and the inputs to all other useful ones. `categorical`
    columns are one-hot encoded even if they hold numbers.
    """
    goal = len(table.names) - 1 if target is None else _position(table, target, "--target")
    _require_numeric_target(table, goal)
    forced = {_position(table, name, "--categorical") for name in categorical or ()}
    chosen = [_position(table, name, "--inputs") for name in inputs or ()]
    if goal in [*chosen, *forced]:
        raise ValueError(f"{quoted(table.names[goal])} is the target, so it cannot be an input")
    others = [k for k in range(len(table.names)) if k != goal]
    if inputs:
        left_out = {k: "not in --inputs" for k in others if k not in chosen}
    else:
        left_out = {k: why for k in others if k not in forced and (why := _why_useless(table, k))}
        chosen = [k for k in others if k not in left_out]
    notes = []
    for why in dict.fromkeys(left_out.values()):
        names = listed([quoted(table.names[k]) for k in left_out if left_out[k] == why])
        notes.append(f"left out {names}: {why}")
    if not chosen:
        raise ValueError("; ".join([f"{table.source} has no column to use as an input", *notes]))
    _require_distinct_names(table, [*chosen, goal])

    # A category that occurs only in skipped rows would get weights that were never trained.
    kept = ~np.logical_or.reduce([table.cells[k].missing for k in [*chosen, goal]])
    columns = []
    for k in chosen:
        categories: list[str] = []
        if k in forced or not _is_numeric(table, k):
            texts, codes = table.cells[k].distinct
            used = np.flatnonzero(np.bincount(codes[kept] if kept.any() else codes))
            categories = sorted({tidied(texts[code]) for code in used})
            notes.append(_describe_categories(table.names[k], categories))
        columns.append(Column(table.names[k], tuple(categories)))
    rows = encode(table, columns, chosen, goal)
    names = listed([quoted(column.name) for column in columns])
    rows.notes += [f"the target is {quoted(table.names[goal])}; the inputs are {names}", *notes]
    return rows.as_data(columns, table.names[goal])


def _position(table: Table, text: str, option: str) -> int:
    named = Vocabulary(table.names).find(text)
    numbers = [str(k + 1) for k in range(len(table.names))]
    numbered = numbers.index(text) if text in numbers else None
    if named is not None:  # a name that looks like a number comes first
        return named
    if numbered is None:
        raise ValueError(
            f"{option}: {table.source} has no column {quoted(text)}; give a number from 1 to "
            f"{len(numbers)} or one of {listed(list(map(quoted, table.names)))}"
        )
    return numbered


def _mostly(table: Table, column: int, test: Callable[[str], object]) -> bool:
    sample = table.cells[column].sample
    return 2 * sum(bool(test(cell)) for cell in sample) >= len(sample)


def _is_numeric(table: Table, column: int) -> bool:
    """Then any word in it is a fault, not a category."""
    return _mostly(table, column, is_number)


def _require_numeric_target(table: Table, goal: int) -> None:
    sample = table.cells[goal].sample
    if sample and _is_numeric(table, goal):
        return
    numeric = [
        quoted(name)
        for k, name in enumerate(table.names)
        if table.cells[k].sample and _is_numeric(table, k)
    ]
    holds = f"text, such as {quoted(sample[0])}" if sample else "no values"
    remedy = f"choose a numeric column with --target: {listed(numeric)}"
    raise ValueError(
        f"{table.source}: the target, {quoted(table.names[goal])}, holds {holds}; "
        + (remedy if numeric else "no column is numeric (does it need --separator?)")
    )


def _require_distinct_names(table: Table, positions: list[int]) -> None:
    in_table = Counter(table.names)
    for position, uses in Counter(positions).items():
        name = table.names[position]
        if uses > 1:
            raise ValueError(f"--inputs names {quoted(name)} twice")
        if in_table[name] > 1:
            raise ValueError(f"{table.source}: {in_table[name]} columns are named {quoted(name)}")


def _why_useless(table: Table, column: int) -> str | None:
    name, cells = table.names[column], table.cells[column]
    sample, rows = cells.sample, len(table) - np.count_nonzero(cells.missing)
    if 2 * rows < len(table):
        return "mostly empty" if rows else "empty"
    if _DATE_NAME.fullmatch(name) or _mostly(table, column, _DATE.fullmatch):
        return "dates or times"
    if _is_numeric(table, column):
        unnamed_index = table.has_header and column == 0 and name == default_name(0)
        counter = (unnamed_index or _COUNTER_NAME.fullmatch(name)) and len({*sample}) == len(sample)
        whole = not any(re.search(r"[.,]\d*[1-9]", cell) for cell in sample)
        return "ids" if whole and (counter or _ID_NAME.fullmatch(name)) else None
    count = len(set(map(tidied, sample)))
    if count <= CATEGORIES:  # only then is the whole column worth counting
        count = len({tidied(text) for text in cells.distinct[0] if text})
    if count == 1:
        return "the same text in every row"
    if count <= CATEGORIES and 3 * count <= 2 * rows:
        return None
    if _mostly(table, column, _QUANTITY.fullmatch):  # to leave out `12 kg` would lose a measurement
        try:
            table.number_reader(column)(slice(0, len(table)))
        except ValueError as error:
            raise ValueError(f"{error}; write bare numbers, or leave it out of --inputs") from None
    return "names or ids (text with too many different values)"


def _describe_categories(name: str, categories: list[str]) -> str:
    note = f"{quoted(name)} is one-hot encoded, as {counted(len(categories), 'input')}: "
    note += listed(list(map(quoted, categories)))
    if len({folded(category).rstrip(".") for category in categories}) < len(categories):
        note += " (some differ only in letter case or a full stop, and are kept apart)"
    return note
