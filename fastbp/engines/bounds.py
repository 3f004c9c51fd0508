"""Whether all inputs lie within bounds. In NumPy that would take longer than predicting does."""

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines.architecture import as_matrix
from fastbp.engines.compiler import njit
from fastbp.engines.compiler.jit import Kernel
from fastbp.engines.compiler.lane_arrays import tile
from fastbp.engines.primitives import Number, at_least, at_most

NO_BOUNDS = np.empty((2, 0))
WIDTH = 16  # values at once


@njit
def distance(value: Number, low: Number, high: Number) -> Number:
    """How far the value lies outside its bounds; NaN for a NaN."""
    return abs(value - at_most(at_least(value, low), high))


@njit
def within(x: Floats, bounds: Floats) -> bool:
    """The two rows of `bounds`, the lower and the upper ones, repeat along all of x's values."""
    period = bounds.shape[1]
    if period == 0:
        return True
    values, distances = as_matrix(x, 1, x.size), 0.0
    total = 0.0 * tile(bounds, 0, 0, 1, 1)  # one lane, so that `+=` adds up those of `distances`
    for first in range(0, x.size, period):
        count = min(period, x.size - first)
        for i in range(0, count - WIDTH + 1, WIDTH):
            low, high = tile(bounds, 0, i, 1, WIDTH), tile(bounds, 1, i, 1, WIDTH)
            distances = distances + distance(tile(values, 0, first + i, 1, WIDTH), low, high)
        for i in range(count - count % WIDTH, count):
            total += distance(values[0, first + i], bounds[0, i], bounds[1, i])
    total += distances
    return float(total) == 0


@Kernel
def all_within(x: Floats, bounds: Floats) -> bool:
    return within(x, bounds)
