"""Whether all inputs lie within bounds. In NumPy that would take longer than predicting does."""

from fastbp.base.samples import Floats
from fastbp.engines.compiler.jit import Kernel


@Kernel
def all_within(x: Floats, bounds: Floats) -> bool:
    """x is flat. The two rows of `bounds`, the lower and the upper ones, repeat along it."""
    low, high, inside = bounds[0], bounds[1], True
    for first in range(0, len(x), len(low)):
        part = x[first : first + len(low)]
        for i in range(len(part)):
            inside &= (low[i] <= part[i]) & (part[i] <= high[i])
    return inside
