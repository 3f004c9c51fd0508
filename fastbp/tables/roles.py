"""Which of a training table's columns are targets, which are inputs, and which are ignored.

A column is ignored only if the user says so, if no model could learn from it, or if it numbers the
rows. A blank is a value, so a sparse column stays.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from fastbp.base.errors import Question
from fastbp.base.phrases import listed_in_quotes, quoted
from fastbp.tables import rules
from fastbp.tables.cells import Declared
from fastbp.tables.columns import ID_NAME, Column, Vocabulary
from fastbp.tables.table import Table

ALL_DIFFERENT = "no text in it occurs twice"
_ROW_NAME = re.compile(
    r"(index|idx|row|row[ ._]?(names?|number|num|no)|record|#|level_0|s[lr]?\.? ?no)\.?"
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
    options = {"--inputs": inputs, "--ignore": ignore, "--categorical": categorical}
    named, unwanted, forced = ([table.position(n, o) for n in options[o] or ()] for o in options)
    for k in set(targets) & {*named, *unwanted, *forced}:
        raise ValueError(f"{quoted(table.names[k])} is the target, so it cannot have another role")
    for k in [k for k, uses in Counter(named).items() if uses > 1]:
        raise ValueError(f"--inputs names {quoted(table.names[k])} twice")
    others = [k for k in range(len(table.names)) if k not in targets]
    ignored = dict.fromkeys(set(others) - set(named or others), "not in --inputs")
    roles = Roles(list(targets), {}, ignored | dict.fromkeys(unwanted, "by --ignore"))
    for k in (k for k in named or others if k not in roles.ignored):
        if table.cells[k].declared is Declared.NESTED or table.is_empty(k):
            roles.ignored[k] = "it holds no numbers, text or dates"
            continue
        try:
            column = rules.text(table, k) if k in forced else rules.column_of(table, k)
            if not (column.categories or table.plain_numbers(k)):
                table.read(k, column)  # which asks about any word among its values
        except Question as question:
            on_doubt(question)
            column = rules.text(table, k)
        if not (named or k in forced) and (why := _why_useless(table, k, column)):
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


def _is_side_note(table: Table, k: int) -> bool:
    """Occasional remarks, jottings beside the table, or a type that nothing can be made of."""
    cells = table.cells[k]
    if cells.declared is Declared.NESTED:
        return True
    filled = len(table) - int(cells.empty.sum())
    if 2 * filled > len(table):
        return False
    return table.is_unnamed(k) or (filled > 0 and not rules.numbers(table, k))


def _why_useless(table: Table, k: int, column: Column) -> str | None:
    is_first = table.is_unnamed(k) and all(table.cells[j].empty.all() for j in range(k))
    if table.is_unnamed(k) and not is_first and _is_side_note(table, k):
        return "it has no name, and holds only a few remarks"
    if column.categories:
        texts, codes = table.texts(k)
        is_gap = np.array([not text for text in texts])[codes]
        most = max(is_gap.sum(), np.bincount(codes).max())
        if most == 1 < len(table):
            return ALL_DIFFERENT
        return "it has the same text in every row" if most == len(table) else None
    is_index = is_first or column.name == "Unnamed: 0"  # which repeats where pandas joined tables
    is_named = ID_NAME.fullmatch(column.name) or _ROW_NAME.fullmatch(column.name)
    is_suspect = not column.dates and (is_index or is_named or _COUNTER_NAME.fullmatch(column.name))
    if not is_suspect or (values := rules.whole_numbers(table, k)) is None:
        return None
    steps = np.diff(np.sort(values))
    counts_rows = 0 <= values.min() <= 1 and np.sum(steps == 1) >= 0.8 * len(steps)
    are_row_numbers = is_index or (steps.all() and (is_named or counts_rows))
    return "it numbers the rows" if are_row_numbers else None
