"""How far a new observation may lie from its prediction, learned from the held-out errors."""

import math
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines import elementary
from fastbp.model.ensemble import plain
from fastbp.model.ensemble.part import Part
from fastbp.model.ensemble.table_model import TableModel
from fastbp.workflows.fitting import splitting
from fastbp.workflows.fitting.inputs import Encoder, Style
from fastbp.workflows.fitting.intervals import Z
from fastbp.workflows.fitting.kinds import Kind
from fastbp.workflows.fitting.rows import Rows
from fastbp.workflows.fitting.trials import Trials, Wishes

COVERED = 0.95  # the share of the errors that lies within Z deviations
KIND = Kind(
    "deviation",
    Style(4, 100, 0.5, lookups=True),
    (16,),
    400,
    0.01,
    0.3,
    column_pull=0.1,
    logarithmic=True,
)
FOLDS, FEWEST_ROWS, MOST_ROWS = 4, 100, 20_000
WORTHWHILE = 0.97  # of the error that one deviation for all rows has
LITTLE_NOISE, ROWS_FOR_THE_MEAN = 0.01, 500  # the first is a share of the target's variance
ON_NEW_ROWS = 1.18  # the mean gains less there than on the training rows, by about this factor


def same_for_all(held_out: Rows, predictions: Floats) -> Part:
    return plain.constant("deviation", _covering(held_out, np.abs(predictions - held_out.t)))


def as_for_the_mean(model: TableModel, rows: Rows, predictions: Floats) -> Floats:
    """Each fold's predictions are one member's, and this brings their errors down to the mean's.

    With little noise the members err each in its own way, and their mean errs far less. How much
    less shows on the training rows. With more noise it hardly does, and those rows would mislead.
    """
    some = rows.thinned(ROWS_FOR_THE_MEAN)
    has_little_noise = rows.mean(np.square(predictions - rows.t)) < LITTLE_NOISE * rows.t.var(
        axis=0
    )
    if not has_little_noise.any():
        return predictions
    each = sum(
        part.share * np.array([replace(part, members=(m,)).predict(some.x) for m in part.members])
        for part in model.parts
    )
    of_one, of_mean = (np.square(y - some.t) for y in (each, np.mean(each, axis=0)))
    left = np.sqrt(some.mean(of_mean) / np.maximum(some.mean(of_one.mean(axis=0)), 1e-300))
    gain = has_little_noise * np.maximum(1 - ON_NEW_ROWS * left, 0)
    return predictions - gain * (predictions - rows.t)


def learned(held_out: Rows, predictions: Floats, wishes: Wishes, executor: Executor | None) -> Part:
    """Small networks learn where the errors are large. Their own held-out rows set the level."""
    rows = replace(held_out, t=np.abs(predictions - held_out.t), times=None).thinned(MOST_ROWS)
    errors, typical = rows.t, np.median(rows.t, axis=0)
    rows = replace(rows, t=errors + typical / 2)  # an error near 0 is luck, and no sign of safety
    splits = splitting.folds(rows, FOLDS, wishes.seed)
    if len(rows) < FEWEST_ROWS or len(splits) < FOLDS or not typical.all():
        return same_for_all(held_out, predictions)
    trials = Trials(Encoder(rows), None, splits, replace(wishes, epochs=None), executor)
    (trial,) = trials.plan([KIND])
    trials.train([trial], lambda share: None)

    logarithms = elementary.log(rows.t)

    def error(stop: int) -> float:
        missed = elementary.log(trial.held_out(stop)[0]) - logarithms
        return float((missed.var(axis=0) / (logarithms.var(axis=0) + 1e-12)).mean())

    stop = min(range(trial.stops_reached), key=error)
    if not error(stop) < WORTHWHILE:
        return same_for_all(held_out, predictions)
    sizes, scale = trial.held_out(stop)
    assert scale and scale.ceiling is not None
    level = elementary.log(_covering(rows, errors / sizes))
    return trial.part(
        stop, replace(scale, shift=scale.shift + level, ceiling=scale.ceiling + level)
    )


def _covering(rows: Rows, errors: Floats) -> Floats:
    """For each target, the deviation whose interval would have covered enough of these errors."""
    D = len(errors)
    independent = D if rows.groups is None else len(np.unique(rows.groups))
    share = min(1.0, COVERED * (independent + 1) / independent)
    if share == 1:  # too few to count off, so they are taken to be normal
        widening = math.sqrt(1 + 3 / independent)
        return widening * np.sqrt(rows.mean(np.square(errors)))
    weight = np.ones(D) if rows.weight is None else rows.weight
    found = []
    for values in errors.T:
        order = np.argsort(values, kind="stable")
        reached = np.cumsum(weight[order])
        found.append(values[order[min(D - 1, np.searchsorted(reached, share * reached[-1]))]])
    return np.array(found) / Z
