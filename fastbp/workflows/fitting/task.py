"""Whether a target of whole numbers is a quantity, or names classes whose order means nothing."""

import math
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
# No one sign tells classes from a quantity, so they are weighed, and a sum above 0 means classes.
# The weights come from a logistic regression on 735 public and generated targets of both kinds.
LEANING = 1.9
WEIGHTS = {"near misses": -5.2, "misses": -1.9, "thin end": -1.1, "many": -1.2, "in a row": 5.0}
# With fewer misses than this, values are kinds of thing, however they are numbered. That holds if
# the misses are not just between adjacent values, or if there are only three, as of irises.
WELL_APART = 0.2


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
    if not (signs := _signs(rows)):
        return None
    leaning = LEANING + sum(WEIGHTS[name] * sign for name, sign in signs.items())
    are_apart = signs["misses"] < WELL_APART and (len(values) == 3 or signs["near misses"] < 0.3)
    are_classes = leaning > 0 or are_apart
    return "the order of its values seems to mean nothing" if are_classes else None


def _signs(rows: Rows) -> dict[str, float] | None:
    """None for steps along an input, and if the inputs say too little: most are then quantities."""
    values, counts = np.unique(rows.t, return_counts=True)
    rows = rows.thinned(COMPARED_ROWS)
    x, first = np.unique(Encoder(rows).encoding(Style()).apply(rows.x), axis=0, return_index=True)
    codes = np.unique(rows.t[first, 0], return_inverse=True)[1]
    shares = np.bincount(codes) / len(codes)
    if len(shares) < 3 or len(codes) < 4 * NEIGHBOURS:
        return None
    if len(shares) > 3 and any(_rises_or_falls(codes, column) for column in x.T):
        return None
    # How rows differ in rank from those with similar inputs, as a share of how any two rows do.
    differences = codes[:, None] - codes[_neighbours(x, codes)]
    how_often = (differences != 0).mean() / (1 - shares @ shares)
    how_far = np.square(differences).mean() / (2 * codes.var())
    if min(how_often, how_far) > 1 - 4 / np.sqrt(differences.size):
        return None
    adjacent = math.log(2 * codes.var() / (1 - shares @ shares))
    nearness = (_log_odds(how_often) - _log_odds(how_far)) / adjacent
    return {
        # About 1 if similar rows differ only by one rank, and 0 if their order means nothing.
        "near misses": float(np.clip(nearness, -0.5, 1.5)),
        "misses": min(how_often, 1),  # similar rows mostly share a class, but not a value
        "thin end": math.log(counts.mean() / min(counts[0], counts[-1])),  # as counts and scores do
        "many": math.log(len(values)),
        "in a row": np.mean(np.diff(values) == np.diff(values).min()) >= 0.75,  # as codes are
    }


def _rises_or_falls(codes: np.ndarray, values: Floats) -> bool:
    steps = np.diff(codes[np.argsort(values, kind="stable")])
    return bool(np.ptp(values) and ((steps >= 0).all() or (steps <= 0).all()))


def _log_odds(share: float) -> float:
    share = min(max(share, 0.002), 0.98)
    return math.log(share / (1 - share))


def _neighbours(x: Floats, codes: np.ndarray) -> np.ndarray:
    """The nearest other rows. An input counts as far as it differs between the values."""
    x = (x - x.mean(axis=0)) / np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    means = np.array([x[codes == code].mean(axis=0) for code in range(codes.max() + 1)])
    explained = np.square(means[codes]).mean(axis=0)
    x = (x * np.sqrt(explained))[:, np.argsort(-explained)[:COMPARED_INPUTS]]
    distances = np.square(x).sum(axis=1) - 2 * x @ x.T  # less a constant for each row
    np.fill_diagonal(distances, np.inf)
    return np.argpartition(distances, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
