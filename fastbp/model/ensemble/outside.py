"""Which rows lie outside what a model saw in training, and why."""

from collections.abc import Sequence

import numpy as np

from fastbp.base.samples import Floats
from fastbp.model.evaluation import ordinary_ranges
from fastbp.tables.columns import UNSEEN, Column
from fastbp.tables.dataset import Causes


def find(
    columns: Sequence[Column], ranges: Floats, x: Floats, had_gaps: np.ndarray | None = None
) -> Causes:
    """With `had_gaps`, a gap counts too if its column had none in training."""
    causes: Causes = {}
    for c, (column, (low, high)) in enumerate(zip(columns, ordinary_ranges(ranges), strict=True)):
        values = x[:, c]
        if column.categories:
            # Where training had categories that occur only once, a new one is nothing unusual.
            found = {"has an unseen category": values == UNSEEN} if ranges[c, 0] >= 0 else {}
        else:
            found = {
                "is far below the training range": values < low,
                "is far above the training range": values > high,
            }
        if had_gaps is not None and not had_gaps[c]:
            found["is missing, and never was in training"] = np.isnan(values)
        causes |= {f"{column.name} {cause}": rows for cause, rows in found.items() if rows.any()}
    return causes


def by_row(causes: Causes, count: int) -> np.ndarray:
    """A text for each row, which is empty if no cause applies."""
    texts = np.full(count, "", object)
    for cause, rows in causes.items():
        texts[rows] = [f"{text} and {cause}" if text else cause for text in texts[rows]]
    return texts
