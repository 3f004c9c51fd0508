"""DataFrames as a model's inputs. Their columns are matched by name, as a file's are.

pandas and Polars frames are used through their own methods, so neither library is imported.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from fastbp.base import limits
from fastbp.base.phrases import listed_in_quotes
from fastbp.base.samples import Floats
from fastbp.model import cells
from fastbp.model.columns import Column, find_columns, input_spans, numbered_columns, tidied
from fastbp.model.ensemble.fields import as_fields


def is_frame(x: object) -> bool:
    """Whether x is a DataFrame, or a pandas Series with text labels, which is one named row."""
    if type(x) is np.ndarray:
        return False
    if _is_series(x):
        return _has_text(x.index[:1])  # type: ignore[attr-defined]
    return hasattr(x, "columns") and hasattr(x, "dtypes")


def frame_columns(frame: Any) -> tuple[Column, ...] | None:
    """The columns of a frame to train on, or None if it has no text names."""
    if _is_series(frame) or not _has_text(frame.columns):
        return None
    names = [tidied(str(label)) for label in frame.columns]
    name, uses = Counter(names).most_common(1)[0]
    if uses > 1:
        raise ValueError(f"the DataFrame has {uses} columns named {name!r}")
    return tuple(map(Column, names))


def frame_inputs(frame: Any, columns: Sequence[Column], marks: Sequence[str] = ()) -> Floats:
    """The frame's rows as inputs. NaN stands for a gap, any of the `marks`, or unseen text."""
    (frame, positions), spans = matched(frame, columns), input_spans(columns)
    limits.require_memory("the DataFrame, as numbers,", 8 * len(frame) * spans[-1].stop)
    x = np.empty((len(frame), spans[-1].stop))
    for field, position, span in zip(as_fields(columns), positions, spans, strict=True):
        values = cells.read(field, column_values(frame, position), marks)[:, None]
        if field.categories:
            values = np.where(values >= 0, values == np.arange(len(field.categories)), np.nan)
        x[:, span] = values
    return x


def matched(frame: Any, columns: Sequence[Column]) -> tuple[Any, list[int]]:
    """The frame, which a Series is turned into, and the position of each of `columns` in it."""
    if _is_series(frame):
        frame = _series_as_frame(frame, columns)
    return frame, _positions(list(frame.columns), [Column(column.name) for column in columns])


def _is_series(x: object) -> bool:
    return hasattr(type(x), "iloc") and getattr(x, "ndim", None) == 1


def _has_text(labels: Any) -> bool:
    return any(isinstance(label, str) for label in labels)


def _series_as_frame(series: Any, columns: Sequence[Column]) -> Any:
    """One named row; or, if its labels do not name a model's only input, that input's values."""
    labels = list(map(str, series.index))
    if len(columns) == 1 and not find_columns([columns[0].name], labels, "the Series"):
        return series.to_frame(columns[0].name)
    return series.to_frame().T


def _positions(labels: list[Any], columns: Sequence[Column]) -> list[int]:
    names, header = [column.name for column in columns], list(map(str, labels))
    found = find_columns(names, header, "the DataFrame")
    absent = [name for k, name in enumerate(names) if k not in found]
    if not absent:
        return [found[k] for k in range(len(names))]
    model_is_nameless = not found and tuple(columns) == numbered_columns(len(columns))
    if _has_text(labels) and not model_is_nameless:
        lacks, has = listed_in_quotes(absent), listed_in_quotes(header)
        raise ValueError(f"the DataFrame has no column {lacks}; it has {has}")
    if len(labels) != len(names):
        raise ValueError(
            f"the DataFrame has {len(labels)} columns, and the model takes {len(names)}: "
            + listed_in_quotes(names)
        )
    return list(range(len(names)))


def column_values(frame: Any, position: int) -> np.ndarray:
    """One column's values, with None or NaN in its gaps."""
    if not hasattr(frame, "iloc"):
        return frame[frame.columns[position]].to_numpy()
    series = frame.iloc[:, position]
    values = series.to_numpy()
    return series.to_numpy(object, na_value=None) if values.dtype == object else values
