"""Finding the table in a text: its separator, its header and its first row of data."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from fastbp.tables.lines import Row, records, single_spaced
from fastbp.tables.names import Vocabulary
from fastbp.tables.notation import is_number, is_word, quoted

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "space": " "}  # the surest first
# What the wrong separator leaves of a row of numbers, such as `5 2` from `1,5 2,5`.
_DEBRIS = re.compile(r"[-+.\deE]*[,;\s][-+.,;\s\deE]*")


@dataclass
class Layout:
    separator: str
    header: Row | None
    rows: list[Row]  # the first few of the data
    width: int
    skipped: list[int]  # the lines of titles and units


def find_layout(
    head: bytes, separator: str | None, header: int | None, expected: Sequence[str]
) -> Layout:
    """`header` is a line number, 0 for no header, or None to find out."""
    separators = [separator] if separator else SEPARATORS.values()
    splits = [_Split(head, candidate, header or 1, expected) for candidate in separators]
    split = max(splits, key=_Split.plausibility)
    if not split.rows:
        raise ValueError(f"there is no table{f' from line {header} on' if header else ''}")
    if header is None:
        top = split.expected_header or split.header()
    else:
        top = split.rows[0] if header else None
    rows = split.rows_below(top) if top else split.rows_below_title()
    if header is None and not top and rows:
        split.refuse_if_header(rows[0])
    width = split.width
    if top and (any(top.cells[width:]) or any(any(r.cells[len(top.cells) :]) for r in rows[:1])):
        width = len(top.cells)  # more than a trailing separator tells the header from the rows
    start = rows[0].line if rows else 0
    skipped = [row.line for row in split.rows if row.line < start and row is not top]
    return Layout(split.separator, top, rows, width, skipped)


def _holds_numbers(cells: Sequence[str]) -> bool:
    numbers = sum(map(is_number, cells))
    return numbers > 0 and 2 * numbers >= sum(map(is_word, cells))


class _Split:
    """The head of a file, as one separator splits it."""

    def __init__(self, head: bytes, separator: str, start: int, expected: Sequence[str]) -> None:
        self.separator = separator
        self.rows: list[Row] = []
        text = (single_spaced(head) if separator == " " else head).decode()
        with suppress(csv.Error):  # the rows so far will do; parsing reports the fault
            for line, cells in records(text, separator, skipinitialspace=True):
                cells = [cell.strip() for cell in cells]
                if separator == " " and cells[:1] == ["#"] and not any(map(is_number, cells[1:2])):
                    del cells[0]  # a header as numpy.savetxt writes it
                if line >= start and any(cells):
                    self.rows.append(Row(line, cells))

        # The body is the rows that have numbers and the commonest width.
        widths = Counter(len(row.cells) for row in self.rows)
        with_numbers = [row for row in self.rows if any(map(is_number, row.cells))]
        candidates = {len(row.cells) for row in with_numbers or self.rows}
        self.width = max(candidates, key=lambda width: (widths[width], width), default=0)
        self.share = widths[self.width] / max(1, len(self.rows))
        self.body = [row for row in with_numbers if len(row.cells) == self.width]
        columns = enumerate(zip(*(row.cells for row in self.body), strict=True))
        self.numeric = [k for k, cells in columns if _holds_numbers(cells)]
        sure = (row for row in self.body if 2 * self._numbers(row) > len(self.numeric))
        self.first_data = next(sure, self.body[-1] if self.body else None)
        self.expected_header, self.known_names = self._best_match(expected)

    def plausibility(self) -> tuple[int, ...]:
        """The expected names count most, then even rows of clean numbers, then any split at all."""
        splits = self.width > 1 and (bool(self.body) or self.separator != " ")
        cells = [cell for row in self.body for cell in row.cells]
        debris = sum(bool(_DEBRIS.fullmatch(cell)) and not is_number(cell) for cell in cells)
        return (
            self.known_names,
            bool(self.expected_header and len(self.expected_header.cells) == self.width),
            splits and self.share >= 0.5 and 3 * debris < len(cells),
            splits and bool(self.body),
            splits,
        )

    def header(self) -> Row | None:
        """Of the rows above the numbers, the one with the most different names."""
        if not self.first_data:
            return next(row for row in self.rows if len(row.cells) == self.width)
        candidates = [
            row
            for row in self.rows
            if row.line < self.first_data.line
            and (len(row.cells) == self.width or self._fits_but_for_trailing_separator(row))
            and (any(row.cells[1:]) or self.width == 1)
            and self._words(row)
            and not self._numbers(row)
        ]
        names = [len(set(row.cells) - {""}) for row in candidates]
        best = [row for row, count in zip(candidates, names, strict=True) if count == max(names)]
        if len(best) > 1 and best[-2].line + 1 == best[-1].line:
            first, second = (f"line {row.line} ({quoted(row.cells[-1])})" for row in best[-2:])
            raise ValueError(f"{first} and {second} could each be the header; pass --header LINE")
        return best[-1] if best else None

    def rows_below(self, header: Row) -> list[Row]:
        rows = [row for row in self.rows if row.line > header.line]
        has_units = rows and self._words(rows[0]) > 1 and not any(map(is_number, rows[0].cells))
        return rows[1:] if has_units else rows

    def rows_below_title(self) -> list[Row]:
        start = next((k for k, row in enumerate(self.rows) if not self._is_title(row)), 0)
        return self.rows[start:]

    def refuse_if_header(self, row: Row) -> None:
        """A first row that has numbers may still be a header, such as `400,500,yield`."""
        if len(row.cells) != self.width:
            return
        cells = [row.cells[k] for k in self.numeric]
        doubtful = list(filter(is_word, cells))
        if len(self.body) > 1 and list(filter(self._counts_up, self.body)) == [row]:
            whole = sum(all(r.cells[k].isdecimal() for k in self.numeric) for r in self.body)
            if 1900 <= int(cells[0]) <= 2100 or (len(cells) > 2 and whole == 1):
                doubtful = cells  # years, or the 0, 1, 2 of pandas
        if doubtful:
            raise ValueError(
                f"line {row.line}, column {row.cells.index(doubtful[0]) + 1}: "
                f"is {quoted(doubtful[0])} a column's name? "
                f"Pass --header {row.line} if so, or --no-header if that line is data"
            )

    def _best_match(self, expected: Sequence[str]) -> tuple[Row | None, int]:
        """The row that has most of the expected names, if it has at least half of them."""
        known = Vocabulary(expected)
        best, most = None, 0
        for row in self.rows if expected else []:
            count = len({known.find(cell) for cell in row.cells} - {None})
            if count > most and 2 * count >= len(expected):
                best, most = row, count
            if row is self.first_data:
                break
        return best, most

    def _is_title(self, row: Row) -> bool:
        first, *rest = row.cells
        if first.startswith("#") and is_word(first):
            return True
        if self.separator == " " and len(row.cells) != self.width:
            return sum(map(is_word, row.cells)) > sum(map(is_number, row.cells))
        return is_word(first) and not any(rest) and (not rest or 0 in self.numeric)

    def _fits_but_for_trailing_separator(self, row: Row) -> bool:
        return self.separator != " " and not (
            any(row.cells[self.width :]) or any(any(r.cells[len(row.cells) :]) for r in self.body)
        )

    def _counts_up(self, row: Row) -> bool:
        cells = [row.cells[k] for k in self.numeric]
        if len(cells) < 2 or not (cells[0].isdecimal() and len(cells[0]) <= 4):
            return False
        return all(cell == str(int(cells[0]) + k) for k, cell in enumerate(cells))

    def _numbers(self, row: Row) -> int:
        return sum(is_number(row.cells[k]) for k in self.numeric if k < len(row.cells))

    def _words(self, row: Row) -> int:
        return sum(is_word(row.cells[k]) for k in self.numeric if k < len(row.cells))
