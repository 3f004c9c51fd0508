"""A model's answers for some rows, as the columns that `predict` and `run` write beside them."""

from typing import TYPE_CHECKING

import numpy as np

from fastbp.base.samples import Floats
from fastbp.model.ensemble.table_model import TableModel

if TYPE_CHECKING:
    from fastbp.workflows.fitting.rows import Rows


def result_columns(
    model: TableModel, outputs: Floats, flags: np.ndarray, deviations: Floats | None = None
) -> dict[str, np.ndarray]:
    """`outside` is there only if some row is flagged."""
    if model.classes:
        columns = {"output": labels(model, outputs.argmax(axis=1) + 0 * outputs[:, 0])}
        names = [f"probability of {label}" for label in model.classes]
        columns |= dict(zip(names, outputs.T, strict=True))
    else:
        columns = _for_each_target("output", model, outputs)
    if deviations is not None:
        columns |= _for_each_target("output std", model, deviations)
    return columns | (
        {"outside": np.array([flag or None for flag in flags], object)} if flags.any() else {}
    )


def labels(model: TableModel, codes: Floats) -> np.ndarray:
    """The classes at these places, with None for NaN."""
    return np.array([*(model.classes or ()), None], object)[
        np.nan_to_num(codes, nan=-1).astype(int)
    ]


def true_labels(rows: "Rows") -> np.ndarray:
    return np.array(rows.labels, object)[rows.label_places]


def _for_each_target(word: str, model: TableModel, values: Floats) -> dict[str, np.ndarray]:
    names = [word] if len(model.targets) == 1 else [f"{word} {name}" for name in model.targets]
    return dict(zip(names, values.T, strict=True))
