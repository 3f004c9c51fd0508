"""How far a mean over the test rows may lie from the mean over all rows that could come."""

import math
from collections.abc import Callable

import numpy as np

from fastbp.base.samples import Floats
from fastbp.workflows.fitting.rows import Rows

Z = 1.959964  # deviations that hold 95%
TIME_BLOCKS = 6

Interval = tuple[float, float]


def widest(rows: Rows, interval: Callable[[np.ndarray], Interval]) -> Interval:
    """`interval` takes clusters: a number for each row, which related rows share.

    Such rows say little more than one. They may be related by their group, or by their time.
    """
    found = [interval(np.arange(len(rows)) if rows.groups is None else rows.groups)]
    if rows.times is not None:
        ranks = np.searchsorted(np.sort(rows.times), rows.times)
        if len(np.unique(blocks := ranks * TIME_BLOCKS // len(rows))) > 1:
            found.append(interval(blocks))
    return min(low for low, _ in found), max(high for _, high in found)


def of_mean_loss(losses: Floats, clusters: np.ndarray, others: Floats | None = None) -> Interval:
    """The losses' mean is taken to follow a gamma distribution, which has their long upper tail.

    A test set may have missed the rare large losses. So the interval reaches at least as high as
    their mean together with `others`, the losses of other held-out rows, might be.
    """
    low, high = _gamma_interval(losses, clusters)
    if others is not None:
        both = np.concatenate([losses, others])
        high = max(high, _gamma_interval(both, np.arange(len(both)))[1])
    return low, high


def of_share(hits: np.ndarray, clusters: np.ndarray) -> Interval:
    """Wilson's interval, for as many independent rows as would vary this much."""
    share, (variance, count) = float(hits.mean()), _variance_of_mean(hits.astype(float), clusters)
    D = min(len(hits), share * (1 - share) / variance) if variance > 1e-20 else count
    z = _student(count)
    middle = (share + z * z / (2 * D)) / (1 + z * z / D)
    half = z * math.sqrt(share * (1 - share) / D + (z / (2 * D)) ** 2) / (1 + z * z / D)
    return min(share, max(0.0, middle - half)), max(share, min(1.0, middle + half))


def _gamma_interval(losses: Floats, clusters: np.ndarray) -> Interval:
    if not (mean := float(losses.mean())) > 0:
        return mean, mean
    variance, count = _variance_of_mean(losses / mean, clusters)
    # Squares of normal errors have a relative variance of 2, so a few that agree do so by luck.
    spread = math.sqrt(max(variance, 2 / len(losses)))
    # Wilson and Hilferty's cube gives a gamma's quantiles. Far out, an exponential takes over.
    ends = [(1 - spread**2 / 9 + sign * _student(count) * spread / 3) ** 3 for sign in (1, -1)]
    return min(mean, mean / ends[0]), mean / max(ends[1], math.exp(-5 * spread))


def _variance_of_mean(values: Floats, clusters: np.ndarray) -> tuple[float, int]:
    """With the number of clusters."""
    codes = np.unique(clusters, return_inverse=True)[1]
    sums = np.bincount(codes, values - values.mean())
    if (count := len(sums)) < 2:
        return 1.0, count
    return float(np.square(sums).sum()) * count / (count - 1) / len(values) ** 2, count


def _student(count: int) -> float:
    """Z, widened for a variance that was estimated from so few (Cornish and Fisher's series)."""
    freedom = max(1, count - 1)
    return Z + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3
