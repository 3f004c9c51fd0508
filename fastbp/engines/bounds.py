"""Whether all inputs lie within bounds. In NumPy that would take longer than predicting does."""

import numpy as np

from fastbp.base.samples import Floats
from fastbp.engines.compiler import njit
from fastbp.engines.compiler.jit import Kernel

NO_BOUNDS = np.empty((2, 0))


@njit
def within(x: Floats, bounds: Floats) -> bool:
    """x is flat. The two rows of `bounds`, the lower and the upper ones, repeat along it."""
    low, high, inside = bounds[0], bounds[1], True
    while len(x) and len(low):
        part, x = x[: len(low)], x[len(low) :]
        for i in range(len(part)):
            inside &= (low[i] <= part[i]) & (part[i] <= high[i])
    return inside


@Kernel
def all_within(x: Floats, bounds: Floats) -> bool:
    return within(x, bounds)
