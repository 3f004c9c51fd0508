"""Standardizing the data for training, and folding that into the finished weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbp.base.blockwise import Blockwise, numpy_rows
from fastbp.base.samples import Floats, by_column, column_ranges, side_by_side
from fastbp.engines.architecture import Architecture

# Values that differ by no more than this share of their size differ by round-off alone.
ROUND_OFF = 8 * np.finfo(np.float64).eps
SAMPLED_ROWS = 1000  # enough for a first guess at a mean


@dataclass(frozen=True, eq=False)
class Scaling:
    """Training sees (x − x_shift) / x_scale and (t − t_shift) / t_scale, column by column."""

    x_shift: Floats
    x_scale: Floats
    t_shift: Floats
    t_scale: Floats

    @classmethod
    def measure(
        cls, x: Floats, t: Floats, output: str = "linear", weight: Floats | None = None,
        ranges: Floats | None = None, pool: Blockwise | None = None,
    ) -> "Scaling":  # fmt: skip
        """`weight` has a mean of 1. `ranges` are those of x, if they are already known."""
        x_shift, x_scale = _mean_and_deviation(x, weight, ranges, pool)
        t = t.reshape(len(t), -1)
        t_shift, t_scale = np.zeros(t.shape[1]), np.ones(t.shape[1])  # probabilities stay as given
        if output == "linear":
            t_shift, t_scale = _mean_and_deviation(t, weight)
        elif output == "relu":  # relu commutes with a positive factor, but not with a shift
            t_scale = np.hypot(*_mean_and_deviation(t, weight))
        # A constant has no deviation. Its own size keeps the folded weights in proportion to it.
        x_scale = np.where(x_scale > 0, x_scale, np.maximum(np.abs(x_shift), 1.0))
        t_scale = np.where(t_scale > 0, t_scale, np.where(t_shift != 0, np.abs(t_shift), 1.0))
        return cls(x_shift, x_scale, t_shift, t_scale)

    def inputs(self, x: Floats, dtype: Any = np.float64, pool: Blockwise | None = None) -> Floats:
        return _standardized(x, self.x_shift, self.x_scale, dtype, pool)

    def targets(self, t: Floats, dtype: Any = np.float64) -> Floats:
        return _standardized(t, self.t_shift, self.t_scale, dtype)

    def fold(self, architecture: Architecture, theta: Floats) -> Floats:
        """Weights for standardized data, turned into the same function of raw data."""
        theta = theta.astype(np.float64)
        layers = architecture.split(theta)
        w, b = layers[0]
        w /= self.x_scale
        b -= (w * self.x_shift).sum(axis=1)
        w, b = layers[-1]
        w *= self.t_scale[:, None]
        b[:] = b * self.t_scale + self.t_shift
        return theta

    def unfold(self, architecture: Architecture, theta: Floats) -> Floats:
        """The inverse of `fold`."""
        theta = theta.copy()
        layers = architecture.split(theta)
        w, b = layers[0]
        b += (w * self.x_shift).sum(axis=1)
        w *= self.x_scale
        w, b = layers[-1]
        w /= self.t_scale[:, None]
        b[:] = (b - self.t_shift) / self.t_scale
        return theta


def varies(low: Floats, high: Floats) -> NDArray[np.bool_]:
    """Whether a column with these extremes is more than a constant."""
    return high - low > ROUND_OFF * np.maximum(np.abs(low), np.abs(high))


def _standardized(
    values: Floats, shift: Floats, scale: Floats, dtype: Any, pool: Blockwise | None = None
) -> Floats:
    """In float64 until the end, so that a large offset costs no digits."""
    x = values.reshape(len(values), len(shift))
    result = np.empty(x.shape, dtype)

    def fill(rows: slice) -> None:
        for part, out in zip(side_by_side(x[rows]), side_by_side(result[rows]), strict=True):
            shifts, scales = np.tile([shift, scale], part.shape[1] // len(shift))
            shifted = np.subtract(part, shifts, out=out if out.dtype == np.float64 else None)
            np.divide(shifted, scales, out=out)

    (pool or Blockwise(1)).each(fill, len(x), numpy_rows(x))
    return result.reshape(values.shape)


def _mean_and_deviation(
    x: Floats, weight: Floats | None, ranges: Floats | None = None, pool: Blockwise | None = None
) -> tuple[Floats, Floats]:
    """Of each column, in one pass; a constant column has a deviation of exactly 0."""
    low, high = (column_ranges(x) if ranges is None else ranges).T
    varying = varies(low, high)
    # Measured from a guess at the mean, as shares of the span, no square overflows or vanishes,
    # and a large offset costs no digits.
    span = np.where(varying, high - low, 1.0)
    sampled = slice(None, None, 1 + len(x) // SAMPLED_ROWS)
    sampled_weight = None if weight is None else weight[sampled] + 1e-9  # never all 0
    guess = low + np.average(x[sampled] - low, axis=0, weights=sampled_weight)

    def sums(rows: slice) -> Floats:
        shares = _standardized(x[rows], guess, span, np.float64)
        terms = shares if weight is None else shares * weight[rows, None]
        total = by_column(np.add, terms)
        return np.array([total, by_column(np.add, np.multiply(terms, shares, out=terms))])

    mean, square = (pool or Blockwise(1)).mean(sums, len(x), numpy_rows(x))
    deviation = np.sqrt(np.maximum(square - mean * mean, 0.0))
    return guess + mean * span, np.where(varying, deviation * span, 0.0)
