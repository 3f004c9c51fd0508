"""How a table's columns were read, as a small table of its own."""

from contextlib import suppress
from typing import Any

import numpy as np

from fastbp.base.phrases import listed
from fastbp.tables import rules
from fastbp.tables.cells import Declared
from fastbp.tables.columns import Column, category_counts
from fastbp.tables.roles import Roles
from fastbp.tables.table import Table

HEADER = ["", "column", "type", "role", "gaps", "values"]
LEFT_ALIGNED = (1, 2, 3, 5)
CATEGORIES_SHOWN, TEXT_SHOWN = 4, 24

Summary = dict[str, Any]


def summaries(table: Table, roles: Roles, are_classes: bool) -> list[Summary]:
    return [_summary(table, roles, k, are_classes) for k in range(len(table.names))]


def listing(columns: list[Summary]) -> tuple[list[str], list[list[str]]]:
    return HEADER, [_row(k, column) for k, column in enumerate(columns, 1)]


def in_brief(columns: list[Summary], most: int) -> tuple[list[str], list[list[str]]]:
    """Of many columns, targets and ignored ones are surest of a place, and numbers least."""

    def plainness(k: int) -> tuple[bool, ...]:
        column = columns[k]
        return column["role"] != "target", column["role"] == "input", column["type"] == "number"

    shown = sorted(sorted(range(len(columns)), key=plainness)[:most])
    rows = [_row(k + 1, columns[k]) for k in shown]
    if more := len(columns) - len(shown):
        rows.append(["", "…", "", "", "", f"`fastbp columns` shows the other {more:,} too"])
    return HEADER, rows


def _summary(table: Table, roles: Roles, k: int, are_classes: bool) -> Summary:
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
        if k in roles.targets and table.plain_numbers(k):
            return table.read(k, Column(table.names[k]))
        return table.read(k, roles.inputs.get(k) or rules.column_of(table, k))
    return table.labels(k)


def _row(number: int, column: Summary) -> list[str]:
    if "reason" in column:
        values = f"({column['reason']})"
    elif "categories" in column:
        labels = column["categories"]
        first = [_short(label) for label in labels[:CATEGORIES_SHOWN]]
        values = listed([*first, *labels[CATEGORIES_SHOWN:]], CATEGORIES_SHOWN)
    else:
        ends = (column[end] for end in ("low", "high"))
        values = " to ".join(end if isinstance(end, str) else f"{end:.7g}" for end in ends)
        values += f" {column['unit']}" if "unit" in column else ""
    gaps = f"{column['gaps']:,}"
    return [str(number), _short(column["name"], 40), column["type"], column["role"], gaps, values]


def _short(text: str, most: int = TEXT_SHOWN) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
