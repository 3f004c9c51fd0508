"""What a model makes of each column: how much it matters, and how the prediction moves with it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fastbp.base import randomness
from fastbp.base.samples import Floats
from fastbp.model.ensemble.table_model import TableModel
from fastbp.workflows.fitting.rows import Rows

MEMBERS = 2  # of each part, which are enough for a picture
ALL_ROWS, FEWEST_ROWS, MOST_ROWS = 10_000, 32, 400  # that are shuffled: in all, and for a column
MOST_COLUMNS = 300
STEPS, DATE_STEPS, MOST_CATEGORIES = 30, 150, 10  # dates need more, to show their seasons
ROWS_A_CURVE = 3000


class Effect(NamedTuple):
    column: int
    values: Floats  # that the column is set to in every row
    outputs: Floats  # values × outputs: the mean prediction
    seen: Floats  # the column's own values in those rows


def importances(model: TableModel, rows: Rows) -> Floats:
    """How far the prediction moves when a column is shuffled, as a share of the sum for all."""
    model, columns = _lighter(model), _likeliest_columns(model)
    x = rows.thinned(int(np.clip(ALL_ROWS // len(columns), FEWEST_ROWS, MOST_ROWS))).x
    order = randomness.permutation(randomness.stream(randomness.Purpose.ORDER, 0), len(x))
    before, moved = model.forward(x), np.zeros(len(model.columns))
    units = 1.0 if model.classes else np.where(rows.t.std(axis=0) > 0, rows.t.std(axis=0), 1)
    for some in np.array_split(columns, max(1, len(columns) * x.size // 2_000_000)):
        shuffled = np.tile(x, (len(some), 1, 1))
        shuffled[np.arange(len(some)), :, some] = x[order][:, some].T
        after = model.forward(shuffled.reshape(-1, x.shape[1])).reshape(len(some), *before.shape)
        moved[some] = np.sqrt(np.square((after - before) / units).mean(axis=(1, 2)))
    return moved / moved.sum() if moved.sum() > 0 else moved


def effect(model: TableModel, rows: Rows, column: int) -> Effect:
    """The partial dependence. Numbers run over all but the outermost hundredth at each end."""
    seen = rows.thinned(5000).x[:, column]
    steps = DATE_STEPS if model.columns[column].dates else STEPS
    if model.columns[column].categories:
        counts = np.bincount((seen := seen[seen >= 0]).astype(int), minlength=1)
        values = np.sort(np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]).astype(float)
    elif len(values := np.unique(seen := seen[~np.isnan(seen)])) > steps:
        values = np.linspace(np.quantile(seen, 0.01), np.quantile(seen, 0.99), steps)
    x = np.tile(rows.thinned(ROWS_A_CURVE // max(10, len(values))).x, (len(values), 1, 1))
    x[:, :, column] = values[:, None]
    outputs = _lighter(model).forward(x.reshape(-1, x.shape[2]))
    return Effect(column, values, outputs.reshape(*x.shape[:2], model.outputs).mean(axis=1), seen)


def _lighter(model: TableModel) -> TableModel:
    if len(model.parts) == 1 and model.parts[0].name == "own":
        return model
    parts = tuple(replace(part, members=part.members[:MEMBERS]) for part in model.parts)
    return replace(model, parts=parts)


def _likeliest_columns(model: TableModel) -> np.ndarray:
    """All of them; or of very many, those with the largest weights for their range."""
    part = model.parts[0]
    sizes = np.abs(part.members[0].layers[0].w).sum(axis=0) * part.encoding.inputs[:, 5]
    totals = np.bincount(part.encoding.columns, sizes, len(model.columns))
    return np.argsort(-totals * np.ptp(model.ranges, axis=1), kind="stable")[:MOST_COLUMNS]
