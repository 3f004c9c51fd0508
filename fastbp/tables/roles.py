"""Which of a training table's columns are targets, which are inputs, and which are ignored.

A column is ignored only if the user says so, if no model could learn from it, or if it numbers the
rows. A blank is a value, so a sparse column stays.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from fastbp.base.errors import Question
from fastbp.base.phrases import listed_in_quotes, quoted
from fastbp.tables import rules
from fastbp.tables.cells import Declared
from fastbp.tables.columns import ID_NAME, Column, Vocabulary, category_counts
from fastbp.tables.table import Table

ALL_DIFFERENT = "no text in it occurs twice"
_ROW_NAME = re.compile(
    r"(index|idx|row|row[ ._]?(names?|number|num|no)|record|#|unnamed: 0|level_0|s[lr]?\.? ?no)\.?"
    r"|n[or]\.",
    re.IGNORECASE,
)
_COUNTER_NAME = re.compile(r"no|nr|obs", re.IGNORECASE)  # but NO is also nitric oxide


@dataclass
class Roles:
    """Each by its position in the table."""

    targets: list[int]
    inputs: dict[int, Column]
    ignored: dict[int, str]  # with the reason


def stop(question: Question) -> NoReturn:
    raise question


def assign(
    table: Table, targets: Sequence[int], inputs: Sequence[str] | None = None,
    ignore: Sequence[str] | None = None, categorical: Sequence[str] | None = None,
    on_doubt: Callable[[Question], None] = stop,
) -> Roles:  # fmt: skip
    """Columns are given by name, or by number from 1. If `on_doubt` returns, a column is text."""
    named, unwanted, forced = (
        [table.position(name, option) for name in names or ()]
        for names, option in (
            (inputs, "--inputs"), (ignore, "--ignore"), (categorical, "--categorical"),
        )
    )  # fmt: skip
    for k in set(targets) & {*named, *unwanted, *forced}:
        remedy = " (--task classes makes classes of it)" if k in forced else ""
        raise ValueError(
            f"{quoted(table.names[k])} is the target, so it cannot be an input{remedy}"
        )
    for k in [k for k, uses in Counter(named).items() if uses > 1]:
        raise ValueError(f"--inputs names {quoted(table.names[k])} twice")

    others = [k for k in range(len(table.names)) if k not in targets]
    roles = Roles(
        list(targets), {}, dict.fromkeys(set(others) - set(named or others), "not in --inputs")
    )
    roles.ignored |= dict.fromkeys(unwanted, "by --ignore")
    for k in (k for k in named or others if k not in roles.ignored):
        try:
            column = rules.text(table, k) if k in forced else rules.column_of(table, k)
            if not (column.categories or _why_empty(table, k, column) or table.plain_numbers(k)):
                table.read(k, column)  # which asks about any word among its values
        except Question as question:
            on_doubt(question)
            column = rules.text(table, k)
        is_wanted = k in named or k in forced
        if why := _why_empty(table, k, column) or (
            not is_wanted and _why_useless(table, k, column)
        ):
            roles.ignored[k] = why
        else:
            roles.inputs[k] = column
    return roles


def target_positions(table: Table, target: str | None, ignore: Sequence[str] = ()) -> list[int]:
    """`target` may list several. By default it is the last column that is not a side note."""
    if target is None:
        unwanted = {*table.hidden, *(table.position(name, "--ignore") for name in ignore)}
        shown = [k for k in reversed(range(len(table.names))) if k not in unwanted]
        return [next((k for k in shown if not _is_side_note(table, k)), len(table.names) - 1)]
    is_one_name = Vocabulary(table.names).find(target) is not None
    names = [target] if is_one_name else target.split(",")
    found = [table.position(name.strip(), "--target") for name in names]
    if len(set(found)) < len(found):
        raise ValueError(f"--target names a column twice: {quoted(target)}")
    return found


def require_inputs(table: Table, roles: Roles) -> None:
    if not roles.inputs:
        reasons = "".join(f"; {note}" for note in describe_ignored(table, roles))
        raise ValueError(f"{table.source} has no column to use as an input{reasons}")


def describe_ignored(table: Table, roles: Roles) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for k, why in sorted(roles.ignored.items()):
        by_reason.setdefault(why, []).append(table.names[k])
    return [f"left out {listed_in_quotes(names)}: {why}" for why, names in by_reason.items()]


def summary(table: Table, roles: Roles, k: int, are_classes: bool = False) -> dict[str, Any]:
    """How a column is read, under the names that `columns --json` has."""
    is_target = k in roles.targets
    column, values = table.labels(k) if is_target and are_classes else _as_read(table, roles, k)
    role = "target" if is_target else "input" if k in roles.inputs else "ignored"
    found: dict[str, Any] = {"name": table.names[k], "type": "number", "role": role}
    gaps = found["gaps"] = int(np.isnan(values).sum())
    if column.categories or gaps == len(table):
        recur = 2 * np.count_nonzero(category_counts(column, values) == 1) <= len(table) - gaps
        is_declared = table.cells[k].declared is Declared.CATEGORIES
        is_category = column.categories and (recur or is_declared or (is_target and are_classes))
        found |= {"type": "category" if is_category else "text", "categories": column.categories}
    else:
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        found |= {"low": low, "high": high}
        if column.dates:
            low_text, high_text = (column.shown(end).replace(" ", "T") for end in (low, high))
            found |= {"type": "date", "low": low_text, "high": high_text}
        elif column.is_duration:
            found["unit"] = "days"
    return found | ({"reason": roles.ignored[k]} if k in roles.ignored else {})


def _as_read(table: Table, roles: Roles, k: int) -> tuple[Column, np.ndarray]:
    """A column that cannot be read is shown as the text that it is."""
    with suppress(ValueError):
        column = roles.inputs.get(k) or rules.column_of(table, k)
        return table.read(
            k, Column(column.name) if k in roles.targets and table.plain_numbers(k) else column
        )
    return table.labels(k)


def _is_side_note(table: Table, k: int) -> bool:
    """Occasional remarks, jottings beside the table, or a type that nothing can be made of."""
    cells = table.cells[k]
    if cells.declared is Declared.NESTED:
        return True
    filled = len(table) - int(cells.empty.sum())
    if 2 * filled > len(table):
        return False
    return table.is_unnamed(k) or (filled > 0 and not rules.numbers(table, k))


def _why_empty(table: Table, k: int, column: Column) -> str | None:
    if table.cells[k].declared is Declared.NESTED:
        return "it holds lists or bytes"
    if column != Column(column.name):
        return None
    plain = table.plain_numbers(k)
    if plain and not np.isnan(plain.values[0]):
        return None
    is_empty = np.isnan(plain.values).all() if plain else not any(table.filled_texts(k)[0])
    return "it is empty" if is_empty else None


def _why_useless(table: Table, k: int, column: Column) -> str | None:
    is_first = table.is_unnamed(k) and all(table.cells[j].empty.all() for j in range(k))
    if table.is_unnamed(k) and not is_first and _is_side_note(table, k):
        return "it has no name, and holds only a few remarks"
    if column.categories:
        texts, codes = table.texts(k)
        counts = np.bincount(
            np.array([k if text else len(texts) for k, text in enumerate(texts)])[codes]
        )
        if counts.max() == 1 < len(table):
            return ALL_DIFFERENT
        return "it has the same text in every row" if counts.max() == len(table) else None
    name = column.name
    is_named = ID_NAME.fullmatch(name) or _ROW_NAME.fullmatch(name)
    if column.dates or not (is_first or is_named or _COUNTER_NAME.fullmatch(name)):
        return None
    if (values := rules.whole_numbers(table, k)) is None:
        return None
    steps = np.diff(np.sort(values))
    counts_rows = 0 <= values.min() <= 1 and np.sum(steps == 1) >= 0.8 * len(steps)
    is_index = is_first or name.lower() == "unnamed: 0"  # which repeats where pandas joined tables
    return (
        "it numbers the rows" if is_index or (steps.all() and (is_named or counts_rows)) else None
    )
