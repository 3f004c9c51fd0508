"""Whether a target of whole numbers is a quantity, or names classes whose order means nothing.

Each has signs that the other hardly ever shows. Where the signs are absent or disagree, the user is
asked. A column's name counts as one sign, and never overrules a measured one.
"""

import re
from typing import NamedTuple

import numpy as np

from fastbp.base import randomness
from fastbp.base.errors import Answer, Question
from fastbp.base.phrases import listed, quoted
from fastbp.base.samples import Floats
from fastbp.workflows.fitting.inputs import Encoder, Style
from fastbp.workflows.fitting.rows import Rows

MOST_CLASSES, ROWS_A_CLASS = 100, 5
COMPARED_ROWS, COMPARED_INPUTS, NEIGHBOURS, SHUFFLES = 1500, 100, 3, 1000
MANY_VALUES, SCALE = 30, 8  # and so many make a scale, if they are evenly spaced
ORDERED, SURELY_ORDERED, UNORDERED = 0.1, 0.002, 0.15  # chances that a random order does as well
WELL_APART = 0.25  # misses
THIN_END = 0.3  # of the mean count
_CLASS_NAME = re.compile(
    r"(.*[ _.-])?(class|label|cat|category|type|kind|species|digit|cluster|variety|cultivar|code"
    r"|status|state|region|site|mode|method)(_?id)?",
    re.IGNORECASE,
)
_QUANTITY_NAME = re.compile(
    r"(n|no|nr|num|number)[ _.].*|.*(count|score|rating|quality|stars|amount|total|years?|yrs|days"
    r"|hours|weeks|time|dose|size|price|quantity|qty)|(.*[ _.-])?age.?",
    re.IGNORECASE,
)


class Confusion(NamedTuple):
    """How the targets of rows with similar inputs differ."""

    misses: float  # how often they do, as a share of how often any two rows do
    chance: float  # that a random order would bring them as near in rank


def are_classes(rows: Rows) -> bool:
    """For one numeric target. Raises a Question where there is a real doubt."""
    name, (values, counts) = rows.targets[0], np.unique(rows.t, return_counts=True)
    if len(values) <= 2:
        return len(values) == 2 and len(rows) > 3
    if len(values) > min(MOST_CLASSES, len(rows) / ROWS_A_CLASS) or (values % 1).any():
        return False
    misses, chance = _confusion(rows)
    is_a_list = values[0] in (0, 1) and np.ptp(values) < len(values) + 1  # as classes mostly are
    is_smooth, has_thin_end = _is_smooth(counts), min(counts[[0, -1]]) < THIN_END * counts.mean()
    # Classes that the inputs set well apart have few misses, and those may be near ones by luck.
    is_ordered = chance <= (SURELY_ORDERED if misses < WELL_APART else ORDERED)
    is_a_scale = len(values) >= SCALE and np.mean(np.diff(values) == np.diff(values).min()) > 0.7
    in_the_values = [not is_a_list, len(values) > MANY_VALUES or (is_a_scale and not is_a_list)]
    for_quantity = [
        is_ordered,
        is_smooth and (has_thin_end or chance <= SURELY_ORDERED),  # as counts and scores are
        bool(_QUANTITY_NAME.fullmatch(name)),
    ]
    # Of three values, any order is one of only three, so it shows nothing.
    is_unordered = misses < WELL_APART and chance > UNORDERED and len(values) > 3
    for_classes = [is_unordered, bool(_CLASS_NAME.fullmatch(name))]
    if sum(in_the_values + for_quantity) >= 2 and not any(for_classes):
        return False
    if any(for_classes) and not any(for_quantity) and (is_a_list or all(for_classes)):
        return True
    raise Question(
        f"the target, {quoted(name)}, has the values {listed([f'{v:.0f}' for v in values], 8)}. "
        "Do they measure something, or only name classes?",
        Answer(["--task", "numbers"], "for a quantity"),
        Answer(["--task", "classes"], "for classes"),
    )


def _is_smooth(counts: np.ndarray) -> bool:
    """Whether the counts rise to one peak and fall from it, as far as chance allows."""
    roots = np.sqrt(counts)  # whose noise is about 0.5, whatever the count
    steps, peak = np.diff(roots), counts.argmax()
    wrong_way = np.r_[-steps[:peak], steps[peak:]]
    return len(counts) > 3 and (wrong_way - 0.5).clip(min=0).sum() < 0.2 * roots.max()


def _confusion(rows: Rows) -> Confusion:
    rows = rows.thinned(COMPARED_ROWS)
    x, first = np.unique(Encoder(rows).encoding(Style()).apply(rows.x), axis=0, return_index=True)
    ranks = np.unique(rows.t[first, 0], return_inverse=True)[1]
    shares = np.bincount(ranks) / len(ranks)
    if (K := len(shares)) < 3 or len(ranks) < 4 * NEIGHBOURS:
        return Confusion(1.0, 1.0)
    pairs = np.zeros((K, K))
    np.add.at(pairs, (ranks[:, None], ranks[_neighbours(x, ranks)]), 1 / (NEIGHBOURS * len(x)))
    # Common values meet often wherever they stand, so each pair is set against its own chance.
    pairs, expected = pairs * (1 - np.eye(K)), np.outer(shares, shares) * (1 - np.eye(K))
    misses = pairs.sum() / expected.sum()
    if not misses:
        return Confusion(0.0, 1.0)
    bits = randomness.stream(randomness.Purpose.ORDER, 0)
    orders = np.array([np.arange(K), *(randomness.permutation(bits, K) for _ in range(SHUFFLES))])

    def squared_distance(weights: Floats) -> Floats:
        """For each order, the sum of the weights times the squared differences in rank."""
        sums = weights.sum(axis=0) + weights.sum(axis=1)
        return np.square(orders) @ sums - 2 * (orders @ weights * orders).sum(axis=1)

    distances = squared_distance(pairs) / squared_distance(expected)
    return Confusion(misses, np.mean(distances <= distances[0] + 1e-12))


def _neighbours(x: Floats, codes: np.ndarray) -> np.ndarray:
    """The nearest other rows. An input counts as far as it differs between the values."""
    x = (x - x.mean(axis=0)) / np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    means = np.array([x[codes == code].mean(axis=0) for code in range(codes.max() + 1)])
    explained = np.square(means[codes]).mean(axis=0)
    x = (x * np.sqrt(explained))[:, np.argsort(-explained)[:COMPARED_INPUTS]]
    distances = np.square(x).sum(axis=1) - 2 * x @ x.T  # less a constant for each row
    np.fill_diagonal(distances, np.inf)
    return np.argpartition(distances, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
