"""Targets that are slips of the pen: far from all others, with nothing in the inputs to say why.

Under a squared error one of them would bend the whole model, so training leaves them out.
"""

import math

import numpy as np

from fastbp.base.samples import Floats
from fastbp.workflows.fitting import target_scales
from fastbp.workflows.fitting.rows import Rows

FEWEST_ROWS, MOST_WILD = 20, 0.02  # as a share of the rows
GAP, GAP_IN_A_LONG_TAIL = 4, 10  # how many times further out they lie than the next row
FAR_FROM_PREDICTION = 2.5  # deviations of the target
CHANCE = 0.01


def by_size(rows: Rows) -> np.ndarray:
    """Which rows have a wild target, judged by its distance from the median."""
    if rows.classes or len(rows) < FEWEST_ROWS:
        return np.zeros(len(rows), bool)
    return _unexplained(rows, np.abs(rows.t - np.median(rows.t, axis=0)), 0.0)


def by_error(rows: Rows, predictions: Floats) -> np.ndarray:
    """The same for held-out rows whose target is of a usual size, and still far off."""
    if rows.classes or len(rows) < FEWEST_ROWS:
        return np.zeros(len(rows), bool)
    return _unexplained(rows, np.abs(rows.t - predictions), FAR_FROM_PREDICTION)


def beyond_a_gap(distances: Floats, ratio: float, most: int) -> np.ndarray:
    """Up to `most` rows that lie `ratio` times further out than all the others."""
    largest = np.sort(np.partition(distances, -most - 1)[-most - 1 :])
    gaps = np.flatnonzero((largest[1:] > ratio * largest[:-1]) & (largest[:-1] > 0))
    return distances > (largest[gaps[0]] if len(gaps) else np.inf)


def _unexplained(rows: Rows, distances: Floats, least: float) -> np.ndarray:
    found, most = np.zeros(len(rows), bool), math.ceil(MOST_WILD * len(rows))
    for t, distance in zip(rows.t.T, distances.T, strict=True):
        far = beyond_a_gap(distance, GAP, most)
        if far.any() and target_scales.has_long_tail(t[~far]):
            far = beyond_a_gap(distance, GAP_IN_A_LONG_TAIL, most)
        if far.any() and least:
            far &= distance > least * t[~far].std()
        if far.any() and not _is_explained(rows, far):
            found |= far
    return found


def _is_explained(rows: Rows, far: np.ndarray) -> bool:
    """Whether in some column these rows stand apart as well, or closer together than by chance."""
    count = len(np.unique(np.nan_to_num(rows.x[far]), axis=0))
    for field, values in zip(rows.fields, rows.x.T, strict=True):
        values = np.nan_to_num(values, nan=np.fmin.reduce(values, initial=0) - 1)
        among = np.mean((values >= values[far].min()) & (values <= values[far].max()))
        if len(rows.fields) * count * among ** (count - 1) < CHANCE:
            return True
        distances = np.abs(values - np.median(values))
        if not field.categories and distances[far].min() > 1.5 * distances[~far].max() > 0:
            return True
    return False
