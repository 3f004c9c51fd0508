"""From a DataFrame, an array or a sparse matrix, text and gaps included, to the fields' matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastbp.base import limits
from fastbp.base.samples import Floats, as_floats, refuse_masked
from fastbp.model import cells, frames
from fastbp.model.columns import numbered_columns
from fastbp.model.ensemble.fields import Field


def find_fields(data: Any) -> tuple[Field, ...]:
    """What each column of some training data holds."""
    data = _frame_or_array(data)
    if len(data.shape) != 2:
        raise ValueError(f"x has shape {data.shape}, but it must be (rows, columns)")
    limits.require_at_most("inputs", data.shape[1], limits.INPUTS)
    is_frame = frames.is_frame(data)
    columns = (is_frame and frames.frame_columns(data)) or numbered_columns(data.shape[1])
    types = [str(dtype).lower() for dtype in data.dtypes] if is_frame else [""] * len(columns)
    declared = [name.startswith(("categor", "bool", "enum")) for name in types]
    return tuple(
        cells.field_of(column.name, _column(data, c), declared[c])
        for c, column in enumerate(columns)
    )


def as_matrix(
    data: Any, fields: Sequence[Field], positions: Sequence[int] = (), marks: Sequence[str] = ()
) -> Floats:
    """Unless the fields' `positions` are given, a DataFrame's columns are matched by name.

    `marks` stand for gaps, as they did in the training table.
    """
    data, C = _frame_or_array(data), len(fields)
    if not positions and isinstance(data, np.ndarray):
        if data.ndim < 2 and C in (1, data.size):  # one column's values, or one row
            data = data.reshape(-1, C)
        if data.ndim != 2 or data.shape[1] != C:
            raise ValueError(f"x has shape {data.shape}, but the model takes (rows, {C})")
        positions = range(C)
    elif not positions:
        data, positions = frames.matched(data, fields)

    are_numbers = isinstance(data, np.ndarray) and data.dtype.kind in "iuf" and data.shape[1] == C
    has_text = any(field.categories or field.date_order for field in fields)
    if are_numbers and not (marks or has_text):
        x = as_floats(data, "x", finite=False)
    else:
        limits.require_memory("the table, as numbers,", 8 * len(data) * C)
        x = np.empty((len(data), C))
        for c, field in enumerate(fields):
            x[:, c] = cells.read(field, _column(data, positions[c]), marks)
    if np.isinf(x).any():
        row, c = np.argwhere(np.isinf(x))[0]
        raise ValueError(f"the column {fields[c].name!r} has an infinite value in row {row}")
    return x


def _frame_or_array(data: Any) -> Any:
    if frames.is_frame(data):
        return data
    refuse_masked(data, "x")
    if hasattr(data, "toarray"):
        limits.require_memory("the sparse matrix, written out in full,", 9 * np.prod(data.shape))
        return data.toarray()
    array = np.asarray(data)
    return np.asarray(data, object) if array.dtype.kind in "US" else array  # numbers stay numbers


def _column(data: Any, position: int) -> np.ndarray:
    is_array = isinstance(data, np.ndarray)
    return data[:, position] if is_array else frames.column_values(data, position)
