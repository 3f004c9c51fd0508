"""Choosing a training table's target and inputs, and how each input is encoded."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from fastbp.base.phrases import counted, listed_in_quotes, quoted
from fastbp.base.samples import Floats
from fastbp.model.columns import DATE_NAME, Column, Vocabulary, folded, tidied
from fastbp.model.ensemble import dates
from fastbp.model.ensemble.fields import Field
from fastbp.tables.inputs import Rows, date_texts, read_column, read_rows
from fastbp.tables.kinds import Kind, gaps_in, holds_numbers, kind_of
from fastbp.tables.memory import Memory
from fastbp.tables.notation import Look, look_of
from fastbp.tables.table import Table, default_name

# Without --inputs, the other kinds are left out.
USED_KINDS = (
    Kind.NUMBERS, Kind.CATEGORIES, Kind.MANY_CATEGORIES, Kind.DATES, Kind.REPEATED_IDS,
    Kind.MANY_GAPS,
)  # fmt: skip
UNREAD_DATES = "dates in a form that cannot be read"
MOST_DESCRIBED = 10  # columns of categories or dates that get a note
WHOLE_NUMBERS_END = 2.0**53  # from here on, float64 does not hold every whole number
FINEST_SPAN = 1e-13  # of a column's size: about 500 of the steps that float64 has there


def training_rows(
    table: Table,
    target: str | None = None,
    inputs: Sequence[str] | None = None,
    categorical: Sequence[str] | None = None,
    task: str | None = None,
    kinds: Collection[Kind] = USED_KINDS,
) -> Rows:
    """Every row. Columns are given by name, or by number from 1, and `target` may list several.

    A target of text becomes classes. Whether one of numbers means classes is left to the caller.
    """
    goals = _target_positions(table, target)
    are_classes = _are_classes(table, goals, task)
    forced = {position(table, name, "--categorical") for name in categorical or ()}
    named = [position(table, name, "--inputs") for name in inputs or ()]
    for goal in set(goals) & {*named, *forced}:
        raise ValueError(f"{quoted(table.names[goal])} is the target, so it cannot be an input")
    if repeated := [k for k, uses in Counter(named).items() if uses > 1]:
        raise ValueError(f"--inputs names {quoted(table.names[repeated[0]])} twice")
    fields, notes = _choose_inputs(table, goals, named, forced, kinds)

    rows = read_rows(table, list(fields.values()), list(fields))
    rows.targets = tuple(table.names[goal] for goal in goals)
    if are_classes:
        labels, codes = read_column(table, _categories(table, goals[0]), goals[0])
        rows.t, rows.classes = codes[:, None], labels.categories
    else:
        rows.t = np.column_stack([table.numbers(goal).values for goal in goals])
        rows.numeric += goals
    for k in sorted(rows.numeric):
        _refuse_too_fine(table, k)
    rows.left_out, rows.memory = notes, _memory(table, rows.numeric).as_dict()
    return rows


def describe(rows: Rows, inputs: Sequence[Column], more: Sequence[str] = ()) -> None:
    """Add notes on the columns, once it is settled which of them are the `inputs`."""
    table, names = rows.table, [column.name for column in inputs]
    targets = (
        f"target{' is' if len(rows.targets) == 1 else 's are'} {listed_in_quotes(rows.targets)}"
    )
    used, own = set(names), zip(rows.fields, rows.x.T, strict=True)
    described = [_describe(field, values) for field, values in own if field.name in used]
    notes = [f"the {targets}; the inputs are {listed_in_quotes(names)}", *rows.left_out, *more]
    if _differ_only_in_spelling(labels := tuple(map(str, rows.classes or ()))):
        described.insert(0, _describe(Field(rows.targets[0], labels), np.empty(0)))
    notes += list(filter(None, described))[:MOST_DESCRIBED]
    if in_percent := [table.names[k] for k in rows.numeric if table.numbers(k).symbol == "%"]:
        notes.append(f"in {listed_in_quotes(in_percent)}, 10% is read as 0.1")
    rows.notes[len(table.notes) : len(table.notes)] = notes


def named_column(table: Table, name: str, option: str, as_text: bool) -> tuple[Field, Floats]:
    """A column that an option names, whether or not it is an input."""
    k = position(table, name, option)
    field = _categories(table, k) if as_text else _field(table, k, Kind.DATES, with_dates=True)
    if field is None or (field.categories and not as_text):
        raise ValueError(f"{option}: {quoted(table.names[k])} holds neither dates nor numbers")
    return read_column(table, field, k)


def _target_positions(table: Table, target: str | None) -> list[int]:
    if target is None:
        return [_default_target(table)]
    is_one_name = Vocabulary(table.names).find(target) is not None
    names = [target] if is_one_name else target.split(",")
    goals = [position(table, name.strip(), "--target") for name in names]
    if len(set(goals)) < len(goals):
        raise ValueError(f"--target names a column twice: {quoted(target)}")
    return goals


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


def position(table: Table, text: str, option: str) -> int:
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
    table: Table, goals: list[int], named: list[int], forced: set[int], used: Collection[Kind]
) -> tuple[dict[int, Field], list[str]]:
    """The inputs by their positions, and notes on the columns that are left out."""
    others = [k for k in range(len(table.names)) if k not in goals]
    fields, left_out = {}, dict.fromkeys(sorted(set(others) - set(named)), "not in --inputs")
    for k in named or others:
        kind = Kind.CATEGORIES if k in forced else None if named else kind_of(table, k)
        if kind and kind not in used:
            left_out[k] = kind.value
        elif k in forced or kind is Kind.REPEATED_IDS:
            fields[k] = _categories(table, k)
        elif field := _field(table, k, kind, with_dates=Kind.DATES in used):
            fields[k] = field
        else:
            left_out[k] = UNREAD_DATES
    notes, reasons = [], {k: why for k, why in left_out.items() if k not in fields}
    for why in dict.fromkeys(reasons.values()):
        names = listed_in_quotes([table.names[k] for k in reasons if reasons[k] == why])
        notes.append(f"left out {names}: {why}")
    if not fields:
        raise ValueError("; ".join([f"{table.source} has no column to use as an input", *notes]))
    return fields, notes


def _field(table: Table, k: int, kind: Kind | None, with_dates: bool) -> Field | None:
    """None for dates that cannot be read. A column that the user named has no `kind`."""
    name, is_numeric = table.names[k], holds_numbers(table, k)
    may_be_dates = not is_numeric or (
        DATE_NAME.fullmatch(name) and 1e7 < np.fmax.reduce(table.numbers(k).values) < 1e8
    )
    if with_dates and may_be_dates and kind in (None, Kind.DATES):
        texts = date_texts(table, k)[0]
        # If nearly all are dates, reading the column will name the faulty cell.
        first = [text for text in texts[:200] if text]
        readable = [text for text in first if dates.find_order([text])]
        order = dates.find_order(texts)
        if order or 0 < 0.9 * len(first) <= len(readable):
            order = order or dates.find_order(readable) or dates.UNKNOWN_ORDER
            return Field(name, date_order=order)
        if kind and not is_numeric and 3 * len(texts) > len(table):
            return None
    return Field(name) if is_numeric else _categories(table, k)


def _categories(table: Table, k: int) -> Field:
    texts = {tidied(text) for text in table.texts(k)[0]} - {""}
    if not texts:
        raise ValueError(f"{table.source}: the column {quoted(table.names[k])} holds no values")
    return Field(table.names[k], tuple(sorted(texts)))


def _are_classes(table: Table, goals: list[int], task: str | None) -> bool:
    """Whether the target is text. It is refused if that text is more like names or dates."""
    if len(goals) > 1 and task == "classes":
        raise ValueError("only one target can be classes; several must all be numbers")
    for goal in (goal for goal in goals if not holds_numbers(table, goal)):
        texts = [text for text in table.texts(goal)[0] if text]
        are_measured = len(texts) > 20 and look_of(texts[0]) in (Look.DATE, Look.AMOUNT)
        looks_like_classes = 1 < len(texts) <= max(2, len(table) / 2) and not are_measured
        if len(goals) == 1 and texts and (task == "classes" or (looks_like_classes and not task)):
            return True
        numeric = [name for k, name in enumerate(table.names) if holds_numbers(table, k)]
        holds = f"text, such as {quoted(texts[0])}" if texts else "no values"
        remedy = f"choose a numeric column with --target: {listed_in_quotes(numeric)}"
        if len(goals) == 1 and len(texts) > 1 and not task:
            holds += (
                f", with {len(texts):,} different values (--task classes takes them as classes)"
            )
        raise ValueError(
            f"{table.source}: the target, {quoted(table.names[goal])}, holds {holds}; "
            + (remedy if numeric else "no column is numeric (does it need --separator?)")
        )
    return False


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


def _describe(field: Field, values: Floats) -> str | None:
    if field.date_order:
        ends = (field.shown(end.reduce(values)) for end in (np.fmin, np.fmax))
        return f"{quoted(field.name)} holds dates or times, from {' to '.join(ends)}"
    if not (categories := field.categories):
        return None
    note = f"{quoted(field.name)} has {counted(len(categories), 'value')}: "
    note += listed_in_quotes(categories, 8)
    if _differ_only_in_spelling(categories):
        note += " (some differ only in letter case or a full stop, and are kept apart)"
    return note


def _differ_only_in_spelling(categories: Sequence[str]) -> bool:
    return len({folded(category).rstrip(".") for category in categories}) < len(categories)
