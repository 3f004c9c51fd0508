"""From cells to a network's inputs, once it is known how each column is encoded."""

import csv
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbp.base import limits
from fastbp.base.blockwise import Blockwise, blocks
from fastbp.base.resources import usable_cores
from fastbp.base.samples import Floats, Samples
from fastbp.model.columns import Column, input_names, input_spans, one_hot
from fastbp.tables.names import counted, listed, listed_in_quotes, on_lines, quoted
from fastbp.tables.notation import MISSING
from fastbp.tables.numbers import Notation
from fastbp.tables.table import Table
from fastbp.tables.totals import total_rows

BLOCK_VALUES = 100_000  # of x, which stay in a core's cache while they are filled in


@dataclass
class TableData:
    samples: Samples
    columns: tuple[Column, ...]
    target: str
    notes: list[str]  # what was read and what was left out
    table: dict[str, Any] = field(default_factory=dict)  # how it was written, for the model


@dataclass
class Rows:
    """Every row of a table. NaN stands for a missing cell or an unseen category."""

    x: Floats
    t: Floats | None
    table: Table
    numeric: list[int]  # the table's columns that were read as numbers
    notes: list[str]
    gaps: dict[str, NDArray[np.bool_]] = field(default_factory=dict)  # the rows, for each cause
    unseen: dict[str, NDArray[np.bool_]] = field(default_factory=dict)  # likewise

    @property
    def complete(self) -> NDArray[np.bool_]:
        """The rows that have no gap."""
        complete = np.ones(len(self.x), bool)
        for rows in self.gaps.values():
            complete &= ~rows
        return complete

    def describe_gaps(self) -> str:
        causes = [
            f"{cause} {on_lines(self.table.lines[rows])}"
            for cause, rows in list(self.gaps.items())[:5]
        ]
        return "; ".join(causes) + ("; and more" if len(self.gaps) > 5 else "")

    def add_gap(self, cause: str, rows: NDArray[np.bool_]) -> None:
        if rows.any():
            self.gaps[cause] = rows

    def as_data(self, columns: Sequence[Column], target: str) -> TableData:
        """The rows that have all inputs and a target, and are not totals. This uses up `x`."""
        assert self.t is not None
        self.add_gap(f"{quoted(target)} is missing", np.isnan(self.t))
        self.add_gap("a total of other rows is", total_rows(self.table, self.x.T, self.t))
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
    for block in blocks(len(x), BLOCK_VALUES // x.shape[1]):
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
    rows = Rows(np.empty((len(table), inputs)), None, table, [], list(table.notes))
    jobs: list[tuple[Floats, Callable[[slice], Floats]]] = []  # where values go, and their source
    for column, position, span in zip(columns, positions, input_spans(columns), strict=True):
        if column.categories:
            jobs.append((rows.x[:, span], _one_hot_reader(rows, column, position)))
        else:
            values = table.numbers(position).values
            rows.add_gap(f"{quoted(column.name)} is missing", np.isnan(values))
            rows.numeric.append(position)
            jobs.append((rows.x[:, span.start], values.__getitem__))
    if target is not None:
        rows.t = table.numbers(target).values.copy()
        rows.numeric.append(target)

    def fill(block: slice) -> None:
        for destination, read in jobs:
            destination[block] = read(block)

    with Blockwise(usable_cores()) as pool:
        list(pool.each(fill, len(table), max(1000, BLOCK_VALUES // inputs)))
    return rows


def _one_hot_reader(rows: Rows, column: Column, position: int) -> Callable[[slice], Floats]:
    texts, codes = rows.table.cells[position].distinct
    gaps = {*MISSING, *rows.table.missing.marks} - set(column.categories)
    texts = ["" if text in gaps else text for text in texts]
    inputs = one_hot(texts, column)
    is_gap = np.array([not text for text in texts])
    if is_gap.any():
        rows.add_gap(f"{quoted(column.name)} is missing", is_gap[codes])
    is_unseen = np.isnan(inputs[:, 0]) & ~is_gap
    if is_unseen.any():
        new = listed_in_quotes([texts[code] for code in np.flatnonzero(is_unseen)], 3)
        rows.unseen[f"{quoted(column.name)} has an unseen category ({new})"] = is_unseen[codes]
    return lambda block: inputs.take(codes[block], axis=0)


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
            x += _typed_category(cell, column) if column.categories else [Notation(".").read(cell)]
        except ValueError as error:
            raise ValueError(f"--at {quoted(text)}, for {quoted(column.name)}: {error}") from None
    return np.array(x)


def _typed_category(cell: str, column: Column) -> list[float]:
    (inputs,) = one_hot([cell], column)
    if np.isnan(inputs[0]):
        raise ValueError(f"{quoted(cell)} is not one of {listed(column.categories)}")
    return inputs.tolist()
