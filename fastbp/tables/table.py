"""The one kind of table that every source becomes, and its cells as the values of a Column."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastbp.base.errors import Answer, Question, located
from fastbp.base.phrases import listed_in_quotes, quoted
from fastbp.base.samples import Floats
from fastbp.tables import dates, numbers
from fastbp.tables.cells import Cells, Declared, Distinct
from fastbp.tables.columns import Column, Vocabulary, tidied
from fastbp.tables.numbers import MISSING, Notation
from fastbp.tables.options import Memory, Options

FEW_WORDS = 5  # different ones among numbers or dates may each be a mark for a gap
NO_ROWS = "there is a header, but no rows below it"
_TRUTH_VALUES = {"true": 1.0, "false": 0.0}


class Numbers(NamedTuple):
    values: Floats  # NaN in the gaps
    notation: Notation
    symbol: str = ""  # the percent or currency sign that they are written with
    has_groups: bool = False  # whether a point or a comma stands between thousands in them


@dataclass(eq=False, repr=False)
class Table:
    source: str
    names: list[str]  # `column 1`, `column 2`, … where the source gives none
    cells: Sequence[Cells]
    lines: NDArray[np.int64]  # of each row in its file; in Python, its index
    header: list[str] | None = None  # the names as the source has them
    options: Options = field(default_factory=Options)
    notation: Notation = field(default_factory=Notation)
    written: Memory = field(default_factory=Memory)  # how this table is written
    is_typed_in: bool = True  # False for Python's data, where a number may stand for days
    hidden: Collection[int] = ()  # the columns that a workbook does not show
    notes: list[str] = field(default_factory=list)
    _plain: dict[int, Numbers | None] = field(default_factory=dict)
    _dates: dict[tuple[int, dates.DateStyle], Floats] = field(default_factory=dict)
    _any: dict[int, Numbers] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def has_header(self) -> bool:
        return self.header is not None

    def is_unnamed(self, k: int) -> bool:
        """Whether the header names other columns, but not this one."""
        return self.header is not None and not self.header[k].strip()

    def is_empty(self, k: int) -> bool:
        if plain := self.plain_numbers(k):
            return bool(np.isnan(plain.values[0]) and np.isnan(plain.values).all())
        return not any(self.texts(k)[0])

    def position(self, text: str, option: str) -> int:
        """Of the column that an option names, or numbers from 1. A name comes first."""
        if (named := Vocabulary(self.names).find(text)) is not None:
            return named
        if text.isdecimal() and 1 <= int(text) <= len(self.names):
            return int(text) - 1
        raise ValueError(
            f"{option}: {self.source} has no column {quoted(text)}; give a number from 1 to "
            f"{len(self.names)} or one of {listed_in_quotes(self.names)}"
        )

    def locate(self, row: int, k: int) -> str:
        if not self.is_typed_in:
            return f"{self.source}: the column {quoted(self.names[k])} in row {row}"
        name = f" ({quoted(self.names[k])})" if self.has_header else ""
        return f"{self.source}: line {self.lines[row]}, column {k + 1}{name}"

    def marks(self, k: int) -> list[str]:
        """What the user or the model has named as a gap in this column."""
        return [*self.written.missing, *self.written.missing_in.get(self.names[k], ())]

    def take_marks(self) -> None:
        """Sort the options' and the model's marks by their columns, once those have their names."""
        like, everywhere, single = self.options.like, [], dict[str, list[str]]()
        for name, marks in like.missing_in.items():
            if (k := Vocabulary(self.names).find(name)) is not None:
                single[self.names[k]] = list(marks)
        for text in self.options.missing:
            name, equals, mark = text.rpartition("=")
            if equals and any(map(str.isalnum, name)):  # so `<=5` is a mark, and names no column
                k = self.position(name.strip(), "--missing")
                single.setdefault(self.names[k], []).append(mark.strip())
            else:
                everywhere.append(text.strip())
        missing = list(dict.fromkeys(like.missing + everywhere))
        self.written = replace(self.written, missing=missing, missing_in=single)

    def date_format(self, k: int) -> str | None:
        """What --date gives for this column: "" if only its name, and None if not even that."""
        for name, _, format in (text.partition("=") for text in self.options.dates):
            if self.position(name.strip(), "--date") == k:
                return format
        return None

    def read(self, k: int, column: Column) -> tuple[Column, Floats]:
        """A column's values as columns.py describes them, with the categories that it has here."""
        if column.categories:
            own, codes = self.labels(k, column.categories)
            return replace(column, categories=own.categories or column.categories), codes
        if column.dates:
            if (k, column.dates) not in self._dates:
                self._dates[k, column.dates] = self._days(k, column.dates)
            return column, self._dates[k, column.dates]
        return column, self._durations(k) if column.is_duration else self.numbers(k).values

    def texts(self, k: int, known: Sequence[str] = ()) -> Distinct:
        """The column's different texts, with "" for gaps. A `known` category is never a gap."""
        cells, marks = self.cells[k], self.marks(k)
        texts, codes = cells.distinct
        gaps = set() if cells.declared is Declared.CATEGORIES else {*MISSING}
        if "NA" in gaps and "NA" in texts and (cells.na_is_a_name or _are_codes(texts)):
            gaps.remove("NA")  # it is North America or Namibia
        gaps = (gaps - set(known)) | set(marks)
        if values := numbers.values_of(marks):
            gaps |= {text for text in texts if set(values) & set(numbers.values_of([text]))}
        return ["" if text in gaps else text for text in texts], codes

    def filled_texts(self, k: int) -> Distinct:
        """Like `texts`, for a column of values, where a placeholder such as `-` is a gap too."""
        texts, codes = self.texts(k)
        return [t if t[:1].isdigit() or not numbers.is_placeholder(t) else "" for t in texts], codes

    def labels(self, k: int, known: Sequence[str] = ()) -> tuple[Column, Floats]:
        """The column as categories, whatever it holds."""
        texts, codes = self.texts(k, known)
        own = Column.of_categories(self.names[k], texts := list(map(tidied, texts)))
        places = {category: float(place) for place, category in enumerate(own.categories)}
        return own, np.array([places.get(text, np.nan) for text in texts])[codes]

    def plain_numbers(self, k: int) -> Numbers | None:
        """The quick way, for a column that holds nothing but plain numbers and gaps."""
        if k not in self._plain:
            cells, marks, notation = self.cells[k], self.marks(k), self.notation
            values = cells.floats(notation.decimal, marks)
            if values is None and (own := notation.fitted_to(cells.sample)) != notation:
                notation, values = own, cells.floats(own.decimal, marks)
            found = None if values is None else Numbers(_without(values, marks), notation)
            self._plain[k] = found
        return self._plain[k]

    def numbers(self, k: int) -> Numbers:
        """The column's values, or an error that names the first cell that is not a number."""
        if k not in self._any:
            self._any[k] = found = self.plain_numbers(k) or self._any_numbers(k)
            if self.cells[k].values is not None and (is_infinite := np.isinf(found.values)).any():
                raise ValueError(f"{self.locate(int(is_infinite.argmax()), k)}: it is infinite")
        return self._any[k]

    def _any_numbers(self, k: int) -> Numbers:
        cells = self.cells[k]
        if cells.declared is Declared.DURATIONS and not self.options.like.names:
            return Numbers(self._durations(k), self.notation)  # as in `train`, which takes days
        if cells.values is not None or cells.declared is Declared.NESTED:
            holds = "lists or bytes" if cells.values is None else cells.declared.name.lower()
            raise ValueError(f"{self.locate(0, k)}: it holds {holds}, where numbers are needed")
        texts, codes = self.filled_texts(k)
        filled = list(filter(None, texts))
        if {text.lower() for text in filled} <= _TRUTH_VALUES.keys():
            values = [_TRUTH_VALUES.get(text.lower(), np.nan) for text in texts]
            return Numbers(np.array(values, float)[codes], self.notation)
        notation = self.notation.fitted_to(filled)
        symbol = next(filter(None, map(numbers.symbol_of, filled)), "")

        def value_of(text: str) -> float:
            value, own = notation.read(text), numbers.symbol_of(text)
            if own != symbol and (own or (symbol == "%" and value != 0)):
                raise ValueError(f"{quoted(text)} stands among numbers written with {symbol}")
            return value

        found = np.full(len(texts), np.nan)
        for code, text in enumerate(texts):
            try:
                found[code] = value_of(text) if text else np.nan
            except ValueError as error:
                words = [each for each in filled[:10_000] if not numbers.is_number(each)]
                fault = error if numbers.is_number(text) else self._asked(k, error, words or [text])
                raise located(fault, self.locate(int(np.argmax(codes == code)), k)) from None
        other_mark = "." if notation.decimal == "," else ","
        return Numbers(found[codes], notation, symbol, any(other_mark in text for text in filled))

    def _days(self, k: int, style: dates.DateStyle) -> Floats:
        cells = self.cells[k]
        if cells.values is not None and cells.declared is not Declared.NUMBERS:
            if (fault := style.zone_fault(cells.has_zone)) and not cells.empty.all():
                raise ValueError(f"{self.locate(0, k)}: it {fault}")
            if not self.marks(k):
                return cells.values
        are_days = cells.values is not None and not (self.is_typed_in or style.format)
        if are_days and cells.values is not None and not (np.abs(cells.values) > 1e7).any():
            return cells.values  # days since 1970, and not 20240131
        if format := self.date_format(k):
            style = replace(style, format=format, order=dates.order_in(format))
        texts, codes = self.filled_texts(k)
        try:
            return style.days(texts)[codes]
        except dates.NoDate as error:
            place = self.locate(int(np.argmax(codes == texts.index(error.text))), k)
            is_a_date = dates.looks_like_a_date(error.text) and dates.is_a_date(error.text)
            cause = error if is_a_date else self._asked(k, error, [error.text])
            raise located(cause, place) from None

    def _durations(self, k: int) -> Floats:
        cells = self.cells[k]
        lacks_a_unit = cells.declared is Declared.NUMBERS and self.is_typed_in
        if cells.values is not None and not lacks_a_unit:
            return cells.values
        texts, codes = self.filled_texts(k)
        found = [dates.duration_days(text) if text else np.nan for text in texts]
        if None in found:
            place = self.locate(int(np.argmax(codes == found.index(None))), k)
            text = quoted(texts[found.index(None)])
            raise ValueError(f"{place}: {text} is not a duration, such as 36:00:00 or 0:00:01.5")
        return np.array(found, float)[codes]

    def _asked(self, k: int, error: ValueError, words: list[str]) -> ValueError:
        """Each way through for a column that has words among its values."""
        if not self.is_typed_in:
            return Question(f"{error}; if it marks a gap, replace it with NaN.")
        name, answers = self.names[k], []
        if len(words) <= FEW_WORDS:
            marks = [option for word in words for option in ("--missing", f"{name}={word}")]
            answers.append(Answer(marks, "for a gap"))
        if not self.options.expected:
            answers.append(Answer(["--categorical", name], "if the column holds categories"))
            answers.append(Answer(["--ignore", name], "to leave it out"))
        return Question(f"{error}.", *answers)


def _are_codes(texts: list[str]) -> bool:
    """Whether they are like `EU` and `APAC`, but not like `YES` and `NO`."""
    others = [text for text in texts if text not in MISSING]
    are_capitals = all(text.isalpha() and text.isupper() and 2 <= len(text) <= 5 for text in others)
    return are_capitals and any(len(text) == 2 and text != "NO" for text in others)


def _without(values: Floats, marks: Sequence[str]) -> Floats:
    marked = numbers.values_of(marks)
    return np.where(np.isin(values, marked), np.nan, values) if marked else values
