"""Finding a model's columns in another table."""

from collections.abc import Sequence

import numpy as np

from fastbp.model.columns import Column, column_names
from fastbp.tables.inputs import Rows, TableData, encode, input_spans
from fastbp.tables.names import Vocabulary, listed
from fastbp.tables.notation import quoted
from fastbp.tables.reading import Table


def matching_samples(table: Table, columns: Sequence[Column], target: str) -> TableData:
    """The complete rows of a validation or test table, encoded as the training table was."""
    rows = matching_rows(table, columns, target)
    if rows.t is None:
        raise _absent(table, [target])
    return rows.as_data(columns, target)


def matching_rows(table: Table, columns: Sequence[Column], target: str) -> Rows:
    """Every row of the table, with its target if there is such a column."""
    names = column_names(columns, target)
    found = _by_name(table, names)
    absent = [name for k, name in enumerate(names[:-1]) if k not in found]
    in_order = absent and not table.has_header and len(table.names) - len(columns) in (0, 1)
    if in_order:
        found = {k: k for k in range(len(table.names))}
    elif absent:
        raise _absent(table, absent)
    rows = encode(table, columns, [found[k] for k in range(len(columns))], found.get(len(columns)))
    for k, span in enumerate(input_spans(columns)):
        cells = table.cells[found[k]]
        if columns[k].categories:
            unseen = np.isnan(rows.x[:, span.start]) & ~cells.missing
            texts, codes = cells.distinct
            new = listed([quoted(texts[code]) for code in np.unique(codes[unseen])], 3)
            rows.add_gap(f"{quoted(names[k])} has an unseen category ({new})", unseen)
    if in_order:
        order = listed([quoted(name) for name in names[: len(found)]])
        rows.notes.append(f"there is no header, so the columns are taken to be {order}")
    return rows


def _by_name(table: Table, names: list[str]) -> dict[int, int]:
    """The position in the table of each name that is there. An exact match beats a loose one."""
    known = Vocabulary(names)
    found: dict[int, int] = {}
    for find in (known.find_exact, known.find):
        settled = set(found)
        for position, name in enumerate(table.names):
            k = find(name)
            if k is None or k in settled:
                continue
            if k in found:
                raise ValueError(
                    f"{table.source}: columns {found[k] + 1} and {position + 1} "
                    f"are both named {quoted(names[k])}"
                )
            found[k] = position
    return found


def _absent(table: Table, names: list[str]) -> ValueError:
    has = listed(list(map(quoted, table.names)))
    if not table.has_header:
        has = f"no header and {len(table.names)} columns"
    return ValueError(
        f"{table.source} has no column {listed(list(map(quoted, names)))}; it has {has}"
    )
