"""From cells to numbers, once it is known what each column holds."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbp.base import limits
from fastbp.base.blockwise import Blockwise
from fastbp.base.phrases import counted, listed, listed_in_quotes, on_lines, quoted
from fastbp.base.resources import usable_cores
from fastbp.base.samples import Floats
from fastbp.model.columns import Column, tidied
from fastbp.model.ensemble import dates
from fastbp.model.ensemble.fields import UNSEEN, Field, as_fields, one_hot_inputs, recoded
from fastbp.model.ensemble.outside import Causes
from fastbp.model.targets import Classes
from fastbp.tables.notation import MISSING, Look, Missing, look_of
from fastbp.tables.numbers import Notation
from fastbp.tables.table import Table
from fastbp.tables.totals import total_rows

BLOCK_VALUES = 100_000  # of x, which stay in a core's cache while they are filled in


@dataclass
class Rows:
    """Every row of a table, as the matrix that model/ensemble/fields.py describes."""

    table: Table
    fields: tuple[Field, ...]  # with the categories that this table has
    x: Floats
    numeric: list[int]  # the table's columns that were read as numbers
    notes: list[str]
    targets: tuple[str, ...] = ()
    t: Floats | None = None  # rows × targets; for classes, one column of places among them
    classes: Classes | None = None
    left_out: list[str] = field(default_factory=list)  # notes on the columns that are no inputs
    memory: dict[str, Any] = field(default_factory=dict)  # how it was written, for the model

    def x_for(self, columns: Sequence[Column]) -> Floats:
        """x with a model's categories, among which some of this table's may be unseen."""
        return recoded(self.x, self.fields, as_fields(columns))

    def gaps(self, columns: Sequence[Column]) -> Causes:
        """Why rows lack an input for a network with these columns."""
        found: Causes = {}
        for c in np.flatnonzero(np.isnan(self.x.sum(axis=0))).tolist():
            found[f"{quoted(columns[c].name)} is missing"] = np.isnan(self.x[:, c])
        for c, (own, known) in enumerate(zip(self.fields, as_fields(columns), strict=True)):
            if len(codes := np.flatnonzero(known.read(own.categories) == UNSEEN)):
                new = listed_in_quotes([own.categories[code] for code in codes], 3)
                cause = f"{quoted(own.name)} has an unseen category ({new})"
                found[cause] = np.isin(self.x[:, c], codes)
        return {cause: rows for cause, rows in found.items() if rows.any()}

    def usable(self, causes: Causes | None = None) -> NDArray[np.bool_]:
        """The rows that have their targets, are no totals and have none of the `causes`."""
        assert self.t is not None
        causes = dict(causes or {})
        for name, values in zip(self.targets, self.t.T, strict=True):
            causes[f"{quoted(name)} is missing"] = np.isnan(values)
        amounts = [self.table.numbers(k).values for k in self.numeric]
        if amounts:
            causes["a total or mean of other rows is"] = total_rows(
                self.table, amounts[:-1], amounts[-1]
            )
        causes = {cause: rows for cause, rows in causes.items() if rows.any()}
        keep = ~any_of(causes, len(self.x))
        if not keep.any():
            raise ValueError(f"{self.table.source}: no row is complete: {self.describe(causes)}")
        if causes:
            skipped = counted(len(keep) - int(keep.sum()), "row")
            self.notes.append(f"skipped {skipped} of {len(keep):,}: {self.describe(causes)}")
        return keep

    def describe(self, causes: Causes) -> str:
        first = list(causes.items())[:5]
        texts = [f"{cause} {on_lines(self.table.lines[rows])}" for cause, rows in first]
        return "; ".join(texts) + ("; and more" if len(causes) > 5 else "")


def any_of(causes: Causes, count: int) -> NDArray[np.bool_]:
    found = np.zeros(count, bool)
    for rows in causes.values():
        found |= rows
    return found


def read_rows(table: Table, columns: Sequence[Column], positions: Sequence[int]) -> Rows:
    """`positions` says where in the table each of `columns` is."""
    limits.require_at_most("inputs", C := len(columns), limits.INPUTS)
    limits.require_memory(f"{table.source}, as numbers,", 9 * len(table) * (C + 1))
    read = [read_column(table, *pair) for pair in zip(as_fields(columns), positions, strict=True)]
    x = np.empty((len(table), C))

    def fill(block: slice) -> None:
        for c, (_, values) in enumerate(read):
            x[block, c] = values[block]

    with Blockwise(usable_cores()) as pool:
        pool.each(fill, len(table), max(1000, BLOCK_VALUES // C))
    fields = tuple(own for own, _ in read)
    numeric = [
        k
        for known, k in zip(as_fields(columns), positions, strict=True)
        if not (known.categories or known.date_order)
    ]
    return Rows(table, fields, x, numeric, list(table.notes))


def read_column(table: Table, known: Field, position: int) -> tuple[Field, Floats]:
    """One column's values, and its field with the categories that this table has."""
    if known.date_order:
        texts, codes = date_texts(table, position)
        try:
            return known, dates.days(texts, known.date_order)[codes]
        except dates.NoDate as error:
            row = int(np.argmax(codes == texts.index(error.text)))
            raise ValueError(f"{table.locate(row, position)}: {error}") from None
    if not known.categories:
        return known, table.numbers(position).values
    texts, codes = table.cells[position].distinct
    gaps = {*MISSING, *table.missing.marks} - set(known.categories)
    texts = ["" if text in gaps else tidied(text) for text in texts]
    own = Field.of_categories(known.name, texts)
    places = {category: float(k) for k, category in enumerate(own.categories)}
    values = np.array([places.get(text, np.nan) for text in texts])[codes]
    return own if own.categories else known, values


def date_texts(table: Table, position: int) -> tuple[list[str], NDArray[np.int32]]:
    """Like `Table.texts`, but a placeholder such as `-` is a gap too."""
    texts, codes = table.texts(position)
    return [t if t[:1].isdigit() or look_of(t) is not Look.GAP else "" for t in texts], codes


def typed_row(
    text: str, columns: Sequence[Column], complete: bool = False, marks: Sequence[str] = ()
) -> Floats:
    """One row from a typed value for each column, such as `7,-8` or `1.5,diesel`.

    Unless it must be `complete`, it may have unseen categories, and gaps or `marks` for them.
    """
    cells = typed_cells(text, columns)
    x, gaps = np.full(len(cells), np.nan), {*MISSING, *marks}
    for c, (cell, known) in enumerate(zip(cells, as_fields(columns), strict=True)):
        if not complete and cell.strip() in gaps and cell not in known.categories:
            continue
        try:
            is_text = known.categories or known.date_order
            x[c] = known.read([cell])[0] if is_text else Notation(".").read(cell)
            if not (complete or is_text) and x[c] in Missing(marks).values:
                x[c] = np.nan
            if complete and known.categories and not x[c] >= 0:
                raise ValueError(f"{quoted(cell)} is not one of {listed(known.categories)}")
        except ValueError as error:
            raise ValueError(f"--at {quoted(text)}, for {quoted(known.name)}: {error}") from None
    return x


def typed_inputs(text: str, columns: Sequence[Column]) -> Floats:
    """A typed row as a plain network's inputs."""
    return one_hot_inputs(typed_row(text, columns, complete=True)[None], columns)[0]


def typed_cells(text: str, columns: Sequence[Column]) -> list[str]:
    try:
        cells = next(csv.reader([text], skipinitialspace=True)) or [""]
    except csv.Error:
        raise ValueError(f"--at {quoted(text)} must be one line of values") from None
    if len(cells) != len(columns):
        raise ValueError(
            f"--at {quoted(text)} has {counted(len(cells), 'value')}, and the model takes "
            f"{len(columns)}: {listed([column.name for column in columns])}"
        )
    return cells
