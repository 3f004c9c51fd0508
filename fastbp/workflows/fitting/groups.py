"""Finding, by measuring, a column whose values are individuals: animals, shops or machines.

A model that has seen other rows of the same individual errs far less than on a new one. Names are
no guide to such columns. So a quick model predicts each value's rows from those of other values,
and we see how much of its error the value's own other rows would have removed.
"""

import calendar
import re
from dataclasses import replace

import numpy as np

from fastbp.base import randomness
from fastbp.base.samples import GOLDEN_RATIO, Floats
from fastbp.tables.columns import ID_NAME, Column
from fastbp.tables.rules import EXACT_UP_TO
from fastbp.training.methods.lm.blas import one_blas_thread
from fastbp.workflows.fitting import linear
from fastbp.workflows.fitting.inputs import Encoder, Style
from fastbp.workflows.fitting.rows import Rows

# The RMSE on new values, over that on known ones. Less will do if the name speaks of individuals.
MUCH_LARGER, LARGER = 1.3, 1.1
WORTH_A_LOOK = 1.15  # the same, as a straight line shows it
# With fewer values, such as grades or regions, a column is a closed list that no new value joins,
# unless its name speaks of individuals.
FEWEST_VALUES, FEWEST_INDIVIDUALS, FEWEST_ROWS = 10, 5, 30
# A column of numbers is a quantity if, as one, it leaves only this share of the squared error.
AS_A_QUANTITY = 0.7
LOOKS = 2  # the candidates that each of two rough measures hands on to the quick model
ROWS, VALUES, INPUTS, UNITS, FOLDS, OUTPUTS = 3000, 300, 150, 150, 5, 8  # of the quick model
PENALTIES = (0.003, 0.3)  # for each row
_INDIVIDUAL = re.compile(
    r"(patient|subject|subj|participant|person|individual|customer|client|user|student|household"
    r"|respondent|employee|player|donor|animal|specimen|speaker|session|serial|batch|lot)"
    r"[ _.-]?(id|no\.?|nr\.?|num|number|code|key|name|#)?",
    re.IGNORECASE,
)
MONTHS = [name.lower() for name in calendar.month_abbr[1:]]


def find(rows: Rows) -> int | None:
    """The column on whose new values the error would be largest, if it is much larger."""
    if rows.groups is not None:  # a row's twin would flatter every column
        rows = rows.take(np.sort(np.unique(rows.groups, return_index=True)[1]))
    if len(rows) < FEWEST_ROWS:
        return None
    values = {c: codes for c in range(len(rows.columns)) if (codes := _values(rows, c)) is not None}
    if not values:
        return None
    rows = _with_plain_targets(rows)
    if not rows.t.any():
        return None
    named = [c for c in values if _is_named(rows.columns[c])][:LOOKS]
    ratios = {c: _ratio(rows, c, values[c]) for c in {*named, *_worth_a_look(rows, values)}}
    found = [c for c in sorted(ratios) if ratios[c] >= (LARGER if c in named else MUCH_LARGER)]
    # A number that is constant for each individual, such as an age, marks them as well as an id.
    labels = [c for c in found if c in named or rows.columns[c].categories]
    return max(labels or found, key=ratios.__getitem__, default=None)


def numbered(values: Floats) -> np.ndarray:
    """0, 1, 2, … for the different values. Each gap gets a number of its own."""
    return np.unique(values, return_inverse=True, equal_nan=False)[1]


def _is_named(column: Column) -> bool:
    return bool(ID_NAME.fullmatch(column.name) or _INDIVIDUAL.fullmatch(column.name))


def _values(rows: Rows, c: int) -> np.ndarray | None:
    """A number for each value, if the column has enough of them, and enough that recur."""
    column, values = rows.columns[c], rows.x[:, c]
    if column.dates or column.is_duration or (values[:ROWS] % 1 > 0).any():
        return None
    if (values % 1 > 0).any() or (np.abs(values) >= EXACT_UP_TO).any():
        return None
    if column.categories and all(name[:3].lower() in MONTHS for name in column.categories):
        return None
    sizes = np.bincount(codes := numbered(values))
    fewest = FEWEST_INDIVIDUALS if _is_named(column) else FEWEST_VALUES
    return codes if np.count_nonzero(sizes > 1) >= fewest and sizes.max() <= len(rows) / 2 else None


def _with_plain_targets(rows: Rows) -> Rows:
    """Standardized numbers without their far ends, or 0s and 1s for the commonest classes."""
    if rows.classes:
        commonest = np.argsort(-np.bincount(rows.t[:, 0].astype(int)), kind="stable")[:OUTPUTS]
        t = (rows.t == commonest).astype(float)
    else:
        t = np.clip(rows.t[:, :OUTPUTS], *np.quantile(rows.t[:, :OUTPUTS], [0.002, 0.998], axis=0))
        t = (t - t.min(axis=0)) / np.where(np.ptp(t, axis=0) > 0, np.ptp(t, axis=0), 1)
        t /= np.where(t.std(axis=0) > 0, t.std(axis=0), 1)
    return replace(rows, t=t - t.mean(axis=0), classes=None, weight=None, groups=None)


def _worth_a_look(rows: Rows, values: dict[int, np.ndarray]) -> list[int]:
    """Strong inputs can hide individuals in the target, and a fitted line can learn them by heart.

    So both the target and the line's errors are looked at.
    """
    others = [c for c, each in enumerate(rows.columns) if not (c in values and each.categories)]
    line = np.zeros(rows.t.shape)
    if others:
        plain = rows.with_columns(others)
        line = linear.baseline(Encoder(plain.thinned(ROWS)).straight(), plain, plain.x)
    found: list[int] = []
    for errors in (rows.t - line, rows.t):
        ratios = {
            c: _gain_from_own_rows(errors, line, codes)
            for c, codes in values.items()
            if rows.columns[c].categories or _jumps(errors, codes)
        }
        best = sorted(ratios, key=lambda c: -ratios[c])[:LOOKS]
        found += [c for c in best if ratios[c] >= WORTH_A_LOOK and c not in found]
    return found


def _jumps(errors: Floats, codes: np.ndarray) -> bool:
    """From one id to the next a mean jumps by about twice the variance, and less for a quantity."""
    means = np.column_stack([np.bincount(codes, each) / np.bincount(codes) for each in errors.T])
    return np.square(np.diff(means, axis=0)).mean() > means.var(axis=0).mean() / 2


def _ratio(rows: Rows, c: int, codes: np.ndarray) -> float:
    """The quick model's RMSE on new values of the column, over that on known ones."""
    places = codes * GOLDEN_RATIO % 1  # spreads the values evenly, whatever their order
    rows = replace(rows, groups=codes).take(places < VALUES / (codes.max() + 1)).thinned(ROWS)
    assert rows.groups is not None
    codes, others = numbered(rows.groups), [k for k in range(len(rows.columns)) if k != c]
    predictions = _held_out_predictions(rows, others, codes % FOLDS)
    if not rows.columns[c].categories:
        with_it = _held_out_predictions(rows, [*others, c], codes % FOLDS)
        errors = [np.square(rows.t - each).mean() for each in (with_it, predictions)]
        if errors[0] < AS_A_QUANTITY * errors[1]:
            return 1.0
    return _gain_from_own_rows(rows.t - predictions, predictions, codes)


def _held_out_predictions(rows: Rows, columns: list[int], folds: np.ndarray) -> Floats:
    """From the inputs and a layer of random relu units, by least squares with a penalty."""
    x = Encoder(rows).encoding(Style(ramps=6, all_ramps=INPUTS // 2), columns).apply(rows.x)
    bits = randomness.stream(randomness.Purpose.ORDER, 0)

    def mixtures(x: Floats, count: int) -> Floats:
        signs = bits.random_raw((x.shape[1], count)) % 2 * 2.0 - 1
        return x @ signs / np.sqrt(x.shape[1])

    with one_blas_thread:
        x = mixtures(x, INPUTS) if x.shape[1] > INPUTS else x
        units = np.maximum(mixtures(np.column_stack([x, np.ones(len(x))]), UNITS), 0)
        x = np.column_stack([x, units / 3, np.full(len(x), 10.0)])
        products, moments = x.T @ x, x.T @ rows.t
        predictions = np.zeros((len(PENALTIES), *rows.t.shape))
        for held in (folds == fold for fold in range(FOLDS)):
            left = products - x[held].T @ x[held], moments - x[held].T @ rows.t[held]
            for k, penalty in enumerate(PENALTIES):
                ridge = penalty * len(x) * np.eye(len(products))
                predictions[k, held] = x[held] @ np.linalg.solve(left[0] + ridge, left[1])
    return predictions[np.square(predictions - rows.t).sum(axis=(1, 2)).argmin()]


def _gain_from_own_rows(errors: Floats, predictions: Floats, codes: np.ndarray) -> float:
    """The RMSE, over what is left of it when a row may learn from the others of its value.

    They give it an offset, and perhaps a factor on its prediction. A row's own part in those is
    taken out again, by the usual formula for leaving one out of least squares.
    """

    def of_own_value(terms: Floats) -> Floats:
        return np.column_stack([np.bincount(codes, each)[codes] for each in terms.T])

    sizes = np.bincount(codes)[codes, None]
    offsets, leverage = of_own_value(errors) / (sizes + 0.3), 1 / (sizes + 0.3)
    z = predictions - of_own_value(predictions) / sizes
    squares = of_own_value(z * z) + (z * z).mean(axis=0) + 1e-12
    slopes = z * of_own_value(z * errors) / squares
    left = [
        np.square((errors - offsets) / (1 - leverage)).mean(),
        np.square((errors - offsets - slopes) / (1 - leverage - z * z / squares)).mean(),
    ]
    return float(np.sqrt(np.square(errors).mean() / (min(left) + 1e-12)))
