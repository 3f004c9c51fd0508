"""From a DataFrame, an array or a sparse matrix, text and gaps included, to the fields' matrix."""

import datetime
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from fastbp.base import limits
from fastbp.base.samples import Floats, as_floats, refuse_masked
from fastbp.model import frames
from fastbp.model.columns import numbered_columns
from fastbp.model.ensemble import dates
from fastbp.model.ensemble.fields import Field

GAPS = frozenset(["", *"? - NA na N/A n/a #N/A <NA> NaN nan NULL null None".split()])  # noqa: SIM905
# A column with this many different numbers and so few different words holds numbers with faults.
MANY_NUMBERS, FEW_WORDS = 20, 5


def find_fields(data: Any) -> tuple[Field, ...]:
    """What each column of some training data holds."""
    data = _frame_or_array(data)
    if len(data.shape) != 2:
        raise ValueError(f"x has shape {data.shape}, but it must be (rows, columns)")
    limits.require_at_most("inputs", data.shape[1], limits.INPUTS)
    is_frame = frames.is_frame(data)
    columns = (is_frame and frames.frame_columns(data)) or numbered_columns(data.shape[1])
    types = [str(dtype).lower() for dtype in data.dtypes] if is_frame else [""] * len(columns)
    return tuple(
        _field(column.name, _column(data, c), types[c].startswith(("categor", "bool", "enum")))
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
            try:
                x[:, c] = _read(field, frames.unmarked(_column(data, positions[c]), marks))
            except ValueError as error:
                raise ValueError(f"in the column {field.name!r}: {error}") from None
    if np.isinf(x).any():
        row, c = np.argwhere(np.isinf(x))[0]
        raise ValueError(f"the column {fields[c].name!r} has an infinite value in row {row}")
    return x


def as_codes(values: np.ndarray) -> Floats:
    """A number for each different value, and NaN for a gap."""
    texts, codes = _texts(values)
    return np.where(np.array(texts, object) == "", np.nan, np.arange(len(texts)))[codes]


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
    values = (
        data[:, position] if isinstance(data, np.ndarray) else frames.column_values(data, position)
    )
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    return values / np.timedelta64(1, "D") if values.dtype.kind == "m" else values


def _field(name: str, values: np.ndarray, declared_categories: bool) -> Field:
    if values.dtype.kind == "M":
        return Field(name, date_order=dates.UNKNOWN_ORDER)
    if values.dtype.kind in "biuf" and not declared_categories:
        return Field(name)
    texts = _texts(values)[0]
    if declared_categories:
        return Field.of_categories(name, texts)
    filled = list(filter(None, _without_gaps(texts)))
    words = [text for text in filled if not _is_number(text)]
    if not words:
        return Field(name)
    if order := dates.find_order(filled):
        return Field(name, date_order=order)
    if len(words) <= FEW_WORDS and len(filled) - len(words) >= MANY_NUMBERS:
        raise ValueError(
            f"the column {name!r} holds numbers, but also {words[0]!r}; replace that with a "
            "number or NaN, or give the column the dtype 'category'"
        )
    return Field.of_categories(name, texts)


def _is_number(text: str) -> bool:
    with suppress(ValueError):
        float(text)
        return "_" not in text
    return False


def _read(field: Field, values: np.ndarray) -> Floats:
    if field.date_order and values.dtype.kind == "M":
        return dates.from_numpy(values)
    if not field.categories and not field.date_order and values.dtype.kind in "biuf":
        return values
    if field.date_order and values.dtype.kind in "iuf" and not (np.abs(values) > 1e7).any():
        return values  # days since 1970, and not 20240131
    texts, codes = _texts(values)
    if field.categories:
        gaps = GAPS - set(field.categories)
        return field.read(["" if text in gaps else text for text in texts])[codes]
    return (field.read(_without_gaps(texts)) if field.date_order else _numbers(texts))[codes]


def _texts(values: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The different values as text, with "" for a gap, and each row's index into them."""
    places: dict[str, int] = {}
    texts = (value if type(value) is str else _text(value) for value in values.tolist())
    codes = np.fromiter((places.setdefault(text, len(places)) for text in texts), int, len(values))
    return list(places), codes


def _text(value: Any) -> str:
    if value is None or str(value) in ("nan", "NaT", "<NA>"):
        return ""
    if isinstance(value, dict | list | set | np.ndarray):
        raise TypeError(
            f"each cell of the x argument must be a string, a date or a number, not {value!r}"
        )
    if isinstance(value, float) and value.is_integer():  # pandas makes 3.0 of 3 beside a gap
        return str(int(value))
    return value.isoformat() if isinstance(value, datetime.date) else str(value)


def _without_gaps(texts: list[str]) -> list[str]:
    return ["" if text.strip() in GAPS else text for text in texts]


def _numbers(texts: list[str]) -> Floats:
    return np.array([float(text or "nan") for text in _without_gaps(texts)])
