"""The cells of one column of a DataFrame or an array: what they hold, and their numbers."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from fastbp.base.samples import Floats
from fastbp.model.ensemble import dates
from fastbp.model.ensemble.fields import Field

GAPS = frozenset(["", *"? - NA na N/A n/a #N/A <NA> NaN nan NULL null None".split()])  # noqa: SIM905
# A column with this many different numbers and so few different words holds numbers with faults.
MANY_NUMBERS, FEW_WORDS = 20, 5
_AMOUNT = re.compile(r"[-+$€£ ]*\d+(?:,\d+|\.\d{3})*(?:[.,]\d+)?(?: ?[%$€£]| [a-zA-Z]{1,3})?")


def field_of(name: str, values: np.ndarray, declared_categories: bool) -> Field:
    """What a column of training data holds."""
    if values.dtype.kind == "M":
        return Field(name, date_order=dates.UNKNOWN_ORDER)
    if values.dtype.kind in "biufcm" and not declared_categories:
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
    # As categories, amounts such as `$1,200` or `1,5` would lose their sizes without a word.
    others = [word for word in words if not _AMOUNT.fullmatch(word)]
    if len(others) <= FEW_WORDS and len(filled) - len(others) >= MANY_NUMBERS:
        raise ValueError(
            f"the column {name!r} holds numbers, but also {(others or words)[0]!r}; replace such "
            "text with plain numbers or NaN, or give the column the dtype 'category'"
        )
    return Field.of_categories(name, texts)


def read(field: Field, values: np.ndarray, marks: Sequence[str] = ()) -> Floats:
    """The numbers that ensemble/fields.py describes. `marks`, such as -999, stand for gaps."""
    try:
        return _read(field, _unmarked(values, marks))
    except ValueError as error:
        raise ValueError(f"the column {field.name!r} cannot be read: {error}") from None


def as_codes(values: np.ndarray) -> Floats:
    """A number for each different value, and NaN for a gap."""
    texts, codes = _texts(values)
    return np.where(np.array(texts, object) == "", np.nan, np.arange(len(texts)))[codes]


def _read(field: Field, values: np.ndarray) -> Floats:
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported")  # the words that scikit-learn looks for
    if values.dtype.kind == "m":
        values = values / np.timedelta64(1, "D")
    if values.dtype.kind == "M" and not field.categories:
        if not field.date_order:
            raise ValueError(f"it holds {values.dtype.name}, and the model takes numbers there")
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


def _unmarked(values: np.ndarray, marks: Sequence[str]) -> np.ndarray:
    if not marks or values.dtype.kind not in "iufO":
        return values
    numbers = [float(mark) for mark in marks if _is_number(mark)]
    if values.dtype.kind != "O":
        return np.where(np.isin(values, numbers), np.nan, values)
    marked = [*marks, *numbers]
    return np.array([None if value in marked else value for value in values.tolist()], object)


def _is_number(text: str) -> bool:
    with suppress(ValueError):
        float(text)
        return "_" not in text
    return False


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
    """True and False come as text where they stand beside gaps."""
    plain = {"": "nan", "True": "1", "False": "0"}
    return np.array([float(plain.get(text, text)) for text in _without_gaps(texts)])
