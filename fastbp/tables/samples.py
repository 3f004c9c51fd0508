"""A table as the samples of one plain network: its complete rows, with categories as 0 and 1."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fastbp.base import limits
from fastbp.base.errors import Question
from fastbp.base.samples import Samples
from fastbp.tables import dataset, roles
from fastbp.tables.columns import Column, input_names, one_hot_inputs, with_seen_categories
from fastbp.tables.dataset import Dataset
from fastbp.tables.table import Table

MOST_CATEGORIES = 50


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

    The target defaults to the last column, and the inputs to all others that a plain network can
    take. `categorical` columns are one-hot encoded even if they hold numbers.
    """
    targets = roles.target_positions(table, target)
    chosen = roles.assign(table, targets, inputs, None, categorical, _unless_of_dates)
    forced = {table.position(name, "--categorical") for name in categorical or ()}
    for k, column in list(chosen.inputs.items()):
        if not (inputs or k in forced) and (why := _why_unfit(table, k, column)):
            chosen.ignored[k] = why
            del chosen.inputs[k]
    data = dataset.for_training(table, chosen, "numbers")
    data.notes += roles.describe_ignored(table, chosen)
    keep = data.usable(data.gaps(data.columns))
    # A category that only skipped rows have would get weights that were never trained.
    columns = data.columns if keep.all() else with_seen_categories(data.columns, data.x[keep])
    return _as_samples(data, keep, columns, data.memory())


def matching_samples(table: Table, columns: Sequence[Column], target: str) -> TableData:
    """The complete rows of a validation or test table, encoded as the training table was."""
    data = dataset.matching(table, columns, [target], require_targets=True)
    return _as_samples(data, data.usable(data.gaps(columns)), tuple(columns), {})


def _unless_of_dates(question: Question) -> None:
    """Dates are left out, so it does not matter which they are."""
    if not any("--date" in answer.options for answer in question.answers):
        raise question


def _why_unfit(table: Table, k: int, column: Column) -> str | None:
    """A plain network has no encodings, and each gap costs it a row."""
    if column.dates:
        return "a plain network takes no dates"
    values = table.read(k, column)[1]
    filled = len(values) - np.count_nonzero(np.isnan(values))
    if 2 * filled < len(values):
        return "it is mostly empty"
    has_many = len(column.categories) > min(MOST_CATEGORIES, 2 * filled / 3)
    return "it has too many different values" if has_many else None


def _as_samples(
    data: Dataset, keep: np.ndarray, columns: tuple[Column, ...], memory: dict[str, Any]
) -> TableData:
    assert data.t is not None
    limits.require_at_most("inputs", len(input_names(columns)), limits.INPUTS)
    x, t = data.x_for(columns), data.t[:, 0] if len(data.targets) == 1 else data.t
    if not keep.all():
        x, t = x.compress(keep, axis=0), t[keep]
    samples = Samples(one_hot_inputs(x, columns), t)
    return TableData(samples, columns, data.targets[0], data.notes, memory)
