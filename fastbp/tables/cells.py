"""One column's cells as their source gives them, with the type that it declares for them."""

import datetime
from collections.abc import Iterable, Sequence
from decimal import Decimal
from enum import Enum, auto
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbp.base.samples import Floats, spread_out
from fastbp.tables import dates

SAMPLE = 300  # a column is judged from this many cells, spread over its length

Distinct = tuple[list[str], NDArray[np.integer]]  # different texts, and each row's index into them


class Declared(Enum):
    NOTHING = auto()  # as in a text file
    NUMBERS = auto()
    DATES = auto()
    DURATIONS = auto()
    TEXT = auto()
    CATEGORIES = auto()
    NESTED = auto()  # lists, records or bytes, of which no model can make anything


class Cells:
    """Cells of text, without the spaces round them. A gap that the source declares is ""."""

    values: Floats | None = None  # of stored numbers, dates and durations, with NaN for gaps
    has_zone = False
    na_is_a_name = False  # as it is where the source has another way to write a gap

    def __init__(self, distinct: Distinct, declared: Declared) -> None:
        self.distinct, self.declared = distinct, declared
        self.na_is_a_name = declared is Declared.TEXT

    @cached_property
    def distinct(self) -> Distinct:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self.distinct[1])

    def texts(self, rows: Any) -> list[str]:
        """Those of a slice, or of an array of row numbers."""
        texts, codes = self.distinct
        return [texts[code] for code in codes[rows].tolist()]

    @property
    def empty(self) -> NDArray[np.bool_]:
        texts, codes = self.distinct
        return np.array([not text for text in texts], bool)[codes]

    @cached_property
    def sample(self) -> list[str]:
        """Cells that are not empty, in the table's order."""
        return self._filled_sample()

    def _filled_sample(self) -> list[str]:
        filled = np.flatnonzero(~self.empty)
        return self.texts(filled[spread_out(len(filled), SAMPLE)])

    def floats(self, decimal: str | None, marks: Sequence[str]) -> Floats | None:
        """A quick way to the values, if there is one and every cell is a plain number or a gap."""
        return None


class StoredCells(Cells):
    """Numbers, dates or durations. They become text only to serve as labels, or to be shown."""

    values: Floats

    def __init__(
        self, stored: np.ndarray, gaps: np.ndarray | None = None, has_zone: bool = False
    ) -> None:
        """`gaps` are for whole numbers, which have no NaN, and may be too long for a float."""
        kinds = {"M": Declared.DATES, "m": Declared.DURATIONS}
        self.declared, self.has_zone = kinds.get(stored.dtype.kind, Declared.NUMBERS), has_zone
        values = dates.from_numpy(stored) if stored.dtype.kind in kinds else stored
        self.values = values.astype(float, copy=False)
        if gaps is not None:
            self.values = np.where(gaps, np.nan, self.values)
        self._exact = stored if stored.dtype.kind in "iu" else self.values

    def __len__(self) -> int:
        return len(self.values)

    @property
    def empty(self) -> NDArray[np.bool_]:
        return np.isnan(self.values)

    @cached_property
    def distinct(self) -> Distinct:
        different, codes = np.unique(self._exact[~self.empty], return_inverse=True)
        all_codes = np.full(len(self), len(different))
        all_codes[~self.empty] = codes
        return [*map(self._text, different.tolist()), *[""] * int(self.empty.any())], all_codes

    def texts(self, rows: Any) -> list[str]:
        pairs = zip(self._exact[rows].tolist(), np.isnan(self.values[rows]).tolist(), strict=True)
        return ["" if is_gap else self._text(value) for value, is_gap in pairs]

    def floats(self, decimal: str | None, marks: Sequence[str]) -> Floats | None:
        return self.values if self.declared is Declared.NUMBERS else None

    def _text(self, value: float) -> str:
        if self.declared is Declared.DATES:
            return dates.DateStyle(has_zone=self.has_zone).shown(value)
        return dates.duration_text(value) if self.declared is Declared.DURATIONS else text_of(value)


def of_texts(texts: Iterable[str], declared: Declared = Declared.NOTHING) -> Cells:
    places: dict[str, int] = {}
    codes = [places.setdefault(text.strip(), len(places)) for text in texts]
    return Cells((list(places), np.array(codes, int)), declared)


def of_array(array: np.ndarray, strings: Declared = Declared.TEXT) -> Cells:
    """`strings` is what a column of nothing but strings counts as."""
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported")  # the words that scikit-learn looks for
    is_stored = array.dtype.kind in "iufMm"
    return StoredCells(array) if is_stored else of_objects(array.tolist(), strings)


def of_objects(objects: Sequence[Any], strings: Declared = Declared.TEXT) -> Cells:
    """Python's values declare a type if all of them have it. A mixture is read as text is."""
    objects = [None if _is_gap(value) else value for value in objects]
    types = set(map(type, objects)) - {type(None)}

    def all_are(*wanted: type) -> bool:
        return all(issubclass(each, wanted) for each in types)

    if types and all_are(bool, np.bool_):
        return of_texts(map(text_of, objects), Declared.CATEGORIES)
    if all_are(Real, Decimal):
        exact = np.array([value or 0 for value in objects]) if all_are(Integral) else None
        if exact is not None and exact.dtype.kind in "iu":
            return StoredCells(exact, np.array([value is None for value in objects], bool))
        return StoredCells(np.array(objects, float))
    if all_are(datetime.timedelta, np.timedelta64):
        return StoredCells(np.array(objects, "timedelta64[us]"))
    if all_are(datetime.date, np.datetime64):
        zones = {getattr(value, "tzinfo", None) is not None for value in objects if value}
        if zones == {True}:
            objects = [v and v.astimezone(datetime.UTC).replace(tzinfo=None) for v in objects]
        if len(zones) < 2:
            return StoredCells(np.array(objects, "datetime64[us]"), has_zone=zones == {True})
    nested = (dict, list, set, tuple, bytes, np.ndarray)
    if all_are(*nested):
        return of_texts([""] * len(objects), Declared.NESTED)
    if any(issubclass(each, nested) for each in types):
        odd = next(value for value in objects if isinstance(value, nested))
        raise TypeError(f"a cell of the x argument must be a string, date or number, not {odd!r}")
    return of_texts(map(text_of, objects), strings if all_are(str) else Declared.NOTHING)


def text_of(value: Any) -> str:
    """As a CSV file would have it. pandas makes 3.0 of a 3 that stands beside a gap."""
    if isinstance(value, float):
        return repr(float(value) + 0.0).removesuffix(".0")
    return "" if value is None else str(value)


def _is_gap(value: Any) -> bool:
    if type(value) is str:
        return not value
    return value is None or str(value) in ("nan", "NaN", "NaT", "<NA>")
