"""Least squares: the trend that a model follows past its training ranges, and a baseline."""

import numpy as np

from fastbp.base.samples import Floats
from fastbp.model.ensemble.encoding import Encoding, Input, Rule
from fastbp.model.ensemble.part import Part
from fastbp.model.network import Network
from fastbp.training.methods.lm.blas import one_blas_thread
from fastbp.workflows.fitting.inputs import MARGIN, Encoder
from fastbp.workflows.fitting.rows import Rows

MOST_VALUES, MOST_INPUTS = 4_000_000, 1500  # of the matrix that is solved
RIDGE = 1e-3  # keeps columns that say the same from cancelling with large slopes
SURE = 3.0  # standard errors, below which a slope counts as none


def trend(encoder: Encoder) -> Part | None:
    """Each column's effect is fitted as two straight pieces, and each piece goes on outwards.

    It goes on for twice the range of the middle half of the rows, and then stands still.
    """
    pieces, beyond = [], []
    for c in (c for c in encoder.numeric if len(encoder.distinct[c]) > 2):
        (low, high), values = encoder.rows.ranges[c], encoder.sorted[c]
        lower, median, upper = (values[len(values) * n // 4] for n in (1, 2, 3))
        middle, reach = median if low < median < high else (low + high) / 2, 2 * (upper - lower)
        pieces += [
            Input(Rule.RAMP, c, low, middle, middle),
            Input(Rule.RAMP, c, middle, high, middle),
        ]
        start, end = low - MARGIN * (high - low), high + MARGIN * (high - low)
        beyond += [
            Input(Rule.RAMP, c, start - reach, start, start),
            Input(Rule.RAMP, c, end, end + reach, end),
        ]
    others = [each for c in encoder.numeric for each in encoder.cycles(c)]
    others += [encoder.line(c) for c in encoder.numeric if len(encoder.distinct[c]) <= 2]
    encoding = Encoding.of([*pieces, *others, *encoder.for_categories_and_gaps()])
    if not pieces or len(encoding) > min(MOST_INPUTS, len(encoder.rows) - 3):
        return None
    rows = encoder.rows.thinned(MOST_VALUES // len(encoding))
    x, _, units = _standardized(rows, encoding.apply(rows.x))
    t = _standardized(rows, rows.t, scaled=False)[0]
    with one_blas_thread:
        products = x.T @ x
        inverse = np.linalg.inv(products + RIDGE * len(x) * np.eye(len(products)))
        slopes = inverse @ (x.T @ t)
        noise = np.square(t - x @ slopes).sum(axis=0) / max(1, len(x) - len(products) - 1)
        variances = (inverse @ products * inverse).sum(axis=1)[:, None] * noise
    slopes = (np.where(slopes**2 > SURE**2 * variances, slopes, 0) / units[:, None])[: len(pieces)]
    if not len(kept := np.flatnonzero(slopes.any(axis=1))):
        return None
    line = Network.from_layers([(slopes[kept].T, np.zeros(rows.outputs))])
    return Part("trend", Encoding.of([beyond[k] for k in kept]), (line,))


def baseline(encoding: Encoding, rows: Rows, x_test: Floats) -> Floats:
    """The predictions of a straight line that is fitted to the rows."""
    rows = rows.thinned(max(1000, MOST_VALUES // len(encoding)))
    x, means, units = _standardized(rows, encoding.apply(rows.x))
    t, t_means, _ = _standardized(rows, rows.t, scaled=False)
    with one_blas_thread:
        if len(x) < 2 * len(encoding):  # so few rows need a penalty, and are the smaller side
            slopes = x.T @ np.linalg.solve(x @ x.T + 0.1 * len(x) * np.eye(len(x)), t)
        else:
            slopes = np.linalg.lstsq(x.T @ x, x.T @ t, rcond=1e-12)[0]
    w = slopes.T / units
    line = Network.from_layers([(w, t_means - (w * means).sum(axis=1))])
    size = max(1, MOST_VALUES // len(encoding))
    part = Part("line", encoding, (line,))
    return np.concatenate([part.predict(x_test[k : k + size]) for k in range(0, len(x_test), size)])


def _standardized(rows: Rows, values: Floats, scaled: bool = True) -> tuple[Floats, Floats, Floats]:
    """Centred, scaled and weighted for least squares; with the means and the units."""
    means = rows.mean(values)
    values = values - means
    if rows.weight is not None:
        values *= np.sqrt(rows.weight / rows.weight.mean())[:, None]
    units = np.sqrt(np.square(values).mean(axis=0)) if scaled else np.ones(values.shape[1])
    units = np.where(units > 1e-14 * np.abs(means), units, np.inf)
    return values / units if scaled else values, means, units
