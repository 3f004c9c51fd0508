"""What one cell says: a number, a missing value or a word."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

# Not "None" or "Na", which are categories in real tables.
MISSING = ("", "?", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null")
MARKS = {".": "point", ",": "comma"}

_EXPONENT = r"([eE][+-]?\d+)?"
_PLAIN = {
    ".": re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)" + _EXPONENT),
    ",": re.compile(r"[+-]?(\d+(,\d+)?|,\d+)" + _EXPONENT),
}
_WITH_THOUSANDS = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([,\u00a0\u202f'’]\d{3})+(\.\d+)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([.\u00a0\u202f'’]\d{3})+(,\d+)?"),
}


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number."""
    cell = cell.strip().replace("\N{MINUS SIGN}", "-")
    found = {}
    for mark in MARKS:
        if _PLAIN[mark].fullmatch(cell):
            found[mark] = float(cell.replace(mark, "."))
        elif _WITH_THOUSANDS[mark].fullmatch(cell):
            found[mark] = float(re.sub(rf"[^-\d{mark}]", "", cell).replace(mark, "."))
    return found


def is_number(cell: str) -> bool:
    return bool(_PLAIN["."].fullmatch(cell) or readings(cell))


def is_word(cell: str) -> bool:
    return cell not in MISSING and not is_number(cell)


def proven_marks(cells: Iterable[str]) -> Counter[str]:
    """How many cells are numbers under one decimal mark only. 1,5 is; 15 and 1,500 are not."""
    return Counter(next(iter(found)) for found in map(readings, cells) if len(found) == 1)


class Notation(NamedTuple):
    """How a column writes its numbers."""

    decimal: str | None  # None while nothing shows which mark it is
    thousands: bool = False  # whether the other mark is known to stand between thousands

    def fitted_to(self, cells: list[str]) -> "Notation":
        """What these cells of one column prove. That counts for more than the other columns."""
        marks = set("".join(cells)) & set(MARKS)
        if self.thousands or marks <= {self.decimal} or not (proven := proven_marks(cells)):
            return self
        decimal = proven.most_common(1)[0][0]
        other = "," if decimal == "." else "."
        return Notation(decimal, decimal in proven_marks(cell for cell in cells if other in cell))

    def read(self, cell: str) -> float:
        found = readings(cell)
        if not found:
            raise ValueError(f"{quoted(cell)} is not a number")
        if self.decimal and self.decimal not in found:
            raise ValueError(
                f"{quoted(cell)} is not a number in a column with a decimal {MARKS[self.decimal]} "
                "(--decimal sets the mark)"
            )
        ambiguous = len(set(found.values())) > 1
        if ambiguous and not (self.decimal and (self.thousands or self.decimal in cell)):
            raise ValueError(
                f"{quoted(cell)} is ambiguous: pass --decimal point if it is {found['.']:g}, "
                f"or --decimal comma if it is {found[',']:g}"
            )
        value = found[self.decimal or min(found)]
        if not math.isfinite(value):
            raise ValueError(f"{quoted(cell)} is too large a number")
        return value


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")
