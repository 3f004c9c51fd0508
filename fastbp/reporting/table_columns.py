"""How a table's columns were read, as a small table of its own."""

from typing import Any

from fastbp.base.phrases import listed

HEADER = ["", "column", "type", "role", "gaps", "values"]
LEFT_ALIGNED = (1, 2, 3, 5)
CATEGORIES_SHOWN, TEXT_SHOWN = 4, 24

Summary = dict[str, Any]  # as tables/roles.py makes it


def listing(columns: list[Summary]) -> tuple[list[str], list[list[str]]]:
    return HEADER, [_row(k, column) for k, column in enumerate(columns, 1)]


def in_brief(columns: list[Summary], most: int) -> tuple[list[str], list[list[str]]]:
    """Of many columns, the targets and those that are ignored come first, and plain numbers last."""

    def plainness(k: int) -> tuple[bool, ...]:
        column = columns[k]
        return column["role"] != "target", column["role"] == "input", column["type"] == "number"

    shown = sorted(sorted(range(len(columns)), key=plainness)[:most])
    rows = [_row(k + 1, columns[k]) for k in shown]
    if more := len(columns) - len(shown):
        rows.append(["", "…", "", "", "", f"`fastbp columns` shows the other {more:,} too"])
    return HEADER, rows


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
