"""Finding a model's columns in another table."""

from collections.abc import Sequence

import numpy as np

from fastbp.model.columns import Column, column_names, find_columns
from fastbp.tables.inputs import Rows, TableData, encode
from fastbp.tables.names import counted, listed_in_quotes, quoted
from fastbp.tables.table import Table


def matching_samples(table: Table, columns: Sequence[Column], target: str) -> TableData:
    """The complete rows of a validation or test table, encoded as the training table was."""
    rows = matching_rows(table, columns, target)
    if rows.t is None:
        raise _absent(table, [target])
    return rows.as_data(columns, target)


def matching_rows(table: Table, columns: Sequence[Column], target: str) -> Rows:
    """Every row of the table, with its target if there is such a column.

    The columns of a table that has no header get the names that they are taken to have.
    """
    names = column_names(columns, target)
    if not table.has_header:
        table.names = _assumed_names(table, names)
    found = find_columns(names, table.names, table.source)
    if absent := [name for k, name in enumerate(names[:-1]) if k not in found]:
        raise _absent(table, absent)
    rows = encode(table, columns, [found[k] for k in range(len(columns))], found.get(len(columns)))
    rows.gaps |= rows.unseen
    for k, position in found.items():
        if names[k] in table.like.percentages:
            _refuse_bare_percentages(table, position)
    if not table.has_header:
        order = listed_in_quotes(table.names)
        rows.notes.append(f"there is no header, so the columns are taken to be {order}")
    return rows


def _assumed_names(table: Table, names: list[str]) -> list[str]:
    """The training table's layout, or else the one other layout that has this many columns."""
    *inputs, target = names
    width, training = len(table.names), table.like.names
    if len(training) == width:
        return training
    if not training and set(inputs) <= set(table.names):  # trained on `column 1`, `column 2`, …
        return table.names
    layouts = [[name for name in training if name != target], inputs, names]
    fitting = list(dict.fromkeys(tuple(layout) for layout in layouts if len(layout) == width))
    if len(fitting) > 1:
        raise ValueError(
            f"{table.source} has no header: are its columns {listed_in_quotes(fitting[0])}, "
            f"or {listed_in_quotes(fitting[1])}? Add a line that names them"
        )
    if not fitting:
        raise _absent(table, inputs)
    return list(fitting[0])


def _refuse_bare_percentages(table: Table, column: int) -> None:
    """Where training had 15%, a bare 0.15 is the same, and a bare 15 is probably meant to be."""
    numbers = table.numbers(column)
    if not numbers.symbol and (too_large := np.abs(numbers.values) > 1).any():
        row = int(too_large.argmax())
        cell = table.cells[column][row]
        raise ValueError(
            f"{table.locate(row, column)}: the model was trained on percentages here, so write "
            f"{quoted(cell)} as {quoted(cell + '%')} or as {numbers.values[row] / 100:g}"
        )


def _absent(table: Table, names: list[str]) -> ValueError:
    has = listed_in_quotes(table.names)
    if not table.has_header:
        has = f"no header and {counted(len(table.names), 'column')}"
    return ValueError(f"{table.source} has no column {listed_in_quotes(names)}; it has {has}")
