"""The shape that a table's rows share, and the kind of each row that is set against it.

The separator is the one that gives a text the clearest shape.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastbp.base.samples import spread_out
from fastbp.tables import arrow
from fastbp.tables.grid import COMMENT_MARKS, Block, Dialect, Grid, Row, Text, rows_of
from fastbp.tables.numbers import MISSING, TOTAL, Look, is_number, look_of
from fastbp.tables.options import SEPARATORS, Options

ROWS_JUDGED, CELLS_JUDGED, BYTES_JUDGED = 300, 20_000, 100_000  # at most, to find a shape
WINDOWS, WINDOW_LINES = 15, 10  # a long text's separator is judged from so many stretches of it
COLUMNS_SCREENED = 4

_VALUES = (Look.NUMBER, Look.BOUND, Look.AMOUNT, Look.DATE)
_VALUE_STARTS = arrow.NUMBER_STARTS | np.isin(np.arange(256), list(b"$<"))
_COMMENT_STARTS = np.isin(np.arange(256), [ord(mark[0]) for mark in COMMENT_MARKS])
# What the wrong separator leaves of a row of numbers, such as `5 2` from `1,5 2,5`.
_DEBRIS = re.compile(r"[-+.\deE]*[,;|\s][-+.,;|\s\deE]*")


class Kind(Enum):
    DATA = auto()
    NAMES = auto()  # words right across, as in a header or a row of units
    TEXT = auto()  # a title, a comment, a remark or a total


class Fit(NamedTuple):
    """What a row has in the columns where the table has values."""

    values: int
    numbers: int  # the values that are no dates
    words: list[str]


class Shape:
    """The width of the commonest rows, and which of their cells are values rather than words."""

    def __init__(self, rows: Sequence[Row], dialect: Dialect, marks: Collection[str]) -> None:
        self.dialect, self.marks, self.is_spaced = dialect, marks, dialect.separator == " "
        self.look = cache(lambda cell: Look.GAP if cell in marks else look_of(cell))
        self.fit = cache(self._fit)
        uncommented = [row for row in rows if not row.text.startswith(COMMENT_MARKS)]
        # The marks of a comment can also start a row of data, as in `#12`.
        self.judged = uncommented if any(map(self._value_length, uncommented)) else rows
        self.with_values = [row for row in self.judged if self._value_length(row)]
        if len(self.with_values) == 1 and sum(len(row.cells) > 1 for row in self.judged) > 10:
            self.with_values = []  # it is a title, such as `Survey,2020`, above rows of text
        widths = Counter(len(row.cells) for row in self.with_values or self.judged)
        self.width = max(widths, key=lambda width: (widths[width], width))
        self.typical = [r for r in self.with_values or self.judged if len(r.cells) == self.width]
        self.filled_width = max(row.filled_width for row in self.typical)
        self.columns = list(map(Counter, zip(*(row.cells for row in self.typical), strict=True)))

    @classmethod
    def of(cls, grid: Grid, span: range, marks: Collection[str]) -> "Shape":
        count = np.clip(CELLS_JUDGED // grid.widths[span[len(span) // 2]], 6, ROWS_JUDGED)
        return cls(grid.rows(span.start + spread_out(len(span), count)), grid.dialect, marks)

    @cached_property
    def value_columns(self) -> dict[int, Look]:
        """The columns that hold numbers, amounts or dates, and which of them."""
        found: dict[int, Look] = {}
        for k, cells in enumerate(self.columns):
            looks = Counter(map(self.look, cells.elements()))
            numbers, dates = looks[Look.NUMBER] + looks[Look.BOUND], looks[Look.DATE]
            values = numbers + dates + looks[Look.AMOUNT]
            words = sum(self.look(cell) is Look.WORD for cell in cells)
            if values < max(1, looks[Look.WORD]) or words > max(3, values / 5):
                continue
            if 2 * max(numbers, dates) >= values:
                found[k] = Look.NUMBER if numbers >= dates else Look.DATE
            elif not words and values >= 3:  # labels such as `7B` look like amounts too
                found[k] = Look.AMOUNT
        return found

    @cached_property
    def categories(self) -> set[int]:
        """The columns whose words mostly recur."""
        words = {k: cells for k, cells in enumerate(self.columns) if k not in self.value_columns}
        return {k for k, cells in words.items() if 2 * len(cells) < cells.total()}

    @cached_property
    def least_width(self) -> int:
        """A row may stop before trailing text, or where the file habitually omits empty cells.

        Any other short row may have lost a cell in its middle, which would shift the rest.
        """
        needed = max(self.value_columns, default=self.filled_width - 1) + 1
        short = [len(row.cells) for row in self.with_values if self.is_clean(row)]
        short = [width for width in short if width < needed]
        is_habit = len(short) >= max(3, len(self.typical) / 20) and not self.is_spaced
        return min(short) if is_habit and "" not in self.columns[-1] else needed

    @property
    def could_be_one_column(self) -> bool:
        """Whether rows such as `1,5` could as well be single numbers with a decimal comma."""
        is_pair = self.dialect.separator == "," and self.width == 2
        return is_pair and all(is_number(row.text) for row in self.typical)

    def kind(self, row: Row) -> Kind:
        """A row that has a number in its place is data, however faulty its other cells are."""
        (_, numbers, words), first = self.fit(row), row.cells[0]
        is_dated = self.value_columns.get(0) is Look.DATE
        is_label = first in words[:1] and (is_dated or TOTAL.fullmatch(first))  # such as `Annual`
        if self._is_comment(row) or (is_label and numbers and not re.search(r"\d", first)):
            return Kind.TEXT
        if self.is_clean(row) or (numbers and row.filled_width <= self.width):
            return Kind.DATA
        filled = row.cells[: row.filled_width]
        is_short = len(row.cells) < self.least_width or len(filled) == 1 < self.width
        is_rule = ("---" in row.text or "===" in row.text) and not any(map(str.isalnum, row.text))
        if is_short or is_rule or (len(filled) < self.filled_width and filled[-1] in words):
            return Kind.TEXT
        if not words:
            return Kind.NAMES if self.as_names(row) else Kind.DATA
        # No name recurs in its own column, as a category does.
        known = [c for k, c in enumerate(filled) if k in self.categories and self.columns[k][c] > 1]
        return Kind.DATA if len(set(words)) <= min(2, len({*known} - {""})) else Kind.NAMES

    def screen(self, grid: Grid) -> NDArray[np.bool_]:
        """The rows that show at a glance that they are data. `kind` is too slow for them all."""
        # Dates such as `Mar 1 2021` start as words do, so their columns show nothing.
        columns = [c for c in self.value_columns if any(x[:1].isdigit() for x in self.columns[c])]
        columns = list(dict.fromkeys(columns[: COLUMNS_SCREENED - 1] + columns[-1:]))
        gaps = [cell for c in columns for cell in self.columns[c] if self.look(cell) is Look.GAP]

        def are_plain(block: Block) -> NDArray[np.bool_]:
            is_plain = (block.widths == self.width) & (block.lines == block.last_lines)
            is_plain &= ~_COMMENT_STARTS[arrow.first_bytes(block.column(0))]
            if not columns:
                return is_plain & (arrow.first_bytes(block.column(min(1, self.width - 1))) > 0)
            has_value = np.zeros(len(is_plain), bool)
            for c in columns:
                starts = arrow.first_bytes(block.column(c))
                has_value |= (is_value := _VALUE_STARTS[starts])
                if (is_word := ~is_value & (starts > 0)).any():
                    is_plain &= ~is_word | arrow.among(block.column(c), [*MISSING, *gaps])
            return is_plain & has_value

        return grid.mask(are_plain)

    def is_detail(self, row: Row) -> bool:
        """Such as `Height,12`: too short to be a row that has only lost a cell."""
        is_unlike = 2 * len(row.cells) <= self.width or len(self.fit(row).words) > 1
        return len(row.cells) < self.least_width and is_unlike

    def is_clean(self, row: Row) -> bool:
        """Whether it has values, and no word where the table has values."""
        return bool(self.fit(row).values) and not self.fit(row).words

    def as_header(self, row: Row) -> Row | None:
        """The row with one name for each column, or None if it does not fit the table."""
        cells = row.cells
        spellings = [[cells[0].lstrip("# ") or cells[0], *cells[1:]]]  # as numpy.savetxt writes it
        if self.is_spaced:  # there, names may hold spaces or be set apart by other means
            text = row.text.lstrip("#%/ \t").rstrip()
            unmarked = cells[1:] if cells[0] in COMMENT_MARKS or ":" in cells[0][-1:] else None
            spellings = [re.split(r"\s*[,;]\s*", text), unmarked or spellings[0]]
            spellings += [re.split(gap, text) for gap in (r"\s\s+|\t", r"\s+(?![\s(\[])")]
        for named in (replace(row, cells=names) for names in spellings):
            if self.width in (len(named.cells), named.filled_width):
                return named
        if row.text.startswith(COMMENT_MARKS) or row.filled_width < min(2, self.filled_width - 1):
            return None
        if len(cells) == self.filled_width - 1 and self._has_row_names(row):
            return replace(row, cells=["", *cells])
        return row if row.filled_width >= self.filled_width and not self.is_spaced else None

    def as_names(self, row: Row) -> Row | None:
        """`as_header`, for a row that has words above most of the table's values."""
        header = self.as_header(row)
        if not header or (self.width > 1 and not any(header.cells[1:])):
            return None
        if list(self.value_columns) == [0] and not header.cells[0] and all(header.cells[1:]):
            return header  # the only numbers are an unnamed index
        values, _, words = self.fit(header)
        least = max(2, values + 1) if values else max(1, len(self.value_columns) / 2)
        return header if len(set(words) if values else words) >= least else None

    def evidence(self) -> float:
        """How much text this separator turns into values, less what it leaves as debris."""
        words = [(row, c) for row in self.judged for c in row.cells if self.look(c) is Look.WORD]
        debris = [c for row, c in words if _DEBRIS.fullmatch(c) and c + '"' not in row.text]
        length = sum(map(self._value_length, self.with_values)) - sum(len(c) + 1 for c in debris)
        if length < len(self.judged):  # any prose has a few numbers
            return 0.0
        if self.is_spaced:  # and spaces round them, though no common width
            uncut = {row for row, c in words if re.search(r"\w[,;|]\w", c)}  # `class,adult,man`
            is_even = 2 * len(self.typical) > len(self.with_values)
            length = length // 4 if is_even and 2 * len(uncut) < len(self.judged) else 0
        return length / len(self.judged)

    def _is_comment(self, row: Row) -> bool:
        """`#12`, `#N/A` and `% off` start data; `# note` and a commented-out `#1.5` do not."""
        if not row.text.lstrip().startswith(COMMENT_MARKS):
            return False
        first, (values, _, words) = row.cells[0], self.fit(row)
        is_marked = first in COMMENT_MARKS or first.startswith("# ") or first in words
        return is_marked or len(row.cells) != self.width or len(words) > values

    def _has_row_names(self, header: Row) -> bool:
        """R writes a name at the start of each row, and none above that column."""
        names, is_quoted = self.columns[0], header.text[0] == self.dialect.quote
        if len(names) < names.total() or is_quoted or len(header.cells) == 1:
            return len(names) == names.total() and is_quoted
        if self.dialect.separator == "," and all(map(str.isdecimal, self.columns[-1])):
            return False  # the extra cell may be the end of `1,200` or `1,5`
        # Row numbers start low. Years under a title that happens to have as many words do not.
        counts = all(map(str.isdecimal, names)) and min(map(len, names)) < 4
        return counts or 0 not in self.value_columns

    def _fit(self, row: Row) -> Fit:
        values, numbers, words = 0, 0, []
        for k, expected in self.value_columns.items():
            look = self.look(row.cells[k]) if k < len(row.cells) else Look.GAP
            if look in (expected, Look.NUMBER, Look.BOUND):
                values, numbers = values + 1, numbers + (look is not Look.DATE)
            elif look is not Look.GAP:
                words.append(row.cells[k])
        return Fit(values, numbers, words)

    def _value_length(self, row: Row) -> int:
        """How much of the row is values and the gaps between them; 0 if it has no value."""
        looks = list(map(self.look, row.cells))
        is_spaced_out = looks == [Look.NUMBER] and " " in row.text  # `668 588` is not one number
        if is_spaced_out or not any(look in _VALUES for look in looks):
            return 0
        return sum(len(cell) + 1 for cell in row.cells if self.look(cell) is not Look.WORD)


def find_dialect(text: Text, lines: range, options: Options) -> Dialect:
    """The separator and quote that explain these lines best."""
    windows = lines[::WINDOW_LINES]
    count = np.clip(BYTES_JUDGED * len(windows) // len(text.data), 2, WINDOWS)
    starts = [windows[k] for k in spread_out(len(windows), count)]
    sample = {k: text.between(k, min(k + WINDOW_LINES - 1, lines[-1])) for k in starts}
    seen = b"".join(sample.values()).decode()

    def clarity(dialect: Dialect) -> tuple[float, ...]:
        rows = [row for start, data in sample.items() for row in rows_of(data, start, dialect)]
        if not rows:
            return ()
        shape = Shape(rows, dialect, options.all_marks)
        splits = shape.width > 1 and not shape.is_spaced
        is_one_name = rows[0].text.strip() in options.expected
        cuts_numbers = shape.could_be_one_column and (options.decimal == "," or is_one_name)
        regularity = len(shape.typical) / len(shape.judged) if splits else 0.0
        return not cuts_numbers, shape.evidence(), regularity, splits == bool(shape.with_values)

    marks = [mark for mark in SEPARATORS.values() if mark in seen.replace("\t", "\t ")]
    marks += [mark for mark in "\t;|\x1f" if mark not in seen][:1]  # for one cell a line
    marks = [options.separator] if options.separator else marks
    return max((Dialect(mark, _quote(seen, mark)) for mark in marks), key=clarity)


def _quote(text: str, separator: str) -> str:
    """Weka and SQL put cells in single quotes. A lone apostrophe, as in `'007`, is only text."""
    mark, rows = re.escape(separator), re.sub(r"(?m)^[#%].*", "", text) if "'" in text else ""
    opened = len(re.findall(rf"(?m)(?:^|{mark}) *'", rows))
    closed = len(re.findall(rf"(?m)(?:^|{mark}) *'[^'\n]*' *(?={mark}|\r?$)", rows))
    has_double = re.search(rf'(?m)(?:^|{mark}) *"[^"]*" *(?={mark}|\r?$)', rows.partition("\n")[2])
    return "'" if closed > 0.9 * opened and not has_double else '"'
