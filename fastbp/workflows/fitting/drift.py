"""Whether the target changes with time in a way that all groups share, as prices do in a market.

If it does, a model that has seen other groups on the same days knows more than a forecast can.
"""

import math
from dataclasses import replace

import numpy as np

from fastbp.base.samples import Floats
from fastbp.workflows.fitting import linear
from fastbp.workflows.fitting.inputs import Encoder
from fastbp.workflows.fitting.rows import Rows

COMPARED_ROWS = 10_000
SURE = 3.0  # standard errors


def is_shared(rows: Rows) -> bool:
    """Strong inputs can hide it in the target, and inputs that drift can hide it in the residuals.

    So both are looked at.
    """
    rows = rows.thinned(COMPARED_ROWS)
    assert rows.times is not None and rows.groups is not None
    ranks = np.searchsorted(np.sort(rows.times), rows.times)
    periods = ranks * math.isqrt(len(rows)) // len(rows)
    unweighted = replace(rows, weight=None)
    line = linear.baseline(Encoder(unweighted).straight(), unweighted, rows.x)
    return any(
        _agreement(values, periods, rows.groups) > SURE
        for deviations in (rows.wanted - rows.wanted.mean(axis=0), rows.wanted - line)
        for values in deviations.T
    )


def _agreement(values: Floats, periods: np.ndarray, groups: np.ndarray) -> float:
    """The sum of products between different groups in the same period, in its standard errors."""
    count = groups.max() + 1
    cells, places = np.unique(periods * count + groups, return_inverse=True)
    sums = np.bincount(places, values / (np.abs(values).max() or 1))
    first, second, fourth = (np.bincount(cells // count, sums**power) for power in (1, 2, 4))
    variance = 2 * (second**2 - fourth).sum()
    return float((first**2 - second).sum() / math.sqrt(variance)) if variance > 0 else 0.0
