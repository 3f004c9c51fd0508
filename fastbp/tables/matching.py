"""Finding a model's columns in another table."""

from collections.abc import Sequence

import numpy as np

from fastbp.base.phrases import counted, listed_in_quotes, quoted
from fastbp.model.columns import Column, find_columns
from fastbp.model.ensemble.fields import Field, recoded
from fastbp.model.targets import Classes
from fastbp.tables.inputs import Rows, read_column, read_rows
from fastbp.tables.notation import is_number
from fastbp.tables.table import Table


def matching_rows(
    table: Table, columns: Sequence[Column], *targets: str, classes: Classes | None = None,
    require_targets: bool = False,
) -> Rows:  # fmt: skip
    """Every row of the table, with its targets if it has them all.

    The columns of a table that has no header get the names that they are taken to have.
    """
    inputs = [column.name for column in columns]
    names = [*inputs, *targets]
    if not table.has_header:
        table.names = _assumed_names(table, inputs, targets)
    found = find_columns(names, table.names, table.source)
    needed = names if require_targets else inputs
    if absent := [name for k, name in enumerate(needed) if k not in found]:
        raise _absent(table, absent)
    rows = read_rows(table, columns, [found[k] for k in range(len(inputs))])
    rows.targets, rows.classes = targets, classes
    if len(found) == len(names):
        goals = [found[k] for k in range(len(inputs), len(names))]
        if classes:
            rows.t = _class_codes(table, goals[0], classes)
        else:
            rows.t = np.column_stack([table.numbers(goal).values for goal in goals])
            rows.numeric += goals
    for k, position in found.items():
        if names[k] in table.like.percentages and position in rows.numeric:
            _refuse_bare_percentages(table, position)
    if not table.has_header:
        order = listed_in_quotes(table.names)
        rows.notes.append(f"there is no header, so the columns are taken to be {order}")
    return rows


def _class_codes(table: Table, position: int, classes: Classes) -> np.ndarray:
    """Labels that are all numbers go by their values, however those are written."""
    known = Field("", tuple(map(str, classes)))
    own, codes = read_column(table, known, position)
    if (numbers := table.plain_numbers(position)) and all(map(is_number, known.categories)):
        values, places = np.unique(numbers.values, return_inverse=True)
        texts = ["" if np.isnan(value) else repr(value) for value in values.tolist()]
        return known.read(texts)[places, None]
    return recoded(codes[:, None], [own], [known])


def _assumed_names(table: Table, inputs: list[str], targets: Sequence[str]) -> list[str]:
    """The training table's layout, or else the one other layout that has this many columns."""
    width, training = len(table.names), table.like.names
    if len(training) == width:
        return training
    if not training and set(inputs) <= set(table.names):  # trained on `column 1`, `column 2`, …
        return table.names
    layouts = [[name for name in training if name not in targets], inputs, [*inputs, *targets]]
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
