"""Standardizing the data for training, and folding that into the finished weights."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastbp.base.samples import Floats, Samples, by_column, column_ranges
from fastbp.engines.weights import join, split

# Values that differ by no more than this share of their size differ by round-off alone.
ROUND_OFF = 8 * np.finfo(np.float64).eps


@dataclass(frozen=True, eq=False)
class Scaling:
    """Training sees (x − x_shift) / x_scale and (t − t_shift) / t_scale."""

    x_shift: Floats
    x_scale: Floats
    t_shift: float
    t_scale: float

    @classmethod
    def measure(cls, samples: Samples, output: str) -> "Scaling":
        x_shift, x_scale = _mean_and_deviation(samples.x)
        (t_shift,), (t_scale,) = _mean_and_deviation(samples.t[:, None])
        if output == "relu":  # relu commutes with a positive factor, but not with a shift
            t_shift, t_scale = 0.0, np.hypot(t_shift, t_scale)
        # A constant has no deviation. Its own size keeps the folded weights in proportion to it.
        x_scale = np.where(x_scale > 0, x_scale, np.maximum(np.abs(x_shift), 1.0))
        return cls(x_shift, x_scale, float(t_shift), float(t_scale or abs(t_shift) or 1.0))

    def standardize(self, samples: Samples) -> Samples:
        x = samples.x - self.x_shift
        x /= self.x_scale
        return Samples(x, (samples.t - self.t_shift) / self.t_scale)

    def fold(self, theta: Floats) -> Floats:
        """Weights for standardized data, turned into the same function of raw data."""
        w1, b2, w2, b3 = split(theta, len(self.x_scale))
        w1 = w1 / self.x_scale
        b2 = b2 - (w1 * self.x_shift).sum(axis=1)
        return join(w1, b2, w2 * self.t_scale, b3 * self.t_scale + self.t_shift)

    def unfold(self, theta: Floats) -> Floats:
        """The inverse of `fold`."""
        w1, b2, w2, b3 = split(theta, len(self.x_scale))
        b2 = b2 + (w1 * self.x_shift).sum(axis=1)
        return join(w1 * self.x_scale, b2, w2 / self.t_scale, (b3 - self.t_shift) / self.t_scale)


def varies(low: Floats, high: Floats) -> NDArray[np.bool_]:
    """Whether a column with these extremes is more than a constant."""
    return high - low > ROUND_OFF * np.maximum(np.abs(low), np.abs(high))


def _mean_and_deviation(x: Floats) -> tuple[Floats, Floats]:
    """Of each column; a constant column has a deviation of exactly 0."""
    low, high = column_ranges(x).T
    varying = varies(low, high)
    # On [0, 1] no square overflows or vanishes, and a large offset costs no digits.
    span = np.where(varying, high - low, 1.0)
    unit = x - low
    unit /= span
    mean = by_column(np.add, unit) / len(x)
    unit -= mean
    deviation = np.sqrt(by_column(np.add, np.square(unit, out=unit)) / len(x))
    return low + mean * span, np.where(varying, deviation * span, 0.0)
