"""Choosing a training table's target and inputs, and how each input is encoded."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fastbp.model.columns import Column, Vocabulary, folded, tidied
from fastbp.tables.inputs import TableData, encode, total_rows
from fastbp.tables.kinds import Kind, gaps_in, holds_numbers, kind_of
from fastbp.tables.memory import Memory
from fastbp.tables.names import counted, default_name, listed_in_quotes, quoted
from fastbp.tables.table import Table

USED_KINDS = (Kind.NUMBERS, Kind.CATEGORIES)  # without --inputs, the other kinds are left out
WHOLE_NUMBERS_END = 2.0**53  # from here on, float64 does not hold every whole number
FINEST_SPAN = 1e-13  # of a column's size: about 500 of the steps that float64 has there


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
    goal = _default_target(table) if target is None else _position(table, target, "--target")
    _require_numeric_target(table, goal)
    forced = {_position(table, name, "--categorical") for name in categorical or ()}
    named = [_position(table, name, "--inputs") for name in inputs or ()]
    if goal in [*named, *forced]:
        raise ValueError(f"{quoted(table.names[goal])} is the target, so it cannot be an input")
    if repeated := [k for k, uses in Counter(named).items() if uses > 1]:
        raise ValueError(f"--inputs names {quoted(table.names[repeated[0]])} twice")
    chosen, notes = _choose_inputs(table, goal, named, forced)
    numeric = {k for k in chosen if k not in forced and holds_numbers(table, k)} | {goal}
    for k in sorted(numeric):
        _refuse_too_fine(table, k)

    columns = [Column(table.names[k]) for k in chosen]
    if set(chosen) - numeric:
        kept = _kept_rows(table, chosen, goal, numeric)
        for index, k in enumerate(chosen):
            if k not in numeric:
                columns[index] = Column(table.names[k], _categories(table, k, kept))
                notes.append(_describe_categories(table.names[k], columns[index].categories))
    rows = encode(table, columns, chosen, goal)
    names = listed_in_quotes([column.name for column in columns])
    rows.notes += [f"the target is {quoted(table.names[goal])}; the inputs are {names}", *notes]
    memory = _memory(table, rows.numeric)
    if in_percent := [table.names[k] for k in rows.numeric if table.numbers(k).symbol == "%"]:
        rows.notes.append(f"in {listed_in_quotes(in_percent)}, 10% is read as 0.1")
    return replace(rows.as_data(columns, table.names[goal]), table=memory.as_dict())


def _default_target(table: Table) -> int:
    """The last column, but not one of occasional remarks or of jottings beside the table."""
    for k in reversed(range(len(table.names))):
        is_numeric = holds_numbers(table, k)
        if is_numeric and not (table.has_header and table.names[k] == default_name(k)):
            return k
        gaps = np.count_nonzero(gaps_in(table, k, is_numeric, strict=False))
        if 2 * gaps < len(table) or (gaps == len(table) and table.names[k] != default_name(k)):
            return k
    return len(table.names) - 1


def _position(table: Table, text: str, option: str) -> int:
    named = Vocabulary(table.names).find(text)
    numbers = [str(k + 1) for k in range(len(table.names))]
    numbered = numbers.index(text) if text in numbers else None
    if named is not None:  # a name that looks like a number comes first
        return named
    if numbered is None:
        raise ValueError(
            f"{option}: {table.source} has no column {quoted(text)}; give a number from 1 to "
            f"{len(numbers)} or one of {listed_in_quotes(table.names)}"
        )
    return numbered


def _choose_inputs(
    table: Table, goal: int, named: list[int], forced: set[int]
) -> tuple[list[int], list[str]]:
    """The inputs' positions, and notes on the columns that are left out."""
    others = [k for k in range(len(table.names)) if k != goal]
    if named:
        left_out = dict.fromkeys(sorted(set(others) - set(named)), "not in --inputs")
    else:
        kinds = {k: kind_of(table, k) for k in others if k not in forced}
        left_out = {k: kind.value for k, kind in kinds.items() if kind not in USED_KINDS}
    notes = []
    for why in dict.fromkeys(left_out.values()):
        names = listed_in_quotes([table.names[k] for k in left_out if left_out[k] == why])
        notes.append(f"left out {names}: {why}")
    chosen = named or [k for k in others if k not in left_out]
    if not chosen:
        raise ValueError("; ".join([f"{table.source} has no column to use as an input", *notes]))
    return chosen, notes


def _require_numeric_target(table: Table, goal: int) -> None:
    if holds_numbers(table, goal):
        return
    numeric = [name for k, name in enumerate(table.names) if holds_numbers(table, k)]
    example = next(filter(None, table.texts(goal)[0]), None)
    holds = f"text, such as {quoted(example)}" if example else "no values"
    remedy = f"choose a numeric column with --target: {listed_in_quotes(numeric)}"
    raise ValueError(
        f"{table.source}: the target, {quoted(table.names[goal])}, holds {holds}; "
        + (remedy if numeric else "no column is numeric (does it need --separator?)")
    )


def _refuse_too_fine(table: Table, column: int) -> None:
    """Times in nanoseconds may differ only in digits that are lost as they are read."""
    values = table.numbers(column).values
    if abs(values[0]) < WHOLE_NUMBERS_END:
        return
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    if abs(low) >= WHOLE_NUMBERS_END and high - low < FINEST_SPAN * abs(low):
        texts = [text for text in table.texts(column)[0] if text.lstrip("+-").isdecimal()]
        if len(texts) > 1:
            raise ValueError(
                f"{table.locate(0, column)}: {texts[0]} and {texts[-1]} differ in digits that are "
                "too fine for float64; subtract the first value from the whole column, "
                "or leave it out of --inputs"
            )


def _kept_rows(table: Table, chosen: list[int], goal: int, numeric: set[int]) -> NDArray[np.bool_]:
    """The rows that training will use, as far as that is known before they are encoded."""
    t = table.numbers(goal).values
    kept = ~total_rows(table, [table.numbers(k).values for k in numeric - {goal}], t)
    for k in [*chosen, goal]:
        kept &= ~gaps_in(table, k, k in numeric)
    return kept


def _categories(table: Table, column: int, kept: NDArray[np.bool_]) -> tuple[str, ...]:
    """A category that only skipped rows have would get weights that were never trained."""
    texts, codes = table.texts(column)
    used = np.flatnonzero(np.bincount(codes[kept] if kept.any() else codes))
    categories = tuple(sorted({tidied(texts[code]) for code in used} - {""}))
    if not categories:
        raise ValueError(f"{table.source}: the input {quoted(table.names[column])} holds no values")
    return categories


def _memory(table: Table, numeric: list[int]) -> Memory:
    columns = {table.names[k]: table.numbers(k) for k in numeric}
    marks = {numbers.notation.decimal for numbers in columns.values()}
    decimal = "".join(filter(None, marks))
    return replace(
        table.written,
        decimal=decimal if len(decimal) == 1 else "",
        thousands=table.notation.is_given or any(n.has_groups for n in columns.values()),
        percentages=[
            name
            for name, numbers in columns.items()
            if numbers.symbol == "%" and np.nanmax(np.abs(numbers.values)) <= 1
        ],
    )


def _describe_categories(name: str, categories: Sequence[str]) -> str:
    note = f"{quoted(name)} is one-hot encoded, as {counted(len(categories), 'input')}: "
    note += listed_in_quotes(categories)
    if len({folded(category).rstrip(".") for category in categories}) < len(categories):
        note += " (some differ only in letter case or a full stop, and are kept apart)"
    return note
