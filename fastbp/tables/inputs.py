"""From cells to a network's inputs, once it is known how each column is encoded."""

import csv
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from fastbp.base import limits
from fastbp.base.blockwise import Blockwise, blocks
from fastbp.base.resources import usable_cores
from fastbp.base.samples import Floats, Samples
from fastbp.model.columns import Column, input_names
from fastbp.tables.names import Vocabulary, counted, listed
from fastbp.tables.notation import Notation, quoted
from fastbp.tables.reading import Table

BLOCK = 1 << 16  # rows that a thread converts at a time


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
        """The rows that have all inputs and a target. This uses up `x`."""
        assert self.t is not None
        self.add_gap(f"{quoted(target)} is missing", np.isnan(self.t))
        samples, keep = Samples(self.x, self.t), self.complete
        if not keep.any():
            raise ValueError(f"{self.table.source}: no row is complete: {self.describe_gaps()}")
        if self.gaps:
            samples = Samples(_compacted(self.x, keep), self.t[keep])
            skipped = counted(len(keep) - len(samples.t), "row")
            self.notes.append(f"skipped {skipped} of {len(keep):,}: {self.describe_gaps()}")
        return TableData(samples, tuple(columns), target, self.notes)


def _compacted(x: Floats, keep: NDArray[np.bool_]) -> Floats:
    """x[keep], moved up within x itself, since fresh memory costs more than the copy."""
    end = 0
    for block in blocks(len(x), BLOCK):
        kept = x[block].compress(keep[block], axis=0)
        x[end : end + len(kept)] = kept
        end += len(kept)
    return x[:end]


def encode(
    table: Table, columns: Sequence[Column], positions: Sequence[int], target: int | None
) -> Rows:
    """`positions` says where in the table each of `columns` is, and `target` where that is."""
    inputs = len(input_names(columns))
    limits.require_at_most("inputs", inputs, limits.INPUTS)
    limits.require_memory(f"{table.source}, as numbers,", 9 * len(table) * (inputs + 1))
    x, t = np.empty((len(table), inputs)), np.empty(len(table))
    rows = Rows(x, None if target is None else t, {}, table, list(table.notes))
    jobs = []  # where values go, and the function that makes them
    for column, position, span in zip(columns, positions, input_spans(columns), strict=True):
        rows.add_gap(f"{quoted(column.name)} is missing", table.cells[position].missing)
        if column.categories:
            jobs.append((x[:, span], _one_hot_reader(table, column, position)))
        else:
            jobs.append((x[:, span.start], table.number_reader(position)))
    if target is not None:
        jobs.append((t, table.number_reader(target)))

    def fill(block: slice) -> None:
        for values, read in jobs:
            values[block] = read(block)

    with Blockwise(usable_cores()) as pool:
        list(pool.each(fill, len(table), BLOCK))
    return rows


def input_spans(columns: Sequence[Column]) -> list[slice]:
    """Which inputs each column makes."""
    ends = accumulate((len(column.categories) or 1 for column in columns), initial=0)
    return [slice(*pair) for pair in pairwise(ends)]


def _one_hot_reader(table: Table, column: Column, position: int) -> Callable[[slice], Floats]:
    texts, codes = table.cells[position].distinct
    known = Vocabulary(column.categories)
    found = np.array([known.find(text) if text else None for text in texts], float)  # None is NaN
    one_hot = (found[:, None] == np.arange(len(column.categories))).astype(float)
    one_hot[np.isnan(found)] = np.nan
    return lambda block: one_hot.take(codes[block], axis=0)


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
