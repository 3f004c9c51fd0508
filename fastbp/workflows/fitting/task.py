"""Whether a target of whole numbers is a quantity, or names classes whose order means nothing."""

import re

import numpy as np

from fastbp.base.samples import Floats
from fastbp.workflows.fitting.inputs import Encoder, Style
from fastbp.workflows.fitting.rows import Rows

_CLASS_NAME = re.compile(
    r"(.*[ _.-])?(class|label|category|type|kind|species|digit|cluster|variety|cultivar)",
    re.IGNORECASE,
)
MOST_CLASSES, ROWS_A_CLASS = 100, 5
COMPARED_ROWS, COMPARED_INPUTS, NEIGHBOURS = 1500, 100, 3


def why_classes(rows: Rows) -> str | None:
    """The reason to take the one numeric target for classes; or None if it is a quantity."""
    t = rows.t[:, 0]
    values = np.unique(t)
    if len(values) < 2 or len(values) > MOST_CLASSES:
        return None
    if len(values) == 2:
        return "it has two values" if len(t) > 3 else None
    if (values % 1).any() or ROWS_A_CLASS * len(values) > len(t):
        return None
    if _CLASS_NAME.fullmatch(rows.targets[0]):
        return "of its name"
    return None if _order_matters(rows) else "the order of its values seems to mean nothing"


def _order_matters(rows: Rows) -> bool:
    """Rows with similar inputs differ little in a quantity, while a class is right or wrong.

    So this compares how well a row's neighbours foretell its value's rank, and the value itself.
    """
    rows = rows.thinned(COMPARED_ROWS)
    x, first = np.unique(Encoder(rows).encoding(Style()).apply(rows.x), axis=0, return_index=True)
    codes = np.unique(rows.t[first, 0], return_inverse=True)[1]
    shares = np.bincount(codes) / len(codes)
    if len(shares) < 3 or len(codes) < 4 * NEIGHBOURS:
        return True
    differences = codes[:, None] - codes[_neighbours(x, codes)]
    # Each is the share of what a random other row would get wrong, which neighbours get wrong.
    rank_missed = np.square(differences).mean() / (2 * codes.var())
    value_missed = (differences != 0).mean() / (1 - shares @ shares)
    if value_missed > 1 - 4 / np.sqrt(differences.size):
        return True  # the inputs say too little to tell, and most numbers are quantities
    if value_missed < (0.2 if len(shares) == 3 else 0.02):
        # Well apart, as kinds of things are. Steps on a scale are so if an input is that scale.
        return len(shares) > 3 and any(_rises_or_falls(codes, values) for values in x.T)
    gain = (1 - rank_missed) / rank_missed * value_missed / (1 - value_missed)
    # It is 1 if order means nothing, and this if all mistakes are between adjacent values.
    fully_ordered = 2 * codes.var() / (1 - shares @ shares)
    return bool(gain > min(np.sqrt(fully_ordered), 3))


def _rises_or_falls(codes: np.ndarray, values: Floats) -> bool:
    steps = np.diff(codes[np.argsort(values, kind="stable")])
    return bool(np.ptp(values) and ((steps >= 0).all() or (steps <= 0).all()))


def _neighbours(x: Floats, codes: np.ndarray) -> np.ndarray:
    """The nearest other rows. An input counts as far as it differs between the values."""
    x = (x - x.mean(axis=0)) / np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    means = np.array([x[codes == code].mean(axis=0) for code in range(codes.max() + 1)])
    explained = np.square(means[codes]).mean(axis=0)
    x = (x * np.sqrt(explained))[:, np.argsort(-explained)[:COMPARED_INPUTS]]
    distances = np.square(x).sum(axis=1) - 2 * x @ x.T  # less a constant for each row
    np.fill_diagonal(distances, np.inf)
    return np.argpartition(distances, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
