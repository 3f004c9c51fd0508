"""Simple ways to predict, which a model has to beat. Each sees the training rows only."""

import math

import numpy as np

from fastbp.base.samples import Floats
from fastbp.training.settings import Settings
from fastbp.training.single import train
from fastbp.workflows.fitting import linear, splitting
from fastbp.workflows.fitting.inputs import Encoder
from fastbp.workflows.fitting.rows import Rows

LOGISTIC_STEPS, LOGISTIC_BATCH, LOGISTIC_ETA = 2000, 64, 0.03
SEASONS = {"last_week": 7.0, "last_year": 365.2425}  # in days
MOST_SERIES_COLUMNS, COLUMNS_TRIED = 3, 20
WORTHWHILE = 0.9  # of the squared error, for one more column to tell the series apart


def of_numbers(training: Rows, test: Rows) -> dict[str, Floats]:
    found = {
        "mean": np.broadcast_to(training.t.mean(axis=0), test.t.shape),
        "linear": linear.baseline(Encoder(training).straight(), training, test.x),
    }
    if training.times is None or test.times is None:
        return found
    training = training.take(~np.isnan(training.times))
    assert training.times is not None
    series, times = _series_columns(training), np.unique(training.times)
    found["last"] = _earlier(training, test, series, np.full(len(test), times[-1]))
    step = np.median(np.diff(times)) if len(times) > 1 else np.inf
    for name, period in SEASONS.items() if training.are_dated else ():
        if 3 * step < period <= np.ptp(times):
            periods = np.ceil(
                (np.nan_to_num(test.times, nan=times[-1]) - times[-1] - step / 2) / period
            )
            back = np.maximum(periods, 1) * period
            back = back.round() if step < 7 else back  # which keeps the time of day
            found[name] = _earlier(training, test, series, test.times - back + step / 2)
    return found


def logistic(training: Rows, test: Rows, like: Settings) -> Floats:
    """The probabilities of a network with no hidden layer, under a light penalty."""
    encoding = Encoder(training).straight()
    rows = training.thinned(max(1000, linear.MOST_VALUES // (len(encoding) + training.outputs)))
    epochs = math.ceil(LOGISTIC_STEPS / math.ceil(len(rows) / LOGISTIC_BATCH))
    run = train(
        encoding.apply(rows.x), rows.wanted, layers=(), output="softmax", optimizer="adam",
        eta=LOGISTIC_ETA, lam=0.5 / len(rows), batch_size=LOGISTIC_BATCH, epochs=epochs,
        schedule="cosine", scale=False, record_every=epochs, engine=like.engine, dtype=like.dtype,
        threads=1,
    )  # fmt: skip
    size = max(1, linear.MOST_VALUES // len(encoding))
    blocks = (encoding.apply(test.x[k : k + size]) for k in range(0, len(test), size))
    return np.concatenate([run.last.forward(x) for x in blocks])


def _series_columns(rows: Rows) -> list[int]:
    """Where rows share their times, the columns that tell their series apart, such as the shop.

    They are the ones that best carry the earlier training rows on to the later ones.
    """
    assert rows.times is not None
    if len(np.unique(rows.times)) == len(rows) and not any(c.categories for c in rows.columns):
        return []
    earlier, later = map(rows.take, splitting.validation_split(rows, splitting.TEST_SHARE, 0))
    discrete = [
        c
        for c, column in enumerate(rows.columns)
        if not column.dates and not (rows.x[:, c] % 1 > 0).any()
    ][:COLUMNS_TRIED]

    def error(columns: list[int]) -> float:
        latest = _earlier(earlier, later, columns, np.full(len(later), np.inf))
        return float(np.square(latest - later.t).mean())

    chosen: list[int] = []
    for _ in range(min(MOST_SERIES_COLUMNS, len(discrete))):
        best = min(([*chosen, c] for c in discrete if c not in chosen), key=error)
        if not error(best) < WORTHWHILE * error(chosen):
            break
        chosen = best
    return chosen


def _earlier(training: Rows, test: Rows, series: list[int], times: Floats) -> Floats:
    """Each test row's own series' latest target up to these times, or the mean if it has several.

    A row whose series has none that early gets that of all series together.
    """
    assert training.times is not None
    ids = np.zeros(len(training) + len(test), int)
    for c in series:
        codes = np.unique(np.append(training.x[:, c], test.x[:, c]), return_inverse=True)[1]
        ids = np.unique(ids * (codes.max() + 1) + codes, return_inverse=True)[1]
    known, ranks = np.unique(training.times, return_inverse=True)
    cells, places = np.unique(ids[: len(training)] * len(known) + ranks, return_inverse=True)
    means = np.column_stack([np.bincount(places, t) / np.bincount(places) for t in training.t.T])
    own, latest = ids[len(training) :], np.maximum(np.searchsorted(known, times, "right") - 1, 0)
    found = np.maximum(np.searchsorted(cells, own * len(known) + latest, "right") - 1, 0)
    if not series:
        return means[found]
    is_own = (cells[found] // len(known) == own)[:, None]
    return np.where(is_own, means[found], _earlier(training, test, [], times))
