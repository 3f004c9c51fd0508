"""From cells to a network's inputs, once it is known how each column is encoded."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastbp import limits
from fastbp.columns import Column, input_names
from fastbp.samples import Floats, Samples
from fastbp.tables.names import Vocabulary, counted, listed
from fastbp.tables.notation import Notation, quoted
from fastbp.tables.reading import Table


@dataclass
class TableData:
    samples: Samples
    columns: tuple[Column, ...]
    target: str
    notes: list[str]  # what was read and what was left out


@dataclass
class Rows:
    """Every row of a table. NaN stands for a missing cell or an unseen category."""

    x: Floats
    t: Floats | None
    gaps: dict[str, NDArray[np.bool_]]  # for each cause, the rows that it leaves incomplete
    table: Table
    notes: list[str]

    @property
    def complete(self) -> NDArray[np.bool_]:
        """The rows that have all their inputs."""
        return ~np.logical_or.reduce([np.zeros(len(self.x), bool), *self.gaps.values()])

    def describe_gaps(self) -> str:
        causes = []
        for cause, rows in self.gaps.items():
            lines = self.table.lines[rows].tolist()
            causes.append(f"{cause} on line{'s' * (len(lines) > 1)} {listed(lines, 10)}")
        return "; ".join(causes[:5]) + ("; and more" if len(causes) > 5 else "")

    def add_gap(self, cause: str, rows: NDArray[np.bool_]) -> None:
        if rows.any():
            self.gaps[cause] = rows

    def as_data(self, columns: Sequence[Column], target: str) -> TableData:
        """The rows that have all inputs and a target."""
        assert self.t is not None
        self.add_gap(f"{quoted(target)} is missing", np.isnan(self.t))
        samples, keep = Samples(self.x, self.t), self.complete
        if not keep.any():
            raise ValueError(f"{self.table.source}: no row is complete: {self.describe_gaps()}")
        if self.gaps:
            samples = samples.take(np.flatnonzero(keep))
            skipped = counted(len(keep) - len(samples.t), "row")
            self.notes.append(f"skipped {skipped} of {len(keep):,}: {self.describe_gaps()}")
        return TableData(samples, tuple(columns), target, self.notes)


def encode(
    table: Table, columns: Sequence[Column], positions: Sequence[int], target: int | None
) -> Rows:
    """`positions` says where in the table each of `columns` is, and `target` where that is."""
    inputs = len(input_names(columns))
    limits.require_at_most("inputs", inputs, limits.INPUTS)
    limits.require_memory(f"{table.source}, as numbers,", 2 * 8 * len(table) * (inputs + 1))
    by_input = np.empty((inputs, len(table)))  # filled along its rows, which is faster
    rows = Rows(by_input.T, None, {}, table, list(table.notes))
    i = 0
    for column, position in zip(columns, positions, strict=True):
        if column.categories:
            texts, codes = table.cells[position].distinct
            known = Vocabulary(column.categories)
            found = np.array([known.find(text) for text in texts], float)[codes]  # None is NaN
            missing = table.cells[position].missing
            found[missing] = np.nan
            unseen = np.isnan(found) & ~missing
            new = listed([quoted(texts[code]) for code in np.unique(codes[unseen])], 3)
            rows.add_gap(f"{quoted(column.name)} has an unseen category ({new})", unseen)
            block = by_input[i : i + len(column.categories)]
            block[:] = found == np.arange(len(block))[:, None]
            block[:, np.isnan(found)] = np.nan
        else:
            by_input[i] = table.numbers(position)
            missing = np.isnan(by_input[i])
        rows.add_gap(f"{quoted(column.name)} is missing", missing)
        i += len(column.categories) or 1
    rows.x = np.ascontiguousarray(rows.x)
    rows.t = None if target is None else table.numbers(target)
    return rows


def typed_inputs(text: str, columns: Sequence[Column]) -> Floats:
    """One sample's inputs from a typed value for each column, such as `7,-8` or `1.5,diesel`."""
    try:
        cells = next(csv.reader([text], skipinitialspace=True))
    except csv.Error:
        raise ValueError(f"--at {quoted(text)} must be one line of values") from None
    if len(cells) != len(columns):
        raise ValueError(
            f"--at {quoted(text)} has {counted(len(cells), 'value')}, and the model takes "
            f"{len(columns)}: {listed([column.name for column in columns])}"
        )
    x: list[float] = []
    for cell, column in zip(cells, columns, strict=True):
        try:
            x += _one_hot(cell, column) if column.categories else [Notation(".").read(cell)]
        except ValueError as error:
            raise ValueError(f"--at {quoted(text)}, for {quoted(column.name)}: {error}") from None
    return np.array(x)


def _one_hot(cell: str, column: Column) -> list[float]:
    found = Vocabulary(column.categories).find(cell)
    if found is None:
        raise ValueError(f"{quoted(cell)} is not one of {listed(column.categories)}")
    return [float(k == found) for k in range(len(column.categories))]
