"""The main block of a text: the separator, the width and the kinds of cell that its rows share."""

import re
from collections import Counter
from functools import cache, cached_property
from typing import NamedTuple

from fastbp.tables.lines import COMMENT_MARKS, Dialect, Row, spread
from fastbp.tables.notation import Look, Missing, look_of

ROWS_JUDGED, CELLS_JUDGED = 60, 20_000  # the most that a block's shape is judged from
# What the wrong separator leaves of a row of numbers, such as `5 2` from `1,5 2,5`.
_DEBRIS = re.compile(r"[-+.\deE]*[,;|\s][-+.,;|\s\deE]*")
_VALUES = (Look.NUMBER, Look.BOUND, Look.AMOUNT, Look.DATE)


class Fit(NamedTuple):
    """What a row has in the columns where the block has values."""

    values: int
    words: list[str]


class Block:
    """The shape of the commonest rows. Its methods compare any row with that shape."""

    def __init__(self, rows: list[Row], dialect: Dialect, missing: Missing) -> None:
        self.rows, self.dialect, self.missing = rows, dialect, missing
        self.look = cache(lambda cell: Look.GAP if cell in missing.marks else look_of(cell))
        self.fit = cache(self._fit)
        uncommented = [row for row in rows if not row.text.startswith(COMMENT_MARKS)]
        if not any(self._value_length(row) for row in spread(uncommented, 10)):
            uncommented = rows  # these marks can also start a row of data, as in `#12`
        longest = max((len(row.cells) for row in uncommented), default=1)
        self.judged = spread(uncommented, min(ROWS_JUDGED, max(6, CELLS_JUDGED // longest)))
        self.with_values = [row for row in self.judged if self._value_length(row)]
        if _is_text_below_a_title(self.with_values, self.judged, dialect):
            self.judged = [row for row in self.judged if row not in self.with_values]
            self.with_values = []
        widths = Counter(len(row.cells) for row in self.with_values or self.judged)
        self.width = max(widths, key=lambda width: (widths[width], width), default=0)
        self.typical = [r for r in self.with_values or self.judged if len(r.cells) == self.width]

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
        return length / 4 if self.is_spaced else length  # any prose has spaces round its numbers

    @property
    def is_spaced(self) -> bool:
        return self.dialect.separator == " "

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

    @property
    def data_sample(self) -> list[Row]:
        """Rows that are data beyond doubt, and have all their cells."""
        return list(filter(self.is_typical, self.typical))

    @cached_property
    def filled_width(self) -> int:
        return max(row.filled_width for row in self.typical)

    @cached_property
    def least_width(self) -> int:
        """A row may stop before trailing text, or where the file habitually omits empty cells.

        Any other short row may have lost a cell in its middle, which would shift the rest.
        """
        needed = max(self.value_columns, default=self.filled_width - 1) + 1
        short = [row for row in self.with_values if len(row.cells) < needed]
        short = [row for row in short if self.fit(row).values and not self.fit(row).words]
        is_habit = len(short) >= max(3, len(self.typical) / 20) and not self.is_spaced
        if is_habit and all(row.cells[-1] for row in self.typical):
            return min(len(row.cells) for row in short)
        return needed

    def is_typical(self, row: Row) -> bool:
        """Whether the row is data beyond doubt."""
        values, words = self.fit(row)
        if not self.value_columns:
            return len(row.cells) == self.width and (self.width == 1 or row.filled_width > 1)
        return bool(values) and not words and len(row.cells) >= self.least_width

    def is_data(self, row: Row) -> bool:
        """Whether the row is data, perhaps with a few faulty cells."""
        values, words = self.fit(row)
        faulty = len(row.cells) == self.width and values >= len(words) > 0
        faulty = faulty and row.filled_width > self.filled_width / 2 and not self.has_label(row)
        return (self.is_typical(row) or faulty) and not self.is_comment(row)

    def might_be_data(self, row: Row) -> bool:
        """Whether nothing in the row speaks against it, though it has only gaps or lacks a cell."""
        values, words = self.fit(row)
        if words or self.is_comment(row):
            return False
        if len(row.cells) == self.width:  # unless it is a title with separators after it
            return self.width == 1 or row.filled_width > 1 or " " not in row.cells[0]
        return bool(values) and 2 * len(row.cells) > self.width

    def has_label(self, row: Row) -> bool:
        """Whether a word such as `Height` or `Annual` starts the row, where data has a date."""
        label = row.cells[0]
        is_word = self.look(label) is Look.WORD and not any(map(str.isdecimal, label))
        return is_word and self.value_columns.get(0) is Look.DATE

    def is_comment(self, row: Row) -> bool:
        """`#12`, `#N/A` and `% off` start data; `# note` and a commented-out `#1.5` do not."""
        if not row.text.lstrip().startswith(COMMENT_MARKS):
            return False
        if len(row.cells) != self.width or row.cells[0] in COMMENT_MARKS:
            return True
        if self.value_columns.get(0) in (Look.NUMBER, Look.DATE):
            return self.look(row.cells[0]) is Look.WORD
        values, words = self.fit(row)
        return row.cells[0].startswith("# ") or len(words) > values

    def refuse_swallowed_rows(self, row: Row) -> None:
        """A quoted cell may span lines, but not if those lines are rows in their own right."""
        first, *others = (self._cells_ignoring_quotes(line) for line in row.text.split("\n"))
        if len(first) >= self.width and any(
            len(cells) >= self.width and (self.fit(Row(0, cells, "")).values or len(others) > 20)
            for cells in others
        ):
            raise ValueError(f"line {row.line}: a quote opens a cell that swallows the rows below")

    def _cells_ignoring_quotes(self, line: str) -> list[str]:
        cells = line.split(None if self.is_spaced else self.dialect.separator)
        return [cell.strip() for cell in cells]

    def _fit(self, row: Row) -> Fit:
        values, words = 0, []
        for k, expected in self.value_columns.items():
            look = self.look(row.cells[k]) if k < len(row.cells) else Look.GAP
            if look in (expected, Look.NUMBER, Look.BOUND):
                values += 1
            elif look is not Look.GAP:
                words.append(row.cells[k])
        return Fit(values, words)

    def _value_length(self, row: Row) -> int:
        """How much of the row is values and the gaps between them; 0 if it has no value."""
        looks = list(map(self.look, row.cells))
        if looks == [Look.NUMBER] and " " in row.cells[0]:
            return 0  # a line such as `668 588 163` is three numbers rather than one
        if not any(look in _VALUES for look in looks):
            return 0
        return sum(
            len(c) + 1 for c, look in zip(row.cells, looks, strict=True) if look is not Look.WORD
        )


def _is_text_below_a_title(with_values: list[Row], rows: list[Row], dialect: Dialect) -> bool:
    """Whether the only row with a value is a title, such as `Survey,2020`, above rows of text."""
    if len(with_values) != 1 or dialect.separator == " ":
        return False
    widths = Counter(len(row.cells) for row in rows if row.line > with_values[0].line)
    return any(width > 1 and count >= 10 for width, count in widths.items())
