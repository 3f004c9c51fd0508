"""The shape that a table's rows share, and the separator that gives a text the clearest one."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastbp.base.samples import spread_out
from fastbp.tables import arrow
from fastbp.tables.columns import Vocabulary
from fastbp.tables.grid import COMMENT_MARKS, Block, Dialect, Grid, Row, Text, rows_of
from fastbp.tables.numbers import MISSING, Look, is_number, look_of
from fastbp.tables.options import SEPARATORS

ROWS_JUDGED, CELLS_JUDGED = 60, 20_000  # the most that a shape is judged from
WINDOWS, WINDOW_LINES = 20, 10  # a long text's separator is judged from so many stretches of it
COLUMNS_SCREENED = 4

_VALUES = (Look.NUMBER, Look.BOUND, Look.AMOUNT, Look.DATE)
_VALUE_STARTS = arrow.NUMBER_STARTS | np.isin(np.arange(256), list(b"$<"))
_COMMENT_STARTS = np.isin(np.arange(256), [ord(mark[0]) for mark in COMMENT_MARKS])
# What the wrong separator leaves of a row of numbers, such as `5 2` from `1,5 2,5`.
_DEBRIS = re.compile(r"[-+.\deE]*[,;|\s][-+.,;|\s\deE]*")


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
        longest = max(len(row.cells) for row in rows)
        rows = [rows[k] for k in spread_out(len(rows), max(6, CELLS_JUDGED // longest))]
        uncommented = [row for row in rows if not row.text.startswith(COMMENT_MARKS)]
        # The marks of a comment can also start a row of data, as in `#12`.
        self.judged = uncommented if any(map(self._value_length, uncommented)) else rows
        self.with_values = [row for row in self.judged if self._value_length(row)]
        if len(self.with_values) == 1 and len(self.judged) > 10 and not self.is_spaced:
            rows_below = [row for row in self.judged if row.line > self.with_values[0].line]
            if sum(len(row.cells) > 1 for row in rows_below) >= 10:  # text, below `Survey,2020`
                self.judged, self.with_values = rows_below, []
        widths = Counter(len(row.cells) for row in self.with_values or self.judged)
        self.width = max(widths, key=lambda width: (widths[width], width))
        self.typical = [r for r in self.with_values or self.judged if len(r.cells) == self.width]
        self.filled_width = max(row.filled_width for row in self.typical)

    @classmethod
    def of(cls, grid: Grid, span: range, marks: Collection[str]) -> "Shape":
        count = max(6, min(5 * ROWS_JUDGED, CELLS_JUDGED // int(grid.widths[span[-1]])))
        return cls(grid.rows(span.start + spread_out(len(span), count)), grid.dialect, marks)

    @cached_property
    def evidence(self) -> float:
        """How much text this separator turns into values, less what it leaves as debris."""
        debris = sum(
            len(cell) + 1
            for row in self.judged
            for cell in row.cells
            if self.look(cell) is Look.WORD
            and _DEBRIS.fullmatch(cell)
            and cell + self.dialect.quote not in row.text
        )
        length = max(0, sum(map(self._value_length, self.with_values)) - debris) / len(self.judged)
        if not self.is_spaced:
            return length
        # Any prose has spaces round its numbers, but its lines have no common width.
        return (
            length / 4
            if len(self.typical) > max(1, len(self.with_values) / 3) or len(self.judged) < 3
            else 0.0
        )

    @cached_property
    def value_columns(self) -> dict[int, Look]:
        """The columns that hold numbers, amounts or dates, and which of them."""
        found: dict[int, Look] = {}
        for k, cells in enumerate(zip(*(row.cells for row in self.typical), strict=True)):
            looks = Counter(map(self.look, cells))
            numbers, dates = looks[Look.NUMBER] + looks[Look.BOUND], looks[Look.DATE]
            values = numbers + dates + looks[Look.AMOUNT]
            words = {cell for cell in cells if self.look(cell) is Look.WORD}
            if values < max(1, looks[Look.WORD]) or len(words) > max(3, values / 5):
                continue
            if 2 * max(numbers, dates) >= values:
                found[k] = Look.NUMBER if numbers >= dates else Look.DATE
            elif not words and values >= 3:  # labels such as `7B` look like amounts too
                found[k] = Look.AMOUNT
        return found

    @cached_property
    def least_width(self) -> int:
        """A row may stop before trailing text, or where the file habitually omits empty cells.

        Any other short row may have lost a cell in its middle, which would shift the rest.
        """
        needed = max(self.value_columns, default=self.filled_width - 1) + 1
        short = [row for row in self.with_values if len(row.cells) < needed and self.is_clean(row)]
        is_habit = len(short) >= max(3, len(self.typical) / 20) and not self.is_spaced
        if is_habit and all(row.cells[-1] for row in self.typical):
            return min(len(row.cells) for row in short)
        return needed

    @property
    def could_be_one_column(self) -> bool:
        """Whether rows such as `1,5` could as well be single numbers with a decimal comma."""
        is_pair = self.dialect.separator == "," and self.width == 2
        return is_pair and all(is_number(row.text) for row in self.typical)

    def screen(self, grid: Grid) -> NDArray[np.bool_]:
        """The rows that show at a glance that they are data. The others get a closer look."""
        # Dates such as `Mar 1 2021` start as words do, so their columns show nothing.
        columns = [
            c
            for c in self.value_columns
            if any(re.match(r"[-+$<.]?\d", row.cells[c]) for row in self.typical)
        ]
        columns = list(dict.fromkeys(columns[: COLUMNS_SCREENED - 1] + columns[-1:]))
        cells = {row.cells[c] for row in self.typical for c in columns}
        gaps = [*MISSING, *self.marks, *(cell for cell in cells if self.look(cell) is Look.GAP)]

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
                    is_plain &= ~is_word | arrow.among(block.column(c), gaps)
            return is_plain & has_value

        return grid.mask(are_plain)

    def is_clean(self, row: Row) -> bool:
        """Whether it has values, and no word where the table has values."""
        return bool(self.fit(row).values) and not self.fit(row).words

    def is_mixed(self, row: Row) -> bool:
        """Whether it has both numbers and words where the table has values."""
        return bool(self.fit(row).numbers and self.fit(row).words)

    def is_data(self, row: Row) -> bool:
        """Whether it has the table's values, perhaps with a few faulty cells among them."""
        if self.is_comment(row) or self.has_label(row):
            return False
        if not self.value_columns:
            return len(row.cells) >= self.least_width and (self.width == 1 or row.filled_width > 1)
        values, numbers, words = self.fit(row)
        is_whole = len(row.cells) >= self.least_width
        is_whole &= self.filled_width / 2 < row.filled_width <= self.width
        if self.is_clean(row) or (is_whole and numbers > 0 and values >= len(words)):
            return True
        return (
            len(row.cells) == self.width and self._has_categories(row) and not self.is_remark(row)
        )

    def is_all_gaps(self, row: Row) -> bool:
        """Whether it has the table's width, and neither a value nor a word in its place."""
        fit = self.fit(row)
        is_wide = self.least_width <= len(row.cells) and row.filled_width <= self.width
        return is_wide and not (fit.values or fit.words or self.is_comment(row))

    def is_remark(self, row: Row) -> bool:
        """Whether it has no number, and stops short of the table's width after some words."""
        fit = self.fit(row)
        if self.is_comment(row) or (len(row.cells) < self.least_width and not fit.numbers):
            return True
        last = row.cells[row.filled_width - 1]
        return not fit.numbers and row.filled_width < self.filled_width and last in fit.words

    def is_comment(self, row: Row) -> bool:
        """`#12`, `#N/A` and `% off` start data; `# note` and a commented-out `#1.5` do not."""
        if not row.text.lstrip().startswith(COMMENT_MARKS):
            return False
        if len(row.cells) != self.width or row.cells[0] in COMMENT_MARKS:
            return True
        if self.value_columns.get(0) in (Look.NUMBER, Look.DATE):
            return self.look(row.cells[0]) is Look.WORD
        return row.cells[0].startswith("# ") or len(self.fit(row).words) > self.fit(row).values

    def has_label(self, row: Row) -> bool:
        """Whether a word such as `Height` or `Annual` starts the row, where data has a date."""
        label = row.cells[0]
        is_word = self.look(label) is Look.WORD and not any(map(str.isdecimal, label))
        return is_word and self.value_columns.get(0) is Look.DATE

    def swallows_rows(self, row: Row) -> bool:
        """A quoted cell may span lines, but not if those lines are rows in their own right."""
        separator = None if self.is_spaced else self.dialect.separator
        first, *others = ([*map(str.strip, line.split(separator))] for line in row.text.split("\n"))
        rows = [cells for cells in others if len(cells) == self.width]
        rows = [cells for cells in rows if self.is_data(Row(0, cells, ""))]
        return len(first) >= self.width and 2 * len(rows) >= max(1, len(others))

    def as_header(self, row: Row) -> Row | None:
        """The row with one name for each column, or None if it does not fit the table."""
        cells = row.cells
        spellings = [[cells[0].lstrip("# ") or cells[0], *cells[1:]]]  # as numpy.savetxt writes it
        if self.is_spaced:  # there, names may hold spaces or be set apart by other means
            text = row.text.lstrip("#%/ \t").rstrip()
            spellings = [re.split(r"\s*[,;]\s*", text), *spellings, re.split(r"\s\s+|\t", text)]
            spellings.append(re.split(r"\s+(?![\s(\[])", text))  # `time (s) height (m)`
            if cells[0] in COMMENT_MARKS or cells[0].endswith(":"):
                spellings = [names for names in spellings if names != cells] + [cells[1:]]
        for names in spellings:
            named = replace(row, cells=names)
            if len(names) == self.width or named.filled_width in (self.width, self.filled_width):
                return named
        if row.text.startswith(COMMENT_MARKS):
            return None
        if len(cells) == self.filled_width - 1 and self._has_row_names(row):
            return replace(row, cells=["", *cells])
        has_unused_names = row.filled_width > self.width and not self.is_spaced
        return row if has_unused_names else None

    def as_names(self, row: Row) -> Row | None:
        """`as_header`, for a row that has words above most of the table's values."""
        header = self.as_header(row)
        if not header or (self.width > 1 and not any(header.cells[1:])):
            return None
        if list(self.value_columns) == [0] and not header.cells[0] and all(header.cells[1:]):
            return header  # the only numbers are an unnamed index
        values, _, words = self.fit(header)
        if values:
            return header if len(set(words)) > max(1, values) else None
        return header if words and 2 * len(words) >= len(self.value_columns) else None

    def _has_categories(self, row: Row) -> bool:
        """Whether most of its words are ones that recur in their columns, as no name does."""
        filled = [k for k in self._categories if row.cells[k]]
        matches = sum(row.cells[k] in self._categories[k] for k in filled)
        return 2 * matches > len(filled) and matches >= len(set(self.fit(row).words))

    @cached_property
    def _categories(self) -> dict[int, set[str]]:
        """For each column of words that mostly recur, those words."""
        found = {}
        for k, cells in enumerate(zip(*(row.cells for row in self.typical), strict=True)):
            counts = Counter(filter(None, cells))
            if k not in self.value_columns and 2 * len(counts) < counts.total():
                found[k] = {cell for cell, count in counts.items() if count > 1}
        return found

    def _has_row_names(self, header: Row) -> bool:
        """R writes a name at the start of each row, and none above that column."""
        rows = [row for row in self.typical if row.line > header.line]
        names, is_quoted = [row.cells[0] for row in rows], header.text[0] == self.dialect.quote
        if len(set(names)) < len(names) or is_quoted:
            return len(set(names)) == len(names)
        if len(header.cells) == 1:
            return False  # a single word is a title
        if self.dialect.separator == "," and all(row.cells[-1].isdecimal() for row in rows):
            return False  # the extra cell may be the end of `1,200` or `1,5`
        # Row numbers rise, but so do years under a title that happens to have as many words.
        numbers = [int(name) for name in names if re.fullmatch(r"\d{1,9}", name)]
        counts = len(numbers) == len(names) > 0 and numbers[0] < 1000
        return 0 not in self.value_columns or (counts and all(a < b for a, b in pairwise(numbers)))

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
        if looks == [Look.NUMBER] and " " in row.cells[0]:
            return 0  # a line such as `668 588 163` is three numbers rather than one
        if not any(look in _VALUES for look in looks):
            return 0
        pairs = zip(row.cells, looks, strict=True)
        return sum(len(cell) + 1 for cell, look in pairs if look is not Look.WORD)


def find_dialect(
    text: Text, lines: range, separator: str | None, decimal: str | None,
    marks: Collection[str], expected: Sequence[str],
) -> Dialect:  # fmt: skip
    """The separator and quote that explain these lines best. A header may have `expected` names."""
    line_bytes = len(text.between(lines[0], min(lines[0] + WINDOW_LINES, lines[-1]))) / WINDOW_LINES
    windows = max(2, min(WINDOWS, int(CELLS_JUDGED / (line_bytes + 1))))
    starts = lines[::WINDOW_LINES]
    sample = [
        (start, text.between(start, min(start + WINDOW_LINES - 1, lines[-1])))
        for start in (starts[k] for k in spread_out(len(starts), windows))
    ]
    if len(starts) <= windows:  # all of it, so that cells may span lines
        sample = [(lines[0], text.between(lines[0], lines[-1]))]
    seen = b"".join(data for _, data in sample).decode()
    separators = [mark for mark in SEPARATORS.values() if mark in seen.replace("\t", "\t ")]
    # A separator that is not there reads each line as one cell.
    separators += [mark for mark in "\t;|\x1f" if mark not in seen][:1]
    known, scores = Vocabulary(expected), {}
    for mark in [separator] if separator else separators:
        dialect = Dialect(mark, _quote(seen, mark))
        rows = [row for start, data in sample for row in rows_of(data, start, dialect)]
        if not rows:
            scores[dialect] = (False, False, 0.0, 0.0, False)
            continue
        shape = Shape(rows, dialect, marks)
        headers = [shape.as_header(row) for row in rows[:WINDOW_LINES] if expected]
        named = [{known.find(name) for name in row.cells} - {None} for row in headers if row]
        splits = shape.width > 1 and not shape.is_spaced
        scores[dialect] = (
            any(2 * len(names) >= len(expected) for names in named),
            not (mark == decimal and shape.could_be_one_column),
            shape.evidence,
            len(shape.typical) / len(shape.judged) if splits else 0.0,
            shape.width > 1 if shape.with_values else shape.width == 1,
        )
    return max(scores, key=scores.__getitem__)


def _quote(text: str, separator: str) -> str:
    """Weka and SQL put cells in single quotes. A lone apostrophe, as in `'007`, is only text."""
    if "'" not in text:
        return '"'
    mark = re.escape(separator)
    rows = re.sub(r"(?m)^[#%].*", "", text)
    opened = len(re.findall(rf"(?m)(?:^|{mark}) *'", rows))
    closed = len(re.findall(rf"(?m)(?:^|{mark}) *'[^'\n]*' *(?={mark}|\r?$)", rows))
    has_double = re.search(rf'(?m)(?:^|{mark}) *"[^"]*" *(?={mark}|\r?$)', rows.partition("\n")[2])
    return "'" if closed > 0.9 * opened and not has_double else '"'
