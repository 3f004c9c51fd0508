"""The units in which networks learn a table's targets: standardized, or their logarithms."""

from dataclasses import replace

import numpy as np

from fastbp.base.samples import LARGEST, Floats, with_mean_one
from fastbp.engines import elementary
from fastbp.model.ensemble.part import TargetScale
from fastbp.model.scaling import Scaling
from fastbp.workflows.fitting.rows import Rows

LONG_TAIL = 2.5  # the top percentiles lie this many times further from the median than the bottom
LARGEST_FALL = 0.7  # of a logarithm, in making up for its bias


def has_long_tail(t: Floats) -> np.ndarray:
    """For each target, whether it is never negative and reaches far up, as prices and counts do."""
    low, median, high = np.quantile(t, [0.02, 0.5, 0.98], axis=0)
    return (t.min(axis=0) >= 0) & (high - median > LONG_TAIL * (median - low)) & (low < high / 3)


def standardized(rows: Rows) -> TargetScale:
    return TargetScale(*_mean_and_deviation(rows, rows.t))


def logarithmic(rows: Rows) -> TargetScale:
    """Of targets that are never negative. An offset gives 0 a logarithm."""
    offset = np.array([0.0 if t.min() > 0 else np.quantile(t[t > 0], 0.25) for t in rows.t.T])
    logarithms = elementary.log(rows.t + offset)
    return TargetScale(*_mean_and_deviation(rows, logarithms), logarithms.max(axis=0) + 0.5, offset)


def to_outputs(scale: TargetScale | None, t: Floats) -> Floats:
    """What a network is trained to give for these targets."""
    if scale is None:
        return t
    if scale.offset is not None:
        t = elementary.log(
            np.maximum(t + scale.offset, elementary.exp(scale.shift - 9 * scale.scale))
        )
    return (t - scale.shift) / np.where(scale.scale > 0, scale.scale, 1.0)


def unbiased(scale: TargetScale | None, outputs: Floats, rows: Rows) -> TargetScale | None:
    """A mean logarithm stands for a value below the mean. This makes up for it, on these rows."""
    if scale is None or scale.offset is None:
        return scale
    wanted, given = (rows.mean(t + scale.offset) for t in (rows.t, scale.to_targets(outputs)))
    rise = elementary.log(np.clip(wanted / given, 0.05, 20))
    if rows.times is not None:  # that later rows lie higher or lower is news, and not a bias
        rise -= scale.scale * rows.mean(to_outputs(scale, rows.t) - outputs)
    return replace(scale, shift=scale.shift + np.maximum(rise, -LARGEST_FALL))


def floor(t: Floats) -> Floats | None:
    """Targets that crowd against 0 are never predicted below it. Others may go on falling."""
    least = t.min(axis=0)
    crowded = has_long_tail(t) | ((least == 0) & ((t == 0).sum(axis=0) > max(2, len(t) / 20)))
    return np.where(crowded, least / 2, -LARGEST) if crowded.any() else None


def _mean_and_deviation(rows: Rows, values: Floats) -> tuple[Floats, Floats]:
    weight = None if rows.weight is None else with_mean_one(rows.weight)
    measured = Scaling.measure(values, values, weight=weight)
    return measured.t_shift, np.where(np.ptp(values, axis=0) > 0, measured.t_scale, 0.0)
