"""A table as the samples of one plain network: its complete rows, with categories as 0 and 1."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fastbp.base import limits
from fastbp.base.samples import Samples
from fastbp.model.columns import Column, input_names
from fastbp.model.ensemble.fields import one_hot_inputs, with_seen_categories
from fastbp.tables.inputs import Rows
from fastbp.tables.kinds import Kind
from fastbp.tables.matching import matching_rows
from fastbp.tables.selection import describe, training_rows
from fastbp.tables.table import Table


@dataclass
class TableData:
    samples: Samples
    columns: tuple[Column, ...]
    target: str
    notes: list[str]  # what was read and what was left out
    table: dict[str, Any] = field(default_factory=dict)  # how it was written, for the model


def training_data(
    table: Table,
    target: str | None = None,
    inputs: Sequence[str] | None = None,
    categorical: Sequence[str] | None = None,
) -> TableData:
    """The complete rows as samples. Columns are given by name, or by number from 1.

    The target defaults to the last column, and the inputs to all other useful ones. `categorical`
    columns are one-hot encoded even if they hold numbers.
    """
    kinds = Kind.NUMBERS, Kind.CATEGORIES
    rows = training_rows(table, target, inputs, categorical, "numbers", kinds)
    describe(rows, rows.fields)
    keep = rows.usable(rows.gaps(rows.fields))
    # A category that only skipped rows have would get weights that were never trained.
    fields = rows.fields if keep.all() else with_seen_categories(rows.fields, rows.x[keep])
    return _as_data(rows, keep, tuple(Column(each.name, each.categories) for each in fields))


def matching_samples(table: Table, columns: Sequence[Column], target: str) -> TableData:
    """The complete rows of a validation or test table, encoded as the training table was."""
    rows = matching_rows(table, columns, target, require_targets=True)
    return _as_data(rows, rows.usable(rows.gaps(columns)), tuple(columns))


def _as_data(rows: Rows, keep: np.ndarray, columns: tuple[Column, ...]) -> TableData:
    assert rows.t is not None
    limits.require_at_most("inputs", len(input_names(columns)), limits.INPUTS)
    x, t = rows.x_for(columns), rows.t[:, 0] if len(rows.targets) == 1 else rows.t
    if not keep.all():
        x, t = x.compress(keep, axis=0), t[keep]
    samples = Samples(one_hot_inputs(x, columns), t)
    return TableData(samples, columns, rows.targets[0], rows.notes, rows.memory)
